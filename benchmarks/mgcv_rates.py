"""Store how often R's mgcv gives p < 0.05 for curvature in x, in each setting at its typical size.

Run with `python -m benchmarks.mgcv_rates SAMPLE_COUNT`. It needs R (Debian: r-cran-mgcv).
"""

import subprocess
import sys

import numpy as np
import pandas as pd

from .calibration import MGCV_RATES_PATH
from .settings import CURVED, STRAIGHT

MAX_ROW_COUNT = 2000
# x's line is a term of its own, so that the smooth, which has no line, tests only the curvature.
SCRIPT = """
suppressMessages(library(mgcv))
samples <- read.csv(file("stdin"))
formula <- y ~ x + s(x, m = c(2, 0)) + s(z)
for (data in split(samples, samples$sample)) {
  fit <- try(gam(formula, family = commandArgs(TRUE), data = data, method = "REML"), silent = TRUE)
  cat(if (inherits(fit, "try-error")) "nan" else summary(fit)$s.pv[1], "")
}
"""


def main(sample_count: int) -> None:
    rows = []
    for name, setting in (STRAIGHT | CURVED).items():
        rng = np.random.default_rng(0)
        samples = [setting(rng) for _ in range(sample_count)]
        data = [pd.DataFrame(each.columns).assign(sample=i) for i, each in enumerate(samples)]
        if set(data[0]) != {"x", "z", "y", "sample"} or len(data[0]) > MAX_ROW_COUNT:
            continue  # this formula has no clusters, weights or further predictors
        command, table = ["Rscript", "-e", SCRIPT, samples[0].family], pd.concat(data).to_csv()
        printed = subprocess.run(command, input=table, text=True, capture_output=True, check=True)
        p = np.array(printed.stdout.split(), dtype=float)
        if not np.isnan(p).any():
            rows.append({"setting": name, "samples": len(p), "rate": np.mean(p < 0.05)})
            pd.DataFrame(rows).to_csv(MGCV_RATES_PATH, index=False)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
