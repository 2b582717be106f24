"""What the additive model says about each term: its curve, its band and its slope."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..formula.terms import Term
from ..linalg.arrays import Array, scale_rows
from ..linalg.dependence import Dependence
from ..linalg.inference import compute_contrast_variances, tabulate_band
from ..linalg.penalized import compute_inverse_root
from ..linalg.spline_basis import MAX_LEVERAGE
from ..linalg.splines import discretize
from ..linalg.threads import limit_blas_threads
from ..models.components import build_component_basis
from . import settings
from .additive import AdditiveModel
from .expansions import Interaction


@dataclass(frozen=True, eq=False)
class Component:
    """A term's centred part of the additive model, which is linear in a few parameters.

    Attributes:
        basis: The (m, k) columns at some of the rows: the term's own first, then its expansions'.
        written_count: The number of the term's own columns.
        parameters: The (k,) coefficients.
        contrasts: (k, q), the derivative of those with respect to the additive model's.
    """

    basis: Array
    written_count: int
    parameters: Array
    contrasts: Array

    @property
    def values(self) -> Array:
        return self.basis @ self.parameters


def build_component(model: AdditiveModel, term: Term, rows: Array | slice) -> Component:
    """Evaluate a term's columns at `rows`, centred on their means over all the rows."""
    solution = model.sample.solution
    indices, written = build_component_basis(model.sample.model, term)
    own = [e for e in model.expansions if e.term == term and not isinstance(e, Interaction)]
    columns = [written[rows]]
    contrasts = np.zeros((len(indices), len(model.fit.coefficients)))
    contrasts[:, model.model_columns] = solution.inverse_r[indices]
    for expansion in own:
        table, codes = expansion.block.table, expansion.block.codes
        assert codes is not None
        columns.append((table - np.bincount(codes) @ table / len(codes))[codes[rows]])
        selector = model.column_indices[expansion][:, None] == np.arange(contrasts.shape[1])
        contrasts = np.vstack([contrasts, selector])
    parameters = contrasts @ model.fit.coefficients
    parameters[: len(indices)] += solution.coefficients[indices]
    return Component(np.hstack(columns), len(indices), parameters, contrasts)


def compute_partial_residuals(model: AdditiveModel, term: Term) -> Array:
    """Return a term's (n,) centred component plus the additive model's residuals."""
    indices, written = build_component_basis(model.sample.model, term)
    solution, coefficients = model.sample.solution, model.fit.coefficients
    estimates = solution.coefficients + solution.inverse_r @ coefficients[model.model_columns]
    component = written @ estimates[indices]
    for expansion in filter(None, [model.splines.get(term), model.steps.get(term)]):
        block = expansion.block
        component += block.expand(block.table @ coefficients[model.column_indices[expansion]])
    return component - component.mean() + model.residuals


@dataclass(frozen=True, eq=False)
class Curve:
    """A component at the (m,) rounded values `x`, and the `line`: its best fit as written."""

    x: Array
    component: Component
    line: Array
    effect_size: float  # the SD of the curve about the line, over the rows


def build_curve(model: AdditiveModel, term: Term) -> Curve:
    x = model.sample.predictors[term]
    if spline := model.splines.get(term):
        values, codes = spline.basis.values, spline.basis.codes
    else:
        values, codes = discretize(x, settings.MAX_VALUE_COUNT)
    exact_rows = np.flatnonzero(x == values[codes])
    rows = np.empty(len(values), dtype=int)  # for each value, a row whose x is exactly that
    rows[codes[exact_rows]] = exact_rows
    component = build_component(model, term, rows)

    totals = np.bincount(codes, model.regression.weights)
    root = np.sqrt(totals / totals.sum())
    written = np.column_stack([np.ones(len(values)), component.basis[:, : component.written_count]])
    written /= np.maximum(np.abs(written).max(axis=0), 1e-300)
    line = written @ np.linalg.lstsq(scale_rows(written, root), root * component.values)[0]
    return Curve(values, component, line, float(np.linalg.norm(root * (component.values - line))))


@limit_blas_threads()
def tabulate_curve(model: AdditiveModel, term: Term, dependence: Dependence) -> pd.DataFrame:
    """Return a curve, its line, and its 95% band from the larger of two covariances."""
    model = model.undersmooth(except_term=term)
    curve, fit, working = build_curve(model, term), model.fit, model.working
    basis, contrasts = curve.component.basis, curve.component.contrasts
    meat = fit.variance * model.get_design_effect(term) * working.equations.gram
    covariance = contrasts @ fit.compute_covariance(meat) @ contrasts.T
    variances = compute_contrast_variances(basis, covariance)

    df = np.inf if model.is_variance_known else max(fit.df_residual, 1)
    if dependence or not model.is_variance_known:
        residuals = model.working_residuals
        leverage = min(1 - fit.df_residual / len(residuals), MAX_LEVERAGE)
        influence = working.columns.multiply_matrix(fit.root @ (fit.root.T @ contrasts.T))
        scores = scale_rows(influence, working.weights * residuals / (1 - leverage))
        sandwich = dependence.compute_meat(scores)
        sandwich += contrasts @ fit.compute_covariance(np.zeros_like(meat)) @ contrasts.T
        variances = np.maximum(variances, compute_contrast_variances(basis, sandwich))
        df = min(df, max(dependence.compute_df(len(residuals)), 1))
    return tabulate_band(curve.x, curve.component.values, variances, df).assign(line=curve.line)


@limit_blas_threads()
def tabulate_flexible_slopes(model: AdditiveModel) -> pd.DataFrame:
    """Return each coefficient with the other terms' curves subtracted from the response.

    The regression has the model's own weights, so only the curves can move a coefficient.
    `move_std_error` is the standard error of that move, from the uncertainty of the curves.
    """
    model = model.undersmooth()
    sample, equations, fit = model.sample, model.regression.equations, model.fit
    own, names = model.model_columns, sample.design.column_names
    root = compute_inverse_root(equations.select_columns(own).gram)
    to_coefficients = sample.solution.inverse_r[: len(names)] @ root @ root.T
    shifts = to_coefficients @ equations.gram[own]  # of each coefficient, per unit of each column

    is_control = np.zeros(shifts.shape, dtype=bool)
    for expansion in [*model.splines.values(), *model.steps.values()]:
        others = np.setdiff1d(np.arange(len(names)), expansion.term.columns)
        is_control[np.ix_(others, model.column_indices[expansion])] = True
    shifts *= is_control

    slopes = sample.solution.coefficients[: len(names)] + to_coefficients @ equations.moments[own]
    variance = fit.variance * max(model.design_effects.values(), default=1)
    columns = {
        "flexible": slopes - shifts @ fit.coefficients,
        "move_std_error": np.sqrt(variance) * np.linalg.norm(shifts @ fit.root, axis=1),
    }
    return pd.DataFrame(columns, index=names).drop("Intercept", errors="ignore")
