"""How often `diagnose` finds curvature, rightly and wrongly, and how often its bands cover.

Run with `make calibration`, or `python -m benchmarks.calibration SAMPLE_COUNT`.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import partialout as po

from .settings import CURVED, STRAIGHT, draw_sample

MGCV_RATES_PATH = Path(__file__).with_name("mgcv_rates.csv")  # written by mgcv_rates.py
TRUE_FORMS = {"x1": "quadratic", "x2": "exponential", "x3": "log"}


def compute_coverage(report: po.Diagnosis, term: str, x: np.ndarray, effect: np.ndarray) -> float:
    """Return the fraction of the rows at which the band holds the centred true effect."""
    rows = report._analysis.additive.sample.row_mask  # the curve is centred on these
    band, centered = report.get_curve(term), effect[rows] - effect[rows].mean()
    lower, upper = (np.interp(x[rows], band.x, band[edge]) for edge in ("lower", "upper"))
    return float(np.mean((lower <= centered) & (centered <= upper)))


def measure_rates(setting: Callable, sample_count: int, seed: int = 0) -> pd.Series:
    """Return how often x has p < 0.05 or no p-value, and its band's mean coverage."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(sample_count):
        sample = draw_sample(setting, rng)
        report = po.diagnose(sample.fit())
        p_value, x = report.table.p_value["x"], sample.columns["x"]
        effect = x if sample.truth is None else sample.truth
        coverage = compute_coverage(report, "x", x, effect)
        rows.append((p_value < 0.05, np.isnan(p_value), coverage))
    return pd.DataFrame(rows, columns=["rejected", "untested", "coverage"]).mean()


def measure_scenario_two(sample_count: int) -> pd.DataFrame:
    scenario, rows = po.scenarios.three_curves, []
    for data in scenario.samples(sample_count):
        report = po.diagnose(po.fit(scenario.formula, data))
        for term, form in TRUE_FORMS.items():
            x, result = data[term].to_numpy(), report.table.loc[term]
            coverage = compute_coverage(report, term, x, scenario.effects[term](x))
            rows.append((term, result.curved, form in result.forms, len(result.forms), coverage))
    columns = ["term", "curved", "true form", "forms", "coverage"]
    return pd.DataFrame(rows, columns=columns).groupby("term").mean()


def main(sample_count: int) -> None:
    mgcv_rates = pd.read_csv(MGCV_RATES_PATH, index_col="setting").rate
    print("| Setting | p < 0.05 | mgcv | Coverage | Untested |")
    for name, setting in (STRAIGHT | CURVED).items():
        rejected, untested, coverage = measure_rates(setting, sample_count)
        peer = f"{mgcv_rates[name]:.0%}" if name in mgcv_rates else ""
        print(f"| {name} | {rejected:.1%} | {peer} | {coverage:.0%} | {untested:.0%} |", flush=True)
    print(measure_scenario_two(sample_count).round(3).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
