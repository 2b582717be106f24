"""Tables as files and other libraries deliver them: ids stay distinct, and a remedy works."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import partialout as po
from partialout.errors import DataError, FormulaError, InvalidArgumentError, UnknownNameError

ID_FORMULAS = [
    "y ~ x | id",
    "y ~ x + C(id)",
    "y ~ x | I(id % 100)",
    "y ~ I(x - x.groupby(id).transform('mean'))",
]


def list_long_ids(data):
    return [None, *(10**17 + int(firm) for firm in data.firm[1:])]


@pytest.mark.parametrize("formula", ID_FORMULAS)
@pytest.mark.parametrize("dtype", ["polars", object, "Int64", "UInt64", "int64[pyarrow]"])
def test_long_integer_ids_with_a_null_stay_distinct(data, formula, dtype):
    ids, numbers = list_long_ids(data), data[["x", "y"]]
    if dtype == "int64[pyarrow]":
        pytest.importorskip("pyarrow")
    if dtype == "polars":
        pl = pytest.importorskip("polars")
        table = pl.DataFrame(numbers.to_dict("list") | {"id": ids})
    else:
        table = numbers.assign(id=pd.Series(ids, dtype=dtype))
    model = po.fit(formula, table, cluster="id")
    expected = po.fit(formula, data[1:].assign(id=data.firm), cluster="id")
    assert_allclose(model.table(), expected.table())
    assert_allclose(model.predict(table[1:4]), expected.predict(data[1:4].assign(id=data.firm)))


@pytest.mark.parametrize("formula", [*ID_FORMULAS[:2], ID_FORMULAS[3], "y ~ x"])
@pytest.mark.parametrize("dtype, start", [("float64", 1e17), ("float32", 1e8)])
def test_ids_that_floats_have_merged_are_rejected(data, formula, dtype, start):
    data["id"] = (start + data.firm).astype(dtype)
    with pytest.raises((DataError, FormulaError), match="merged distinct ids"):
        po.fit(formula, data, cluster="id" if formula == "y ~ x" else None)


@pytest.mark.parametrize("marker", [".", ".a", "#N/A", "#DIV/0!", "NULL", "\\N"])
@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x + C(g)", "y ~ x | g"])
def test_missing_value_marker_is_not_a_level(data, marker, formula):
    data.loc[:9, "g"] = marker
    with pytest.raises(DataError, match=re.escape(f"na_values={[marker]}")):
        po.fit(formula, data)
    assert po.fit(formula, data.astype({"g": "category"})).n == 120


@pytest.mark.parametrize("marker", ["NA", "-", "?"])
def test_ambiguous_marker_is_a_level_only_if_the_factor_is_explicit(data, marker):
    data.loc[:9, "g"] = marker
    with pytest.raises(DataError, match="marks a missing value"):
        po.fit("y ~ g", data)
    assert len(po.fit("y ~ C(g)", data).coefficients) == 4


def write_excel(table, **options):
    buffer = io.BytesIO()
    table.to_excel(buffer, index=False, **options)
    return buffer.getvalue()


def write_titled_excel(table):
    rows = [
        ["Survey", None],
        [None, None],
        ["In euros", None],
        list(table),
        *table.to_numpy().tolist(),
    ]
    return write_excel(pd.DataFrame(rows), header=False)


def write_csv(table, **options):
    return table.to_csv(index=False, **options).encode()


def mark_missing(table):
    return table.assign(x=table.x.astype(object).fillna("."))


@pytest.mark.parametrize(
    "read, write, options",
    [
        (pd.read_csv, lambda t: write_csv(t, sep=";"), {"sep": ";"}),
        (pd.read_csv, lambda t: write_csv(t, sep="\t"), {"sep": "\t"}),
        (pd.read_csv, lambda t: write_csv(t, decimal=","), {"decimal": ","}),
        (pd.read_csv, lambda t: write_csv(t, float_format="{:,.2f}".format), {"thousands": ","}),
        (pd.read_csv, lambda t: b"Survey,\n\nIn euros,\n" + write_csv(t), {"header": 2}),
        (pd.read_csv, lambda t: write_csv(mark_missing(t)), {"na_values": ["."]}),
        (pd.read_excel, write_titled_excel, {"header": 3}),
        (pd.read_excel, lambda t: write_excel(t, startrow=2), {"header": 2}),
        (pd.read_excel, lambda t: write_excel(mark_missing(t)), {"na_values": ["."]}),
    ],
)
def test_message_gives_the_one_option_that_reads_the_file(data, read, write, options):
    table = (1000 * data[["y", "x"]]).round(2)
    table.loc[3, "x"] = np.nan
    content = write(table)
    with pytest.raises((DataError, UnknownNameError)) as error:
        po.fit("y ~ x", read(io.BytesIO(content)))
    message = str(error.value).replace('"', "'")
    ((name, value),) = options.items()
    assert re.findall(r"(\w+)=", message) == [name] and f"{name}={value!r}" in message
    assert read.__name__ in message
    model = po.fit("y ~ x", read(io.BytesIO(content), **options))
    assert_allclose(model.coefficients, po.fit("y ~ x", table).coefficients)


def test_ids_in_the_index_suggest_reset_index(data):
    with pytest.raises(
        UnknownNameError, match=r"'firm'. It is in the index: pass data.reset_index"
    ):
        po.fit("y ~ x | firm", data.set_index(["firm", "g"]))


def test_lazy_frame_suggests_collect():
    with pytest.raises(InvalidArgumentError, match=r"data.collect\(\)"):
        po.fit("y ~ x", pytest.importorskip("polars").LazyFrame({"y": [1.0], "x": [2.0]}))


@pytest.mark.parametrize(
    "columns, remedy",
    [
        ({"y": [1, 2, 3], "x": ["1", "2", "３．５"]}, "str.normalize('NFKC')"),
        ({"y": [1, 2, 3], "x": ["1", "2", "x"]}, "header is repeated"),
        ({"y": [1, 2, 3], "x": ["1", "2", "3"]}, "If they are categories, write C(x)"),
        ({"y": [1, 2, 3], "x": ["1,100", "2,200", "3,300"]}, "whichever the comma means"),
        ({"y": [1, 2, 3], "x": ["1.100,5", "2,5", "3"]}, 'decimal=",", thousands="."'),
        ({"y": [1, 2, 3], " x": [1, 2, 4]}, "rename(columns=str.strip)"),
        ({"Exported in May": []}, "sheet_name="),
    ],
)
def test_message_names_the_cause(columns, remedy):
    with pytest.raises((DataError, UnknownNameError), match=re.escape(remedy)):
        po.fit("y ~ x", pd.DataFrame(columns))
