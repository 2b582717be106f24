"""Syntax that R, fixest and statsmodels users type: the same meaning, or an error with a remedy."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import partialout as po
from partialout.errors import FormulaError, SizeLimitError, UnknownNameError

UNSUPPORTED_FORMULAS = [
    ("y ~ x | firm[z]", "y ~ x + C(firm):z | firm"),
    ("y ~ x | firm[[z]]", "Varying slopes"),
    ("y ~ x | g + firm^g[z, w]", "C(firm):C(g):z | firm^g"),
    ("y ~ x | .", "Name them"),
    ("y ~ x | firm - g", "not among the terms"),
    ("y ~ x | firm | z ~ w", "Instrumental"),
    ("y ~ x | z ~ w", "Instrumental"),
    ("y ~ x + [z ~ w]", "Instrumental"),
    ("y ~ x | firm | 0 | g", "cluster="),
    ("y ~ x + (1 | firm)", "Random effects"),
    ("y ~ x + (x || firm)", "Random effects"),
    ("y - z ~ x", "I(y - z)"),
    ("y - 1 ~ x", "I(y - 1)"),
    ("(y - z) ~ x", "I((y - z))"),
    ("log(w) - log(x) ~ z", "I(log(w) - log(x))"),
    ("y / w ~ x", "I(y / w)"),
    ("100 * y ~ x", "I(100 * y)"),
    ("-y ~ x", "I(-y)"),
    ("y^2 ~ x", "I(y**2)"),
    ("y > 3 ~ x", "I(y > 3)"),
    ("~ x", "has the form"),
    ("y ~ x - z", "I(a - b)"),
    ("y ~ x - 5", "I(x - 5)"),
    ("y ~ -x + z", "I(a - b)"),
    ("y ~ w + (x - z)", "I(a - b)"),
    ("y ~ . - frim", "not among the terms"),
    ("y ~ 2:x", "I(x * 2)"),
    ("y ~ x / 10", "I(x / 10)"),
    ("y ~ x %in% g", "a:b"),
    ("y ~ x[1]", "Name a column directly"),
    ("y ~ I(x[::-1])", "Name a column directly"),
    ("y ~ C(firm ^ 2)", "I(x**2)"),
    ("y ~ C(firm > 1 & firm < 5)", "parentheses"),
    ("y ~ I(x > 1 and z > 0)", "Use &"),
    ("y ~ I(x > 1 && z > 0)", "Use &"),
    ("y ~ I(!(x > 1))", "Use &"),
    ("y ~ I(x if z > 0 else w)", "np.where"),
    ("y ~ I(g in ['a'])", "isin"),
    ("y ~ I(firm %% 2)", "I(x % 2)"),
    ("y ~ data$x", "Name the column alone"),
    ("y ~ data.x", "not data.x"),
    ("y ~ log(x, 2)", "log2(x)"),
    ("y ~ log(x, base=10)", "log10(x)"),
    ("y ~ np.maximum(x, z, w)", "takes 2 positional"),
    ("y ~ poly(x, z)", "one variable"),
    ("y ~ poly(x, 2, raw=TRUE)", "Write True"),
    ("y ~ bs(x, knots=c(1, 2))", "knots=[1, 2]"),
    ("y ~ bs(x, knots=[50])", "knots must lie between"),
    ("y ~ ns(x, 3)", "cr(x, df=4, constraints='center')"),
    ("y ~ splines::ns(x, 3)", "cr(x"),
    ("y ~ s(x)", "Penalized"),
    ("y ~ factor(firm)", "C(x)"),
    ("y ~ as.factor(firm)", "C(x)"),
    ("y ~ i(firm, ref=1)", "Treatment"),
    ("y ~ C(firm, contr.treatment(3))", "base="),
    ("y ~ C(g, Treatment('d'))", "contrasts of"),
    ("y ~ x + offset(z)", "I(y - z)"),
    ("y ~ l(x, 1)", "shift(1)"),
    ("y ~ lag(x)", "shift(1)"),
    ("y ~ csw(x, z)", "one model at a time"),
    ("cbind(y, z) ~ x", "one response"),
    ("y ~ I(x - mean(x))", "x.mean()"),
    ("y ~ x:I(z > 0)", "ambiguous"),
    ("y ~ log(x) + x:I(z > 0)", "no term 'x'"),
    ("y ~ 0 + x + I(z > 0)", "no term 'Intercept'"),
    ("y ~ np.interp(x, z, w)", "whole column"),
    ("y ~ firm.isin(x)", "whole column"),
    ("y ~ x.rolling(3)", "no column of values"),
    ("y ~ x.groupby(g)", "no column of values"),
    ("y ~ poly(x, 0)", "positive degree"),
    ("y ~ I(x.groupby(g).transform(np.mean))", "transform('mean')"),
    ("y ~ np.sort(x)", "np.sort() is not supported"),
    ("y ~ x.sort_values()", "x.sort_values() is not supported"),
    ("y ~ I(x.groupby(g).mean())", "transform('mean')"),
    ("y ~ I(x.groupby(g).rolling(2).mean())", "rolling() is not supported"),
    ("y ~ I(x.groupby('g').shift())", "groupby(g)"),
    ("y ~ I(x.apply(lambda value: 1))", "store it as a column"),
    ("y ~ I(x.__class__)", "attribute"),
    ("y ~ np.load('data.npy')", "np.load() is not supported"),
]


@pytest.mark.parametrize("formula, remedy", UNSUPPORTED_FORMULAS)
def test_unsupported_syntax_is_rejected_with_a_remedy(data, formula, remedy):
    with pytest.raises((FormulaError, UnknownNameError)) as error:
        po.fit(formula, data)
    assert remedy in str(error.value)


@pytest.mark.parametrize(
    "formula, equivalent",
    [
        ("y ~ I((x > 1) + (z > 0))", "y ~ I(1 * (x > 1) + 1 * (z > 0))"),
        ("y ~ I((x > 1) - (z > 0))", "y ~ I(1 * (x > 1) - 1 * (z > 0))"),
        ("y ~ I((x > 1) & ~(z > 0))", "y ~ I((x > 1) & (z <= 0))"),
        ("y ~ I(flag | (z > 0))", "y ~ I(flag | (z > 0))"),
        ("y ~ x + x:flag", "y ~ x + x:flag"),
        ("y ~ x:C(flag)", "y ~ x:flag"),
        ("y ~ 0 + g + flag", "y ~ g + flag"),
        ("y ~ flag:I(firm < 9) | flag + firm", "y ~ flag * I(firm < 9) + C(firm)"),
        ("y ~ I(g.where(z > 0, 'd').fillna('e'))", "y ~ g.where(z > 0, 'd')"),
        ("y ~ x * z - x:z", "y ~ x + z"),
        ("y ~ (x + z + w)^2 - (x:z + z:w)", "y ~ x + z + w + x:w"),
        ("y ~ (x * z - z) + w - 1", "y ~ 0 + x + x:z + w"),
        ("y ~ . - firm - flag - small - gaps - `a.b`", "y ~ x + z + g + w"),
        ("y ~ (x + z) * (x + z)", "y ~ x * z"),
        ("y ~ x | 0", "y ~ x"),
        ("y ~ x | 1", "y ~ x"),
        ("y ~ x + C(firm):z | firm", "y ~ x + C(firm) + C(firm):z"),
        ("y ~ log(a.b) + a.b", "y ~ np.log(x) + x"),
        ("y ~ bs(x, knots=[1.5, 0.8])", "y ~ bs(x, knots=[0.8, 1.5])"),
        ("y ~ bs(x, knots=x.median())", "y ~ bs(x, df=4)"),
        ("y ~ bs(x, knots=np.quantile(x, [1 / 3, 2 / 3]))", "y ~ bs(x, df=5)"),
        ("y ~ bs(x, knots=x.quantile([0.25, 0.5, 0.75]))", "y ~ bs(x, df=6)"),
        ("y ~ bs(z, knots=np.linspace(-1, 1, 3))", "y ~ bs(z, knots=[-1, 0, 1])"),
        (
            "y ~ np.exp(small / 50) + np.square(small)",
            "y ~ np.exp(small / 50) + I(1.0 * small * small)",
        ),
        ("y ~ np.where(gaps.isna(), 0, gaps)", "y ~ gaps.fillna(0)"),
        ("y ~ g.str.upper() + x", "y ~ g + x"),
        ("y ~ I(g.map({'a': 1, 'b': 2, 'c': 5}))", "y ~ I((g == 'b') + 4 * (g == 'c'))"),
        ("y ~ x + x:g.isin(['a', 'b|c ~ d'])", "y ~ x + x:I(g == 'a')"),
    ],
)
def test_supported_syntax_fits_the_expected_model(data, formula, equivalent):
    data["flag"], data["a.b"], data["gaps"] = data.w > 2, data.x, data.z.where(data.w > 1)
    data["small"] = np.arange(120, dtype="int8")
    model = po.fit(formula, data)
    assert_allclose(model.fitted, smf.ols(equivalent, data).fit().fittedvalues, atol=1e-8)
    assert_allclose(model.predict(data.head(3)), model.fitted.head(3))


def test_dot_excludes_every_variable_of_the_response(data):
    table = data[["y", "x", "z"]].rename(columns={"z": "body mass"})
    assert list(po.fit("I(y - `body mass`) ~ .", table).coefficients.index) == ["Intercept", "x"]


@pytest.mark.parametrize(
    "terms",
    [
        "bs(x, df=6000)",
        "cr(x, 6000)",
        "poly(x, 6000)",
        "I(2 * poly(x, degree=6000))",
        "bs(x, knots=np.linspace(0.1, 0.9, 6000))",
        "bs(x, df=3000) + bs(z, df=3000)",
        "bs(x, df=100) * bs(z, df=100)",
    ],
)
def test_oversized_basis_is_rejected_before_allocation(terms):
    x = np.linspace(0, 1, 30_000)
    tracemalloc.start()
    try:
        with pytest.raises(SizeLimitError, match="The limit is 5,000 columns"):
            po.fit(f"y ~ {terms}", pd.DataFrame({"x": x, "z": x**2, "y": x**3}))
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 10e6
