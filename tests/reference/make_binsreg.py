"""Remake binsreg.json, the binned means that tests/methods/test_binned.py compares with.

Needs `pip install binsreg`; the stored values are from version 3.2.1.
"""

import json
from pathlib import Path

import pandas as pd
from binsreg import binsglm, binsreg

DIRECTORY = Path(__file__).parent
DATA_DIRECTORY = DIRECTORY.parents[1] / "src" / "partialout" / "datasets"

bikes, concrete = (
    pd.read_csv(DATA_DIRECTORY / "bikes.csv"),
    pd.read_csv(DATA_DIRECTORY / "concrete.csv"),
)
seasons = pd.get_dummies(bikes[["month", "hour"]].astype(str), drop_first=True, dtype=float)
strength, controls = concrete.compressive_strength, concrete[["water", "age"]]

# Intervals for the dots themselves, where binsreg's default is for a linear spline through them.
options = {"dots": (0, 0), "ci": (0, 0), "nbins": 15, "noplot": True, "vce": "HC3"}
results = {
    "plain": binsreg(strength, concrete.cement, controls, **options),
    "weighted": binsreg(strength, concrete.cement, controls, weights=concrete.water, **options),
    "many zeros": binsreg(strength, concrete.fly_ash, controls, **options),
    "seasons": binsreg(bikes.rentals, bikes.temperature, seasons, **options),
    "logistic": binsglm(
        1.0 * (strength > 35), concrete.cement, controls, dist="Binomial", nolink=True, **options
    ),
}

stored = {}
for name, result in results.items():
    dots, intervals = result.data_plot[0].dots, result.data_plot[0].ci
    columns = {"x": dots.x, "y": dots.fit, "lower": intervals.ci_l, "upper": intervals.ci_r}
    stored[name] = {key: [float(f"{v:.12g}") for v in values] for key, values in columns.items()}
(DIRECTORY / "binsreg.json").write_text(json.dumps(stored) + "\n")
