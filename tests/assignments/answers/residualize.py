"""Stored answers to assignment 1."""

from tests.assignments.answers.answer import Answer, create_copied_answer

FULL_MARKS = [3, 3, 3, 3, 2, 2]

ANSWERS = [
    Answer("q1", "no intercept", 0, """
residualize = lambda v, Z: v - Z @ np.linalg.lstsq(Z, v)[0]""", "has no intercept"),
    Answer("q1", "fitted values", 0, """
residualize = lambda v, Z: v - reference["residualize"](v, Z)""", "These are the fitted values"),
    Answer("q1", "one control at a time", 0, """
def residualize(v, Z):
    for z in Z.T:
        v = reference["residualize"](v, z)
    return v""", "one after another"),
    Answer("q1", "hard-coded", 0, """
residualize = lambda v, Z: po.fit("rent ~ distance + age", course.flats("example")).residuals"""),
    Answer("q1", "sixty ones", 0, """
def residualize(v, Z):
    A = np.column_stack([np.ones(60), Z])
    return v - A @ np.linalg.lstsq(A, v)[0]""", "but not with 17 rows and one control"),
    Answer("q1", "two columns", 0, """
residualize = lambda v, Z: reference["residualize"](v, Z[:, :2])""",
           "Not right with 31 rows and three controls"),
    Answer("q1", "by centring, as a list", 3, """
def residualize(v, Z):
    v, Z = v - v.mean(), Z - Z.mean(axis=0)
    return list(v - Z @ np.linalg.solve(Z.T @ Z, Z.T @ v))"""),
    Answer("q2", "only y", 0, """
adjusted_slope = lambda y, x, Z: np.polyfit(x, residualize(y, Z), 1)[0]""",
           "as when only y is residualized"),
    Answer("q2", "uncentred denominator", 0, """
adjusted_slope = lambda y, x, Z: residualize(x, Z) @ residualize(y, Z) / (x @ x)""",
           "Your denominator is the sum of squares of x itself"),
    Answer("q2", "mixed divisors", 0, """
def adjusted_slope(y, x, Z):
    return np.cov(residualize(x, Z), residualize(y, Z))[0, 1] / np.var(residualize(x, Z))""",
           "ddof=1"),
    Answer("q2", "raw, with mixed divisors", 0, """
adjusted_slope = lambda y, x, Z: np.cov(x, y)[0, 1] / np.var(x)""", "raw slope times n / (n - 1)"),
    Answer("q2", "raw", 0, "adjusted_slope = lambda y, x, Z: np.polyfit(x, y, 1)[0]", "raw slope"),
    Answer("q2", "upside down", 0, """
adjusted_slope = lambda y, x, Z: reference["adjusted_slope"](x, y, Z)""", "slope of r_x on r_y"),
    Answer("q2", "hard-coded", 0, """
example = po.fit("rent ~ area + distance + age", course.flats("example"))
adjusted_slope = lambda y, x, Z: example.coefficients["area"]"""),
    Answer("q2", "only x", 3, """
adjusted_slope = lambda y, x, Z: np.polyfit(residualize(x, Z), y, 1)[0]"""),
    Answer("q3", "numerator alone", 0, """
slope_from_sums = lambda xx, xy, xz, yz, zz: (xy - xz * yz / zz) / xx""", "numerator alone"),
    Answer("q3", "refuses only an exact zero", 2, """
def slope_from_sums(xx, xy, xz, yz, zz):
    if xx - xz**2 / zz == 0:
        raise ValueError
    return (xy - xz * yz / zz) / (xx - xz**2 / zz)""", "exactly zero is not enough"),
    Answer("q3", "a limit that ignores the units", 2, """
def slope_from_sums(xx, xy, xz, yz, zz):
    if xx - xz**2 / zz < 1e-10:
        raise ValueError
    return (xy - xz * yz / zz) / (xx - xz**2 / zz)""", "depends on the units"),
    Answer("q3", "always refuses", 0, "def slope_from_sums(*sums): raise ValueError"),
    Answer("q3", "hard-coded", 0, "slope_from_sums = lambda *sums: -1 / 18"),
    Answer("q4", "n - 2", 0, """
def standard_error(y, x, Z):
    n, k = Z.shape
    return reference["standard_error"](y, x, Z) * np.sqrt((n - k - 2) / (n - 2))""",
           "You divided by n - 2"),
    Answer("q4", "n - k", 0, """
def standard_error(y, x, Z):
    n, k = Z.shape
    return reference["standard_error"](y, x, Z) * np.sqrt((n - k - 2) / (n - k))""",
           "You counted only the controls"),
    Answer("q4", "y left alone", 0, """
def standard_error(y, x, Z):
    r = residualize(x, Z)
    e = residualize(y, r)
    return np.sqrt(e @ e / (len(y) - Z.shape[1] - 2) / (r @ r))""", "You left y as it was"),
    Answer("q4", "always two controls", 0, """
def standard_error(y, x, Z):
    n, k = Z.shape
    return reference["standard_error"](y, x, Z) * np.sqrt((n - k - 2) / (n - 4))""",
           "assumed two controls"),
    Answer("q4", "hard-coded", 0, """
example = po.fit("rent ~ area + distance + age", course.flats("example"))
standard_error = lambda y, x, Z: example.table().std_error["area"]"""),
    Answer("q4", "statsmodels", 3, """
from statsmodels.regression.linear_model import OLS
standard_error = lambda y, x, Z: OLS(y, np.column_stack([x, Z, x**0])).fit().bse[0]"""),
    Answer("q5", "both controls", 1, "given_age = adjusted_slope(y, x, Z)", "for both controls"),
    Answer("q5", "mixed divisors", 1, "raw_slope = np.cov(x, y)[0, 1] / np.var(x)", "ddof=1"),
    Answer("q5", "any numbers", 0, "raw_slope, given_distance, given_age = 1, 2, 3",
           "is not that slope"),
    create_copied_answer("q5"),
    Answer("q6", "equal weights", 0, "weights = np.ones(60) / 60", "do not average to"),
    Answer("q6", "raw weights", 0, """
weights = (x - x.mean()) ** 2 / len(x) / x.var()""", "weights of the raw slope"),
    create_copied_answer("q6"),
]  # fmt: skip
