"""The same work in partialout and in pyfixest, binsreg, marginaleffects or R's mgcv."""

import importlib
import warnings
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats

import partialout as po

from .r_session import RSession
from .workloads import (
    PANEL_FORMULA,
    Comparison,
    MissingPeerError,
    simulate_panel,
    simulate_regression,
    simulate_workers,
)


def import_peer(name: str) -> Any:
    warnings.filterwarnings("ignore", module=name)
    try:
        return importlib.import_module(name)
    except ImportError:
        raise MissingPeerError(f"install {name}, as `make bench` does") from None


def compare_fixed_effects(data: pd.DataFrame, demeaner: Any, column_count: int) -> Comparison:
    """Compare the estimates and, if `column_count` is 2, their clustered standard errors."""
    pyfixest = import_peer("pyfixest")

    def run_partialout() -> pd.DataFrame:
        return po.fit(PANEL_FORMULA, data, cluster="unit").table().iloc[:, :column_count]

    def run_peer() -> pd.DataFrame:
        options = {"vcov": {"CRV1": "unit"}, "copy_data": False, "demeaner": demeaner}
        return pyfixest.feols(PANEL_FORMULA, data, **options).tidy().iloc[:, :column_count]

    return Comparison(run_partialout, run_peer, "pyfixest")


def compare_panel(unit_count: int) -> Comparison:
    return compare_fixed_effects(
        simulate_panel(unit_count), import_peer("pyfixest").MapDemeaner(), 2
    )


def compare_workers(worker_count: int) -> Comparison:
    """pyfixest gets its LSMR solver, since its default one does not converge here.

    It counts the coefficients of unconnected firms differently, so only the slopes are compared.
    """
    demeaner = import_peer("pyfixest").LsmrDemeaner()
    return compare_fixed_effects(simulate_workers(worker_count), demeaner, 1)


def compare_binned_means(n: int) -> Comparison:
    """Both sides start from the table, and give 20 means with their HC3 intervals.

    If n is a multiple of 20, rounding can move one of binsreg's cuts by a row.
    """
    binsreg = import_peer("binsreg").binsreg
    formula, data = simulate_regression(n, 4)
    options = {"dots": (0, 0), "ci": (0, 0), "nbins": 20, "vce": "HC3", "masspoints": "off"}
    normal_over_t = stats.norm.ppf(0.975) / stats.t.ppf(0.975, n - 23)  # binsreg uses the normal

    def run_partialout() -> np.ndarray:
        _, y, lower, _ = po.binned_means(po.fit(formula, data), "x0").to_numpy().T
        return y - (y - lower) * normal_over_t

    def run_peer() -> pd.Series:
        result = binsreg(data.y, data.x0, data[["x1", "x2", "x3"]], noplot=True, **options)
        return result.data_plot[0].ci.ci_l

    return Comparison(run_partialout, run_peer, "binsreg")


def compare_effects(n: int, is_logistic: bool = False) -> Comparison:
    """From one statsmodels result to a 10-point effect curve and an average slope, with errors."""
    marginaleffects = import_peer("marginaleffects")
    _, data = simulate_regression(n, 4)
    formula = "y ~ x0 + I(x0**2) + x1 + x2 + x3"
    if is_logistic:
        data["y"] = 1 * (data.y + 3 * np.random.default_rng(n).logistic(size=n) > data.y.median())
    result = smf.logit(formula, data).fit(disp=0) if is_logistic else smf.ols(formula, data).fit()
    values = np.linspace(1.5, 5.5, 10).tolist()

    def run_partialout() -> list[float]:
        model = po.from_statsmodels(result)
        curve = po.estimate_effect(model, "x0", at=values)
        slope = po.estimate_average_slope(model, "x0")
        return [*curve.estimate, *slope.estimate, *slope.std_error]

    def run_peer() -> list[float]:
        curve = marginaleffects.avg_predictions(result, variables={"x0": values}, by="x0")
        slope = marginaleffects.avg_slopes(result, variables="x0")
        return [*curve["estimate"], *slope["estimate"], *slope["std_error"]]

    # marginaleffects' standard errors come from nested finite differences.
    return Comparison(run_partialout, run_peer, "marginaleffects", relative_tolerance=1e-3)


def compare_diagnosis(n: int, k: int, is_logistic: bool = False) -> Comparison:
    """Fit, test every predictor for curvature and, in partialout, print the advice.

    The tests differ, so the two sides need only agree that the first predictor is curved.
    """
    formula, data = simulate_regression(n, k)
    if n < 10_000:  # a small sample needs a stronger curve
        data["y"] += 12 * np.log(data.x0) - 5 * data.x0
    if is_logistic:
        data["y"] = 1 * (data.y > data.y.median())
    session = RSession()
    session.load_data(data)
    # Cubic regression splines are mgcv's fastest.
    terms = " + ".join(f's(x{j}, bs="cr")' for j in range(k))
    template = "bam({}, discrete=TRUE, nthreads=2)" if n > 10_000 else 'gam({}, method="REML")'
    family = "binomial" if is_logistic else "gaussian"
    call = template.format(f"y ~ {terms}, data=d, family={family}")

    def run_partialout() -> bool:
        model = smf.logit(formula, data).fit(disp=0) if is_logistic else po.fit(formula, data)
        report = po.diagnose(model)
        repr(report)
        return report.table.curved["x0"]

    def run_peer() -> bool:
        return session.evaluate(f"summary(suppressWarnings({call}))$edf[1]")[0] > 2

    return Comparison(run_partialout, run_peer, "mgcv")
