"""The cost of each of a predictor's options, in units of deviance. The present term is first."""

import numpy as np

from ...linalg.arrays import Array
from ..settings import AIC_PENALTY
from .constants import SEARCH_DF
from .gram import Candidates
from .regression import LinearizedModel
from .selection import PRESENT


def compute_curved_costs(
    candidates: Candidates, design_effects: Array, regression: LinearizedModel
) -> Array:
    """Return BIC's costs, plus AIC's cost of one coefficient so that a tie changes nothing."""
    added_dfs = count_added_dfs(candidates)
    costs = added_dfs * regression.compute_penalty(np.where(added_dfs > 0, design_effects, 1))
    costs[PRESENT + 1 :] += AIC_PENALTY * design_effects[PRESENT + 1 :]
    return costs


def compute_discounted_costs(
    candidates: Candidates, design_effects: Array, regression: LinearizedModel
) -> Array:
    """Return `compute_curved_costs`, but with AIC's cost for the first added coefficient."""
    aic_penalties = np.maximum(AIC_PENALTY * design_effects, regression.min_gain)
    discounts = regression.compute_penalty(design_effects) - aic_penalties
    costs = compute_curved_costs(candidates, design_effects, regression)
    return costs - discounts * np.clip(count_added_dfs(candidates), 0, 1)


def compute_untested_costs(
    candidates: Candidates, design_effects: Array, regression: LinearizedModel
) -> Array:
    """Return BIC's costs, with one more coefficient for leaving the default.

    The default is the present term, or the log of a skewed amount: a line in that would rest on
    its few largest values.
    """
    added_dfs = count_added_dfs(candidates)
    is_default = np.array([False, *(form.is_default for form in candidates.forms)])
    is_default[PRESENT] = not is_default.any()
    added_dfs += ~is_default
    return added_dfs * regression.compute_penalty(np.where(added_dfs > 0, design_effects, 1))


def share_design_effects(candidates: Candidates, design_effects: Array) -> Array:
    """Give the term's largest design effect to the options whose own cannot be trusted.

    The present term's is never measured. A searched constant settles where the errors happen to
    agree, which hides their dependence.
    """
    is_untrusted = [True, *(form.extra_df >= SEARCH_DF for form in candidates.forms)]
    return np.where(is_untrusted, design_effects.max(), design_effects)


def count_added_dfs(candidates: Candidates) -> Array:
    """Return each option's coefficients, with any extra cost, beyond those of the present term."""
    dfs = np.add(candidates.widths, [form.extra_df for form in candidates.forms], dtype=float)
    return np.r_[0, dfs - len(candidates.predictor.term.columns)]
