"""The same work in partialout and in statsmodels. Each side returns numbers that must agree."""

import io

import matplotlib.pyplot as plt
import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from statsmodels.graphics.regressionplots import ceres_resids

import partialout as po

from .workloads import Comparison, simulate_regression


def compare_coordinates(n: int, k: int) -> Comparison:
    formula, data = simulate_regression(n, k)

    def run_partialout() -> list:
        model = po.fit(formula, data)
        partial = po.partial_residuals(model, center=False)
        added = [po.added_variable(model, name) for name in partial]
        return [*partial.iloc[0], *added[-1].iloc[0]]

    def run_peer() -> list:
        result = smf.ols(formula, data).fit()
        X, y = result.model.exog, result.model.endog
        partial = result.resid.to_numpy()[:, None] + X[:, 1:] * result.params.to_numpy()[1:]
        added = []
        for j in range(1, k + 1):  # the two fits that plot_partregress makes
            others = np.delete(X, j, axis=1)
            added.append([sm.OLS(target, others).fit().resid for target in (X[:, j], y)])
        return [*partial[0], *(values[0] for values in added[-1])]

    return Comparison(run_partialout, run_peer)


def compare_study(replications: int) -> Comparison:
    scenario = po.scenarios.three_curves

    def run_partialout() -> np.ndarray:
        return scenario.study(replications)[["estimate", "std_error", "p_value"]].to_numpy()

    def run_peer() -> list:
        (noise, *streams), n, rows = np.random.default_rng(0).spawn(4), scenario.n, []
        for _ in range(replications):
            X, y = np.ones((n, 5)), noise.normal(0, scenario.noise, n)
            for j, variable in enumerate(scenario.variables.values(), start=1):
                X[:, j] = x = streams[j - 1].uniform(
                    variable.distribution.low, variable.distribution.high, n
                )
                y += variable.effect(x)
            result = sm.OLS(y, X[:, :4], hasconst=True).fit()
            for j in (1, 2, 3):
                X[:, 4] = X[:, j] ** 2
                p_value = sm.OLS(y, X, hasconst=True).fit().pvalues[4]
                rows.append((result.params[j], result.bse[j], p_value))
        return rows

    return Comparison(run_partialout, run_peer)


def save_and_read_slopes(figure: Figure) -> list[float]:
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)
    return [np.polyfit(*ax.lines[-2].get_xydata()[:99].T, 1)[0] for ax in figure.axes]


def compare_panels(n: int, k: int = 3) -> Comparison:
    """Above 10,000 rows partialout draws binned means, and statsmodels every point."""
    formula, data = simulate_regression(n, k)
    model, result = po.fit(formula, data), smf.ols(formula, data).fit()

    def run_peer() -> list[float]:
        rows = 1 if k == 3 else 2
        figure, axes = plt.subplots(rows, k // rows, figsize=(7.2, 0.4 + 2.7 * rows))
        for j, ax in enumerate(axes.flat, start=1):
            sm.graphics.plot_ccpr(result, j, ax=ax)
            x, y = ax.lines[0].get_data()
            ax.plot(*sm.nonparametric.lowess(y, x, delta=0.01 * np.ptp(x)).T)
        figure.tight_layout()  # as plot_ccpr_grid does
        return save_and_read_slopes(figure)

    return Comparison(lambda: save_and_read_slopes(po.plot_partial_residuals(model)), run_peer)


def compare_table(
    n: int, k: int, level_count: int = 0, is_weighted: bool = False, cluster_count: int = 0
) -> Comparison:
    formula, data = simulate_regression(n, k, level_count or cluster_count or 2)
    formula += " + C(g)" if level_count else ""

    def run_partialout() -> float:
        model = po.fit(formula, data, "w" if is_weighted else None, "g" if cluster_count else None)
        return model.table("classical" if is_weighted else None).std_error.x0

    def run_peer() -> float:
        model = smf.wls(formula, data, weights=data.w) if is_weighted else smf.ols(formula, data)
        options = {"cov_type": "cluster", "cov_kwds": {"groups": data.g}} if cluster_count else {}
        return model.fit(**options).bse.x0

    return Comparison(run_partialout, run_peer)


def compare_ceres(n: int, k: int) -> Comparison:
    """statsmodels is given the same cubic conditional means, in place of its slow lowess."""
    formula, data = simulate_regression(n, k)
    model, result = po.fit(formula, data), smf.glm(formula, data).fit()  # it needs a GLM

    def run_peer() -> list[float]:
        columns = []
        for j in range(1, k + 1):
            powers = result.model.exog[:, [j]] ** [1, 2, 3]
            columns.append(np.asarray(ceres_resids(result, j, cond_means=powers)))
        return [column[0] - column.mean() for column in columns]

    return Comparison(lambda: po.partial_residuals(model, "ceres").iloc[0], run_peer)
