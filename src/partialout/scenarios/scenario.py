"""A data-generating process with a known truth, declared once."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import InvalidArgumentError
from ..formula.columns import quote_name
from ..linalg.arrays import Array
from .effects import Variable
from .study import run_study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Batch = dict[str, Array]
BATCH_ROW_COUNT = 50_000


@dataclass(frozen=True)
class Scenario:
    """y is the sum of the variables' effects and normal noise. All draws are independent.

    Args:
        variables: Each cause of y, by name.
        noise: The standard deviation of the noise.
        n: The usual number of rows.
    """

    variables: Mapping[str, Variable]
    noise: float
    n: int

    def __post_init__(self) -> None:
        if "y" in self.variables or not self.predictors:
            raise InvalidArgumentError(
                "A scenario needs a variable that is not omitted, and none named y."
            )
        if not self.noise >= 0:
            raise InvalidArgumentError(f"noise is a standard deviation, so cannot be {self.noise}.")
        for name, variable in self.variables.items():
            if not np.isfinite(variable._compute_moments()).all():
                raise InvalidArgumentError(
                    f"The effect of {name!r} is undefined on part of {variable.distribution}. "
                    "Change the effect or the distribution."
                )

    def replace(self, **changes: Any) -> Scenario:
        """A copy with other settings, such as ``scenario.replace(noise=40)``."""
        return replace(self, **changes)

    @property
    def predictors(self) -> list[str]:
        """The variables that the model includes."""
        return [name for name, variable in self.variables.items() if not variable.omitted]

    @property
    def formula(self) -> str:
        """The model with a straight line for each predictor."""
        return "y ~ " + " + ".join(map(quote_name, self.predictors))

    @property
    def effects(self) -> dict[str, Callable[[Array], Array]]:
        """Each variable's true curve, as a function."""
        return {name: variable.effect for name, variable in self.variables.items()}

    @property
    def population_slopes(self) -> pd.Series:
        """The slopes that `formula` would give with infinite data, by integration."""
        moments = {name: self.variables[name]._compute_moments() for name in self.predictors}
        slopes = {name: cov_x_f / var_x for name, (var_x, cov_x_f, _) in moments.items()}
        return pd.Series(slopes, name="slope")

    @property
    def population_sigma(self) -> float:
        """The residual standard deviation that `formula` would give with infinite data."""
        variance = self.noise**2
        for variable in self.variables.values():
            var_x, cov_x_f, var_f = variable._compute_moments()
            variance += var_f if variable.omitted else var_f - cov_x_f**2 / var_x
        return float(np.sqrt(variance))

    def simulate(self, seed: int = 0, n: int | None = None) -> pd.DataFrame:
        """One sample: every variable, omitted or not, and y."""
        return next(self.samples(1, seed, n))

    def samples(
        self, replications: int, seed: int = 0, n: int | None = None
    ) -> Iterator[pd.DataFrame]:
        """The samples that `study` fits, one at a time. The first is ``simulate(seed)``."""
        for batch in self._draw_batches(replications, seed, n):
            for i in range(len(batch["y"])):
                yield pd.DataFrame({name: values[i] for name, values in batch.items()})

    def study(
        self, replications: int = 1000, seed: int = 0, n: int | None = None, *, tukey: bool = False
    ) -> pd.DataFrame:
        """Fit `formula` to many samples.

        Returns:
            A row a replication and term: replication, term, estimate, std_error, the
            added-square test's statistic and p_value, and the fit's sigma. With `tukey`,
            also tukey_p_value, from the test of the squared fitted values.
        """
        batches = self._draw_batches(replications, seed, n)
        return run_study(batches, self.predictors, replications, tukey)

    def diagram(self, ax: Any = None) -> Figure:
        """The causal diagram, with each edge's form and the omitted variables marked."""
        from .diagram import plot_diagram  # matplotlib is slow to import

        return plot_diagram(self.variables, self.noise, ax)

    def _draw_batches(self, replications: int, seed: int, n: int | None) -> Iterator[Batch]:
        """Yield batches of samples, each variable as a (replications, n) array.

        The noise and each variable have their own random stream, so scenarios that begin with
        the same variables share those draws, and the size of a batch changes nothing.
        """
        n = self.n if n is None else n
        if n < 1 or replications < 1:
            raise InvalidArgumentError(
                f"n and replications must be at least 1; got {n} and {replications}."
            )
        noise_rng, *variable_rngs = np.random.default_rng(seed).spawn(1 + len(self.variables))
        batch_length = max(1, BATCH_ROW_COUNT // n)
        for start in range(0, replications, batch_length):
            shape = (min(batch_length, replications - start), n)
            sample = {}
            y = noise_rng.normal(0, self.noise, shape)
            for (name, variable), rng in zip(self.variables.items(), variable_rngs, strict=True):
                sample[name] = variable.distribution._draw(rng, shape)
                y += variable.effect(sample[name])
            yield {**sample, "y": y}
