"""Time partialout beside its peers, then alone as the rows grow. Run with `make bench`.

Words given on the command line select the rows whose names contain them.
"""

import io
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import matplotlib.pyplot as plt
import numpy as np

import partialout as po

from .peer_workloads import (
    compare_binned_means,
    compare_diagnosis,
    compare_effects,
    compare_panel,
    compare_workers,
)
from .statsmodels_workloads import (
    compare_ceres,
    compare_coordinates,
    compare_panels,
    compare_study,
    compare_table,
)
from .workloads import (
    PANEL_FORMULA,
    Comparison,
    MissingPeerError,
    Workload,
    simulate_panel,
    simulate_regression,
    simulate_series,
    simulate_workers,
)

# By name: the function that prepares the comparison, and the target ratio.
COMPARISONS: dict[str, tuple[Callable[[], Comparison], float]] = {
    "fixed effects: 1,200,000 rows, 120,000 units": (partial(compare_panel, 120_000), 3),
    "fixed effects: 4,000 rows, 400 units": (partial(compare_panel, 400), 3),
    "fixed effects: 200,000 workers, 20,000 firms": (partial(compare_workers, 200_000), 2),
    "diagnose: 200,000 rows, 10 predictors": (partial(compare_diagnosis, 200_000, 10), 3),
    "diagnose: 20,000 rows, logistic": (partial(compare_diagnosis, 20_000, 10, True), 2),
    "diagnose: 20,000 rows, 100 predictors": (partial(compare_diagnosis, 20_000, 100), 2),
    "diagnose: 1,500 rows, linear": (partial(compare_diagnosis, 1500, 3), 3),
    "diagnose: 1,500 rows, logistic": (partial(compare_diagnosis, 1500, 3, True), 3),
    "diagnose: 700,000 rows, 4 predictors": (partial(compare_diagnosis, 700_000, 4), 2),
    "diagnose: 60,000 rows, 25 predictors": (partial(compare_diagnosis, 60_000, 25), 2),
    "diagnose: 400 rows, 7 predictors": (partial(compare_diagnosis, 400, 7), 2),
    "effects: 200,000 rows, linear": (partial(compare_effects, 200_000), 10),
    "effects: 200,000 rows, logistic": (partial(compare_effects, 200_000, True), 10),
    "effects: 1,000 rows, linear": (partial(compare_effects, 1000), 10),
    "effects: 1,000 rows, logistic": (partial(compare_effects, 1000, True), 10),
    "binned means: 1,000,003 rows": (partial(compare_binned_means, 10**6 + 3), 2),
    "binned means: 2,003 rows": (partial(compare_binned_means, 2003), 2),
    "coordinates: 1,000,000 rows, 10 predictors": (partial(compare_coordinates, 10**6, 10), 20),
    "coordinates: 350,000 rows, 12 predictors": (partial(compare_coordinates, 350_000, 12), 30),
    "coordinates: 1,500 rows, 3 predictors": (partial(compare_coordinates, 1500, 3), 2),
    "study: 700 replications of scenario 2": (partial(compare_study, 700), 15),
    "panels to PNG: 200,000 rows, 3 predictors": (partial(compare_panels, 200_000), 10),
    "panels to PNG: 150,000 rows, 6 predictors": (partial(compare_panels, 150_000, 6), 10),
    "panels to PNG: 1,500 rows, 3 predictors": (partial(compare_panels, 1500), 2),
    "panels to PNG: 900 rows, 4 predictors": (partial(compare_panels, 900, 4), 2),
    "table: 50,000 rows, 500 levels": (partial(compare_table, 50_000, 3, level_count=500), 2),
    "table: 100,000 rows, 100 predictors": (partial(compare_table, 100_000, 100), 2),
    "table: 700,000 weighted rows": (partial(compare_table, 700_000, 6, is_weighted=True), 2),
    "table: 700,000 clustered rows": (partial(compare_table, 700_000, 6, cluster_count=5000), 2),
    "table: 300 rows, 4 levels": (partial(compare_table, 300, 3, level_count=4), 2),
    "CERES: 50,000 rows, 8 predictors": (partial(compare_ceres, 50_000, 8), 2),
}


def measure_seconds(workload: Workload) -> float:
    """Return the best of the runs that fit in 2 s; at least three, unless they exceed 10 s."""
    durations: list[float] = []
    while sum(durations) < (2 if len(durations) >= 3 else 10):
        start = time.perf_counter()
        workload()
        durations.append(time.perf_counter() - start)
    return min(durations)


def measure_peak_megabytes(workload: Workload) -> float:
    """Return the peak that Python and NumPy allocate, beyond what was held before."""
    tracemalloc.start()
    workload()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def report_comparison(name: str, prepare: Callable[[], Comparison], target_ratio: float) -> None:
    try:
        comparison = prepare()
    except MissingPeerError as error:
        print_row(name, f"skipped: {error}")
        return
    actual, expected = comparison.run_partialout(), comparison.run_peer()
    np.testing.assert_allclose(actual, expected, rtol=comparison.relative_tolerance, atol=1e-12)
    own_seconds = measure_seconds(comparison.run_partialout)
    peer_seconds = measure_seconds(comparison.run_peer)
    ratio = peer_seconds / own_seconds
    print_row(
        name,
        comparison.peer_name,
        f"{own_seconds:.3g}",
        f"{peer_seconds:.3g}",
        f"{ratio:.1f}x" + (" (miss)" if ratio < target_ratio else ""),
        f"{target_ratio}x",
        f"{measure_peak_megabytes(comparison.run_partialout):,.0f}",
    )


def report_growth(n: int) -> None:
    formula, data = simulate_regression(n, 10)
    fit = partial(po.fit, formula, data)
    design_megabytes = n * 11 * 8 / 1e6
    cells = [f"{n:,}"]
    for workload in (fit, partial(po.diagnose, fit())):
        cells.append(f"{measure_seconds(workload):.3g}")
        cells.append(f"{measure_peak_megabytes(workload) / design_megabytes:.1f}")
    absorb = partial(po.fit, PANEL_FORMULA, simulate_panel(n // 10), cluster="unit")
    diagnose_workers = partial(po.diagnose, po.fit(PANEL_FORMULA, simulate_workers(n // 5)))
    print_row(*cells, f"{measure_seconds(absorb):.3g}", f"{measure_seconds(diagnose_workers):.3g}")


def prepare_standalone_workloads() -> dict[str, Workload]:
    """Return the work that has no peer."""
    small = po.fit(*simulate_regression(1500, 3))
    clustered = po.fit(*simulate_regression(200_000, 10, level_count=5000), cluster="g")
    panel = po.fit(PANEL_FORMULA, simulate_panel(100_000), cluster="unit")
    series = po.fit(*simulate_series(200_000, 5), time="t")
    wide = po.fit(*simulate_regression(20_000, 100))

    def save_lineup() -> None:
        po.plot_lineup(small, "x0").savefig(io.BytesIO(), format="png")
        plt.close()

    return {
        "diagnose: 1,000,000 rows, 100,000 absorbed units": partial(po.diagnose, panel),
        "diagnose: 200,000 rows, 10 predictors, 5,000 clusters": partial(po.diagnose, clustered),
        "diagnose: 200,000 rows, 5 predictors, a series": partial(po.diagnose, series),
        "CERES: 20,000 rows, 100 predictors": partial(po.partial_residuals, wide, "ceres"),
        "lineup to PNG: 1,500 rows": save_lineup,
        "study: 10,000 replications": partial(po.scenarios.three_curves.study, 10_000),
    } | {
        f"import {name}": partial(subprocess.check_call, [sys.executable, "-c", f"import {name}"])
        for name in ("partialout", "statsmodels.api")
    }


def main(keywords: list[str]) -> None:
    def is_selected(name: str) -> bool:
        return not keywords or any(keyword in name for keyword in keywords)

    plt.switch_backend("agg")
    print_row("Work", "Peer", "partialout (s)", "Peer (s)", "Ratio", "Target", "Peak MB")
    for name, (prepare, target_ratio) in COMPARISONS.items():
        if is_selected(name):
            report_comparison(name, prepare, target_ratio)
    if is_selected("standalone"):
        print_row("Work", "Seconds", "Peak MB")
        for name, workload in prepare_standalone_workloads().items():
            seconds, megabytes = measure_seconds(workload), measure_peak_megabytes(workload)
            print_row(name, f"{seconds:.3g}", f"{megabytes:,.0f}")
    if is_selected("growth"):
        memory = "Peak / design"
        print_row("Rows", "fit (s)", memory, "diagnose (s)", memory, "absorb (s)", "workers (s)")
        for n in (10**5, 10**6, 10**7):
            report_growth(n)


if __name__ == "__main__":
    main(sys.argv[1:])
