"""A running R process with mgcv, to which the benchmarks send tables and code."""

import atexit
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from .workloads import MissingPeerError


class RSession:
    """One R process, so that starting it and reading the data are not timed."""

    def __init__(self) -> None:
        probe = ["Rscript", "-e", "library(mgcv)"]
        if not shutil.which("R") or subprocess.run(probe, capture_output=True).returncode:
            raise MissingPeerError("install R and mgcv (Debian: r-cran-mgcv)")
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(["R", "--no-echo", "--vanilla"], text=True, **pipes)
        atexit.register(self.process.kill)

    def evaluate(self, code: str) -> list[float]:
        print(f'cat({{{code}}}, "\\n"); flush(stdout())', file=self.process.stdin, flush=True)
        return [float(word) for word in self.process.stdout.readline().split()]

    def load_data(self, data: pd.DataFrame) -> None:
        """Make `data` the R data frame d."""
        with tempfile.TemporaryDirectory() as directory:
            data.to_csv(path := Path(directory, "data.csv"), index=False)
            self.evaluate(f'suppressMessages(library(mgcv)); d <- read.csv("{path.as_posix()}"); 0')
