"""Writes effects.json: marginaleffects' mean predictions, slopes and contrasts.

In Python 3.14 with marginaleffects, statsmodels and polars<2, from the repository's root:

    python tests/reference/make_effects.py
"""

import json
from importlib.metadata import version
from pathlib import Path

import marginaleffects as me
import numpy as np  # noqa: F401 (the formulas use it)
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

DIRECTORY = Path(__file__).parent
FORMULA = "np.log(weight) * origin + model_year + I(model_year**2)"
WEIGHTS = [2000.0, 3000.0, 4500.0]

cars = pd.read_csv(DIRECTORY.parents[1] / "src/partialout/datasets/auto_mpg.csv")
cars = cars[["mpg", "weight", "origin", "model_year"]].astype({"origin": "category"})
cars = cars.astype({"weight": float, "model_year": float})
cars["is_frugal"] = (cars.mpg > 25).astype(int)
results = {
    "ols": smf.ols(f"mpg ~ {FORMULA}", cars).fit(),
    "hc3": smf.ols(f"mpg ~ {FORMULA}", cars).fit(cov_type="HC3"),
    "logit": smf.logit(f"is_frugal ~ {FORMULA}", cars).fit(disp=False),
    "probit": smf.probit(f"is_frugal ~ {FORMULA}", cars).fit(disp=False),
    "gamma": smf.glm(
        f"mpg ~ {FORMULA}", cars, family=sm.families.Gamma(sm.families.links.Log())
    ).fit(),
}


def extract_estimates(table):
    return {column: table[column].to_list() for column in ("estimate", "std_error")}


values = {"version": version("marginaleffects")}
for name, result in results.items():
    # At the default `eps`, rounding error in the nested differences ruins a slope's standard error.
    at = {"weight": WEIGHTS}
    grouped = me.avg_predictions(result, variables=at, by=["origin", "weight"])
    values[name] = {
        "curve": extract_estimates(me.avg_predictions(result, variables=at, by="weight")),
        "by_origin": extract_estimates(grouped),
        "weight": extract_estimates(me.avg_slopes(result, variables="weight", eps=1.0)),
        "model_year": extract_estimates(me.avg_slopes(result, variables="model_year", eps=0.005)),
        "origin": extract_estimates(me.avg_comparisons(result, variables="origin")),
    }
(DIRECTORY / "effects.json").write_text(json.dumps(values) + "\n")
