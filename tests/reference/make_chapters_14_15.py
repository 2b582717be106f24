"""Writes chapters_14_15.json: pyfixest's and binsreg's results for those chapters' analyses.

In an environment with pyfixest, binsreg and causaldata, from the repository's root:

    python tests/reference/make_chapters_14_15.py
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pyfixest as pf
from binsreg import binsreg
from causaldata import castle

OUTPUT_DIRECTORY = Path(__file__).parent
TWO_WAY = "l_homicide ~ post | state + year"
CONTROLS = (
    "l_police + unemployrt + poverty + l_income + l_prisoner + l_lagprisoner + blackm_15_24"
    " + whitem_15_24 + blackm_25_44 + whitem_25_44 + l_exp_subsidy + l_exp_pubwelfare"
)


def fit_clustered(formula, data, cluster="state", **options):
    return pf.feols(formula, data, vcov={"CRV1": cluster}, fixef_tol=1e-12, **options)


def get_estimates(model, name="post"):
    return [model.coef()[name], model.se()[name], model.pvalue()[name]]


def compute_jackknife_errors(formula, data, cluster):
    """Return jackknife errors. With no correction, CRV3 is the sum of the squared shifts."""
    no_correction = pf.ssc(k_adj=False, G_adj=False)
    G = data[cluster].nunique()
    return pf.feols(formula, data, vcov={"CRV3": cluster}, ssc=no_correction).se() * np.sqrt(
        (G - 1) / G
    )


def compute_treated_weights(states):
    r_x = fit_clustered("post ~ 1 | state + year", states).resid()[states.post == 1]
    return (r_x / r_x.sum()).tolist()


def estimate_two_stage(states, second_stage):
    """Gardner's two-stage estimator, whose estimates are those of imputation."""
    options = {"treatment": "post", "cluster": "state"}
    return pf.did2s(states, "l_homicide", "~ 0 | state + year", second_stage, **options).coef()


def compute_panel_references():
    states = castle.load_pandas().data.astype(float).copy()
    states["state"], states["year"] = states.sid.astype(int), states.year.astype(int)
    states["region"] = sum(k * states.filter(regex=rf"^r20..{k}$").sum(axis=1) for k in range(1, 5))
    first = states.year.where(states.post == 1).groupby(states.state).transform("min")
    events = {f"since{k}": 1.0 * (states.year - first == k) for k in range(4)}
    adopters = states[first.notna()].reset_index(drop=True)
    regional = "l_homicide ~ post{} | state + region^year"
    return {
        "one_way": fit_clustered("l_homicide ~ post | state", states).coef()["post"],
        "classical": pf.feols(TWO_WAY, states, vcov="iid").se()["post"],
        "jackknife": compute_jackknife_errors(TWO_WAY, states, "state")["post"],
        "steps": [
            get_estimates(fit_clustered(TWO_WAY, states)),
            get_estimates(fit_clustered(TWO_WAY, states, weights="popwt")),
            get_estimates(fit_clustered(regional.format(""), states, weights="popwt")),
            get_estimates(
                fit_clustered(regional.format(f" + {CONTROLS}"), states, weights="popwt")
            ),
        ],
        "adopters": get_estimates(fit_clustered(TWO_WAY, adopters)),
        "weights": compute_treated_weights(states),
        "adopters_weights": compute_treated_weights(adopters),
        "imputation": estimate_two_stage(states, "~ post").iloc[0],
        "event_study": estimate_two_stage(
            states.assign(**events), "~ " + " + ".join(events)
        ).tolist(),
    }


def compute_bin_means(y, x, controls, bins, use_binsreg_quantiles=True):
    """Quantile conventions differ by a row; `use_binsreg_quantiles=False` uses NumPy's."""
    options = {"ci": (0, 0), "vce": "HC3", "masspoints": "off", "noplot": True}
    cuts = np.quantile(x, np.arange(1, bins) / bins)
    options |= {"nbins": bins} if use_binsreg_quantiles else {"binspos": cuts}
    plot = binsreg(y, x, controls, **options).data_plot[0]
    half_width = (plot.ci.ci_r - plot.ci.ci_l) / 2
    return {
        "x": plot.dots.x.tolist(),
        "y": plot.dots.fit.tolist(),
        "half_width": half_width.tolist(),
    }


def compute_bicycle_references():
    bikes = pd.read_csv(OUTPUT_DIRECTORY.parent.parent / "src/partialout/datasets/bikes.csv")
    x, y = bikes.temperature, bikes.rentals
    Z = pd.get_dummies(bikes[["month", "hour"]].astype(str), drop_first=True).astype(float)
    r_x, r_y = (
        pf.feols(f"{v.name} ~ 1 | month + hour", bikes, fixef_tol=1e-12).resid() + v.mean()
        for v in (x, y)
    )
    bikes["bin"] = pd.qcut(x, 15, labels=False)
    columns = pd.get_dummies(bikes.bin, prefix="bin").astype(float).join(Z - Z.mean())
    steps = compute_jackknife_errors(
        "rentals ~ 0 + " + " + ".join(columns), bikes.join(columns), "day"
    )
    fall = fit_clustered("rentals ~ i(bin, ref=13) | month + hour", bikes, "day")
    return {
        "raw": compute_bin_means(y, x, None, 15),
        "residualized": compute_bin_means(
            r_y.round(9), r_x.round(9), None, 15, use_binsreg_quantiles=False
        ),
        "dots": compute_bin_means(y, x, Z, 15),
        "jackknife": steps.iloc[:15].tolist(),
        "fall": get_estimates(fall, fall.coef().index[-1]),
    }


def compute_peak_references():
    rng, n = np.random.default_rng(15), 5000
    z = rng.normal(0, 1, n)
    x = z + rng.normal(0, 0.5, n)
    y = -2 * abs(x - 1) + 2 * z + rng.normal(0, 2, n)
    return [compute_bin_means(y, x, z, bins, use_binsreg_quantiles=False) for bins in (4, 20)]


if __name__ == "__main__":
    versions = {name: version(name) for name in ("pyfixest", "binsreg")}
    values = {
        "versions": versions,
        "panels": compute_panel_references(),
        "bicycles": compute_bicycle_references(),
        "peak": compute_peak_references(),
    }
    lines = [f"{json.dumps(name)}: {json.dumps(part)}" for name, part in values.items()]
    (OUTPUT_DIRECTORY / "chapters_14_15.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
