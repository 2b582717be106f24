"""Products of lookup-table columns, against the same products of the dense matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from partialout.diagnostics import cross_products
from partialout.diagnostics.columns import ColumnBlock, ColumnSet
from partialout.diagnostics.product_scores import Products

ROW_COUNT = 8007  # several blocks of rows, the last of them partial


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def columns(rng):
    """Dense blocks in both memory orders, and tables with dense and sparse cross-tabulations."""
    blocks = [
        ColumnBlock(rng.normal(size=(ROW_COUNT, 3))),
        ColumnBlock(rng.normal(size=(2, ROW_COUNT)).T),
    ]
    for value_count in (2, 200, 256):
        codes = rng.permutation(ROW_COUNT) % value_count
        blocks.append(ColumnBlock(rng.normal(size=(value_count, 4)), codes))
    return ColumnSet(tuple(blocks))


@pytest.fixture
def dense_matrix(columns):
    return np.hstack([b.table if b.codes is None else b.table[b.codes] for b in columns.blocks])


@pytest.mark.parametrize("cost_ratio", [0, np.inf], ids=["tabulated", "dense"])
def test_gram_matches_dense_matrix(monkeypatch, cost_ratio, columns, dense_matrix, rng):
    monkeypatch.setattr(cross_products, "TABULATION_COST_RATIO", cost_ratio)
    weights = rng.lognormal(size=ROW_COUNT)
    expected = dense_matrix.T * weights @ dense_matrix
    assert_allclose(cross_products.compute_gram(columns, weights), expected, atol=1e-8)


@pytest.mark.parametrize("cost_ratio", [0, np.inf], ids=["tabulated", "dense"])
def test_row_norms_match_dense_matrix(monkeypatch, cost_ratio, columns, dense_matrix, rng):
    monkeypatch.setattr(cross_products, "TABULATION_COST_RATIO", cost_ratio)
    root = rng.normal(size=(17, 17))
    expected = np.sum((dense_matrix @ root) ** 2, axis=1)
    assert_allclose(cross_products.compute_squared_row_norms(columns, root), expected, rtol=1e-10)


def test_product_sums_match_explicit_products(dense_matrix, rng):
    weights, vector = rng.lognormal(size=(2, ROW_COUNT))
    products = Products(list(dense_matrix.T), weights)
    centered = dense_matrix - np.average(dense_matrix, axis=0, weights=weights)
    product = np.prod(centered[:, [2, 9]] / np.ptp(centered[:, [2, 9]], axis=0), axis=1)
    actual = products.sums, products.sums_of_squares, *products.sum_with(vector)
    expected = weights @ product, weights @ product**2, vector @ product
    assert_allclose([matrix[2, 9] for matrix in actual], expected)
    assert_allclose(products.compute_product(2, 9), product)


@pytest.mark.parametrize("group_count", [3, 1000])
def test_group_sums_match_dense_matrix(group_count, columns, dense_matrix, rng):
    groups, weights = rng.permutation(ROW_COUNT) % group_count, rng.normal(size=ROW_COUNT)
    expected = (np.arange(group_count)[:, None] == groups) * weights @ dense_matrix
    assert_allclose(columns.sum_by_group(groups, weights), expected, atol=1e-9)


@pytest.mark.parametrize("indices", [range(17), [0, 1, 4], [6, 8, 9, 10], [2, 16]])
def test_products_of_selected_columns_match_dense_matrix(indices, columns, dense_matrix, rng):
    selected = columns.select_columns(np.array(indices))
    coefficients = rng.normal(size=(len(indices), 3))
    expected = dense_matrix[:, indices] @ coefficients
    assert_allclose(selected.multiply_matrix(coefficients), expected, atol=1e-12)
    assert_allclose(selected.multiply(coefficients[:, 0]), expected[:, 0], atol=1e-12)
