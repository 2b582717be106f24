"""Writes panels.json, the pyfixest results for tests/models/test_fixed_effects.py.

In an environment with pyfixest, from the repository's root:

    python tests/reference/make_panels.py
"""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyfixest

DIRECTORY = Path(__file__).parent
EFFECTS = ["unit", "unit + year", "unit + year + firm", "unit + region^year", "unit + plant"]


def simulate_panel():
    """Unbalanced, with singletons. No unit works at plants of two regions."""
    rng, n = np.random.default_rng(0), 400
    unit = rng.integers(0, 110, n)
    data = pd.DataFrame({"unit": unit, "year": rng.integers(0, 6, n), "region": unit % 3})
    data["firm"], data["plant"] = rng.integers(0, 25, n), 4 * data.region + rng.integers(0, 4, n)
    level = rng.normal(size=110)[unit] + 0.3 * data.year + 0.1 * data.firm
    data["x"], data["z"] = level.to_numpy() + rng.normal(size=(2, n))
    data["y"] = data.x - 2 * data.z + level + rng.normal(size=n) * (1 + data.region)
    return data.assign(w=rng.uniform(0.2, 5, n)).round(4)


def fit_case(data, effects, weights):
    formula = f"y ~ x + z | {effects}"
    model = pyfixest.feols(formula, data, weights=weights, fixef_tol=1e-13, vcov="iid")
    errors = {"classical": model.se().tolist(), "HC1": model.vcov("hetero").se().tolist()}
    errors |= {name: model.vcov({"CRV1": name}).se().tolist() for name in ("unit", "firm")}
    estimates = {"coefficients": model.coef().tolist(), "residuals": model.resid()[:8].tolist()}
    return {"formula": formula, "weights": weights, "n": len(model.resid()), **estimates, **errors}


simulate_panel().to_csv(DIRECTORY / "panel.csv", index=False)
cases = [fit_case(pd.read_csv(DIRECTORY / "panel.csv"), *c) for c in product(EFFECTS, [None, "w"])]
(DIRECTORY / "panels.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
