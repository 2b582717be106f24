"""Data as people really keep it: the same result as clean data, or an error naming the cause."""

import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import partialout as po

FORMULA = "y ~ x + z + g"


def collect_results(model):
    parts = [model.table(), model.table("HC3"), po.partial_residuals(model, "ceres")]
    parts += [model.leverage, po.quadratic_test(model), po.diagnose(model).table.p_value]
    return np.concatenate([np.ravel(part) for part in parts])


def assert_same_results(first, second):
    assert_allclose(collect_results(first), collect_results(second), rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("x", ["x", "center(x)", "scale(x)", "poly(x, 2)", "bs(x, df=4)", "log(x)"])
def test_missing_values_leave_one_set_of_complete_rows(data, x):
    for row, column in enumerate(["y", "x", "z", "g", "w", "firm"]):
        data[column] = data[column].where(data.index != row)
    data["unused"] = np.nan
    model = po.fit(f"y ~ {x} + z + g", data, weights="w", cluster="firm")
    assert list(model.residuals.index) == list(range(6, 120))
    assert "114 rows (6 dropped for missing values" in repr(model)
    assert_same_results(model, po.fit(f"y ~ {x} + z + g", data[6:], weights="w", cluster="firm"))


def test_rows_of_zero_weight_are_not_used(data):
    data.loc[:9, "w"] = 0
    assert_same_results(po.fit(FORMULA, data, weights="w"), po.fit(FORMULA, data[10:], weights="w"))


@pytest.mark.parametrize(
    "index",
    [
        np.random.default_rng(1).permutation(120),
        [f"row {i}" for i in range(120)],
        np.arange(120) // 7,
        pd.MultiIndex.from_product([range(40), list("abc")]),
    ],
)
def test_any_index_is_kept(data, index):
    data.loc[0, "z"] = np.nan
    indexed = data.set_axis(index)
    model = po.fit("y ~ log(x) + poly(z, 2) + C(g)", indexed)
    assert_same_results(model, po.fit("y ~ log(x) + poly(z, 2) + C(g)", data))
    tables = [model.fitted, model.cooks_distance, po.partial_residuals(model), po.lineup(model)]
    tables += [po.added_variable(model, "log(x)"), po.residualize(indexed, "y", on="z")]
    assert all(table.index.equals(indexed.index[1:]) for table in tables)


def convert_to_arrow(data):
    pytest.importorskip("pyarrow")
    return data.convert_dtypes(dtype_backend="pyarrow")


def convert_to_polars(data):
    polars = pytest.importorskip("polars")
    return polars.DataFrame(data.astype(object).where(data.notna(), None).to_dict("list"))


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        convert_to_arrow,
        convert_to_polars,
        lambda d: d.astype(object),
        lambda d: d.assign(x=d.x.map(Decimal)),
        lambda d: d.assign(g=pd.Categorical(d.g, ["unused", "a", "b", "c", "unseen"])),
        lambda d: d.assign(g=d.g.fillna(" ") + np.where(d.index % 2, " ", "")),
    ],
)
def test_other_column_types_give_the_same_fit(data, convert):
    data["flag"] = (data.w > 2).astype(object).where(data.index != 1)
    data["level"] = (data.firm % 3).where(data.index != 2)
    data.loc[3, "g"] = data.loc[4, "z"] = np.nan
    formula = FORMULA + " + flag + C(level)"
    plain = po.fit(formula, data.dropna().astype({"flag": float, "level": int}), cluster="firm")
    model = po.fit(formula, convert(data), cluster="firm")
    assert list(model.coefficients.index) == list(plain.coefficients.index)
    assert_same_results(model, plain)


def test_integer_powers_do_not_overflow(data):
    data["k"] = np.arange(120, dtype="int8")
    expected = po.fit("y ~ I(k**3)", data.astype({"k": float})).coefficients
    assert_allclose(po.fit("y ~ I(k**3)", data).coefficients, expected)


@pytest.mark.parametrize(
    "name",
    [
        "body mass",
        "a.b",
        "größe",
        "$ per $",
        "C",
        "log",
        "np",
        "a:b",
        "class",
        "2020",
        "1/0",
        "it's",
    ],
)
@pytest.mark.parametrize("template", ["{}", "log({})", "poly({}, 2)", "{} * z"])
def test_quoted_names_give_the_same_fit(data, name, template):
    model = po.fit(f"y ~ {template.format(f'`{name}`')} + C(g)", data.rename(columns={"x": name}))
    assert_same_results(model, po.fit(f"y ~ {template.format('x')} + C(g)", data))


def test_similar_quoted_names_are_not_confused(data):
    renamed = data.rename(columns={"x": "a b", "w": "a_b", "z": "a-b"})
    model = po.fit("`a-b` ~ I(`a b` / a_b + `a b`) + g", renamed)
    assert_same_results(model, po.fit("z ~ I(x / w + x) + g", data))
    assert len(po.fit("`a-b` ~ .", renamed[["a-b", "a b"]]).coefficients) == 2


def test_a_column_name_is_never_evaluated(data):
    name = "x` + I(1 / 0) + `z"
    actual = po.residualize(data.rename(columns={"z": name}), "y", on=[name])
    assert_allclose(actual, po.residualize(data, "y", on=["z"]))
    assert po.fit("y ~ .", data[["y", "z"]].rename(columns={"z": name})).n == 120


def test_fit_neither_mutates_nor_shares_the_table(data):
    before = data.copy()
    model = po.fit("y ~ poly(x, 2) + z + g", data, weights="w")
    expected = collect_results(model)
    pd.testing.assert_frame_equal(data, before)
    data.loc[:50, ["x", "y", "w"]] = 1.0
    assert_allclose(collect_results(model), expected)


def convert_to_text(column, marker):
    return column.round(2).astype(str).where(column.index != 5, marker)


INVALID_INPUTS = [
    (
        "y ~ x",
        lambda d: d.assign(x=convert_to_text(d.x, "n/a")),
        "'x' .* as text, such as 'n/a'.*na_values",
    ),
    ("y ~ x", lambda d: d.assign(x=d.x.astype(str).str.replace(".", ",")), "'x' .* decimal="),
    ("y ~ x", lambda d: d.assign(x=d.x.map("${:,.2f}".format)), "'x' holds numbers stored as text"),
    ("y ~ x", lambda d: d.assign(x=d.x.map("{:.2f} kg".format)), "'x' holds numbers stored as"),
    ("y ~ x", lambda d: d.assign(x=d.x.astype(object).where(d.index != 5, "?")), "such as '\\?'"),
    ("y ~ x", lambda d: d.assign(y=convert_to_text(d.y, "-")), "'y' holds numbers stored as text"),
    ("y ~ x", lambda d: d.assign(x=pd.date_range("2020", periods=120)), "'x' holds dates"),
    ("g ~ x", None, "'g' must be numeric"),
    ("y ~ log(g)", None, "'log\\(g\\)'.*numeric"),
    *((f"y ~ {power}", None, "I\\(x\\*\\*2\\)") for power in ("x**2", "x + x^2", "x*x", "I(x^2)")),
    *((f"y ~ {power}", None, "I\\(x\\*\\*2\\)") for power in ("log(x)**2", "(x - 1)**2", "x**.5")),
    ("y**2 ~ x", None, "I\\(y\\*\\*2\\)"),
    ("y ~ x", lambda d: d.assign(x=d.x.where(d.index != 5, np.inf)), "'x' is infinite.* 1 of 120"),
    ("y ~ x", lambda d: d.assign(y=d.y.where(d.index != 5, -np.inf)), "'y' is infinite"),
    ("y ~ log(z)", None, "'log\\(z\\)' is infinite or undefined"),
    ("y ~ log(firm)", None, "'log\\(firm\\)' is infinite or undefined"),
    ("log(z) ~ x", None, "'log\\(z\\)' is infinite or undefined"),
    ("y ~ x + w + z + s", lambda d: d.assign(s=d.x - 3 * d.z), "'s' is collinear with 'x', 'z',"),
    ("y ~ x + s", lambda d: d.assign(s=1e9 + d.x), "'s' is collinear with 'x'"),
    ("y ~ g + s", lambda d: d.assign(s=d.g == "a"), "'s' is collinear with 'g\\[T.b\\]'"),
    ("y ~ x + s", lambda d: d.assign(s=0.1), "'s' is constant"),
    ("y ~ x + s", lambda d: d.assign(s=np.where(d.z > 0, 0.3, 0.1 + 0.2)), "'s' is constant"),
    ("y ~ 0 + x + s", lambda d: d.assign(s=0), "'s' is constant"),
    ("y ~ x + g", lambda d: d[d.g == "a"], "'g' is constant"),
    ("y ~ x + C(g)", lambda d: d[d.g == "a"], "'C\\(g\\)' is constant"),
    ("y ~ x", lambda d: d.assign(y=3), "'y' is constant"),
    ("y ~ poly(s, 2)", lambda d: d.assign(s=d.z > 0), "only 2 distinct values"),
    ("y ~ x + z", lambda d: d[:3], "Too few rows: 3 complete rows cannot fit 3"),
    ("y ~ x + g", lambda d: d[:0], "no rows"),
    ("y ~ x + z", lambda d: d.assign(z=np.nan), "No rows are complete.*'z'"),
    ("y ~ x + frim", None, "no column 'frim'. Did you mean 'firm'"),
    ("y ~ log(X)", None, "no column 'X'. Did you mean 'x'"),
    ("y ~ FORMULA", None, "no column 'FORMULA'"),
    ("y ~ scale", None, "no column 'scale'"),
    ("y ~ lgo(x)", None, "no function 'lgo'. Did you mean 'log'"),
    ("y ~ x", lambda d: pd.DataFrame({"y;x": ["1;2"]}), "sep=';'"),
    ("y ~ x", lambda d: pd.DataFrame({"Survey": ["y"], "Unnamed: 1": ["x"]}), "header=1"),
    ("y ~ x", lambda d: d.rename(columns={"z": "x"}), "Several columns are named 'x'"),
    ("y ~ x + y", None, "'y' is on both sides"),
    ("y + z ~ x", None, "one response"),
    ("x + z", None, "has the form"),
    ("y ~ x | g | firm", None, "at most one"),
    ("y ~ body mass", None, "backticks"),
    ("y ~ log(body mass)", None, "backticks"),
    ("y ~ x", lambda d: d.to_numpy(), "must be a pandas or polars DataFrame"),
]


@pytest.mark.parametrize("formula, modify, message", INVALID_INPUTS)
def test_invalid_input_is_rejected_with_its_cause(data, formula, modify, message):
    with pytest.raises(ValueError, match=message):
        po.fit(formula, modify(data) if modify else data)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda d: po.fit("y ~ x", d, weights="z"), "'z' are negative"),
        (lambda d: po.fit("y ~ x", d, weights=d.w), "is a column name"),
        (lambda d: po.fit("y ~ x", d, cluster="frim"), "Did you mean 'firm'"),
        (lambda d: po.fit("y ~ x", d.assign(firm=1), cluster="firm"), "only one cluster"),
        (lambda d: po.fit("y ~ x", d).table("cluster"), "needs clusters"),
        (lambda d: po.fit("y ~ x", d).table("hc3"), "'HC3'.*got 'hc3'"),
        (lambda d: po.partial_residuals(po.fit("y ~ x", d), "cerse"), "'ceres'.*got 'cerse'"),
        (lambda d: po.added_variable(po.fit("y ~ x", d), "Intercept"), "Choose from 'x'"),
        (lambda d: po.plot_partial_residuals(po.fit("y ~ firm", d), "frim"), "mean 'firm'"),
        (lambda d: po.residualize(d, ["y", "xx"], on="z"), "no column 'xx'"),
        (lambda d: po.residualize(d, ["y", "g"], on="z"), "'g' must be numeric"),
        (lambda d: po.residualize(d.assign(s=2 * d.z + 1), ["y", "s"], on="z"), "'s' .* left"),
        (lambda d: po.residualize(d[:2], "y", on="z"), "these 2 rows.* add rows"),
        (lambda d: po.smooth(d.x, d.y[1:]), "one length"),
        (lambda d: po.smooth(0 * d.x, d.y), "x must have 2 or more values"),
    ],
)
def test_invalid_arguments_are_rejected(data, call, message):
    with pytest.raises(ValueError, match=message):
        call(data)


def test_numeric_looking_levels_and_pairwise_interactions_are_accepted(data):
    data["text"] = (data.firm % 3).astype(str)
    data["band"] = np.where(data.z > 0, "18-25", "26-35")
    assert len(po.fit("y ~ C(text) + band", data).coefficients) == 4
    assert "x:z" in po.fit("y ~ (x + z + w)**2", data).coefficients


@pytest.mark.parametrize("formula", ["y ~ C(a)", "y ~ C(b) * C(c)", "y ~ C(d)"])
def test_oversized_design_is_rejected_before_it_is_allocated(formula):
    row = np.arange(200_000)
    data = pd.DataFrame({"y": row, "a": row // 2, "b": row % 97, "c": row % 89, "d": row % 3000})
    tracemalloc.start()
    with pytest.raises(ValueError, match="The limit is 5,000 columns"):
        po.fit(formula, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize(
    "x",
    [
        np.where(np.arange(120) < 100, 0, np.arange(120.0)),
        np.arange(120) % 3,
        np.where(np.arange(120) < 119, np.arange(120) % 2, 7),
        np.where(np.arange(120) < 119, np.arange(120), 1e9),
    ],
)
def test_ties_and_leverage_one_give_finite_results_in_any_row_order(data, x):
    data = data.assign(x=x, g=data.g.where(data.index != 0, "alone"))
    model = po.fit(FORMULA, data)
    shuffled = po.fit(FORMULA, data.sample(frac=1, random_state=0))
    assert_allclose(model.leverage[0], 1)
    for result in (
        lambda m: m.table("HC3"),
        lambda m: m.cooks_distance.drop(119).sort_index(),
        lambda m: po.diagnose(m).table.p_value,
        lambda m: po.partial_residuals(m, "additive").sort_index(),
        lambda m: po.plot_partial_residuals(m, "x").axes[0].lines[1].get_xydata()[:2],
    ):
        assert np.isfinite(np.asarray(result(model))).all()
        assert_allclose(result(shuffled), result(model), rtol=1e-5, atol=1e-7)


def make_two_groups(variant):
    group = ["café au lait", "tea"] * 4
    return pd.DataFrame({"y": [1, 5, 2, 6, 3, 7, 2, 6], "group": [variant, *group[1:]]})


@pytest.mark.parametrize(
    "variant", ["Café au lait", "café au lait.", "café  au lait", "ｃafé au lait"]
)
def test_a_level_spelt_in_two_ways_is_rejected_unless_forced(variant):
    with pytest.raises(ValueError, match=r"'group' holds both .*spelt in two ways.*C\(group\)"):
        po.fit("y ~ group", make_two_groups(variant))
    assert len(po.fit("y ~ C(group)", make_two_groups(variant)).coefficients) == 3


def test_an_accent_saved_as_its_own_character_makes_no_new_level():
    model = po.fit("y ~ group", make_two_groups("cafe\u0301 au lait"))
    assert model.coefficients.tolist() == pytest.approx([2, 4])
