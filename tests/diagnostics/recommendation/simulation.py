"""Simulated data with known forms, and the loop that follows the recommendations."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import partialout as po

MAX_ROUND_COUNT = 3
LINEAR_FORMULA = "y ~ x + z + spend + grade + g"

# Each true mean, with code that the final formula must contain.
TRUTHS = {
    "log": (lambda d: 3 * np.log(d.x), "log(x)"),
    "quadratic": (lambda d: (d.x - 5) ** 2 / 5, "I(x**2)"),
    "wave": (lambda d: 2 * np.sin(1.5 * d.x), "cr(x"),
    "step": (lambda d: 2 * (d.x > 6), "I(x > 6)"),
    "kink": (lambda d: 4 * np.maximum(d.x - 7, 0), "np.maximum(x - 7"),
    "spike": (lambda d: 2 * (d.spend > 0), "I(spend > 0)"),
    "few values": (lambda d: d.grade.map(dict(enumerate([0, 2, -1, 2, 0, 1]))), "C(grade)"),
    "product": (lambda d: 0.2 * d.x * d.z, "x:z"),
    "product with a factor": (lambda d: 0.5 * d.x * (d.g == "b"), "x:g"),
    "product with a log": (lambda d: np.log(d.x) * (3 + 3 * (d.g == "b")), "log(x):g"),
    "wave and product": (lambda d: 2 * np.sin(1.5 * d.x) + 0.2 * d.x * d.z, "x:z"),
    "log and step": (lambda d: 4 * np.log(d.x) + 2 * (d.z > 3), "I(z > 3)"),
}


def simulate_data(compute_mean, row_count=1500, seed=0):
    """The response has negative values, so its scale cannot change. `e` is its error."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.uniform(1, 10, (row_count, 2)), columns=["x", "z"])
    data["spend"] = rng.exponential(3, row_count) * (rng.random(row_count) < 0.6)
    data["grade"] = rng.integers(0, 6, row_count)
    data["g"] = rng.choice(list("abc"), row_count)
    data["firm"] = rng.integers(0, 50, row_count)
    data["e"] = rng.normal(size=row_count)
    return data.assign(y=compute_mean(data) + 0.3 * data.z + data.e - 20)


def fit_ols(formula, data):
    return smf.ols(formula, data).fit()


def fit_logit(formula, data):
    return smf.glm(formula, data, family=sm.families.Binomial()).fit()


def fit_poisson(formula, data):
    return smf.glm(formula, data, family=sm.families.Poisson()).fit()


def follow_advice(formula, data, fit=po.fit):
    """Return the formula at which no further change is recommended."""
    for _ in range(MAX_ROUND_COUNT + 1):
        if (recommended := po.diagnose(fit(formula, data)).formula) is None:
            return formula
        formula = recommended
    raise AssertionError(f"No final formula after {MAX_ROUND_COUNT} rounds: {formula}")


def remove_spaces(code):
    return code.replace(" ", "")
