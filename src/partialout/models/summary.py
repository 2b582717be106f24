"""The text that a fitted model displays."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..formatting import format_names, format_significant_digits
from ..formula.design import Design
from ..linalg.factors import count_levels

if TYPE_CHECKING:
    from .fit import Fit


def format_summary(model: Fit) -> str:
    table = model.table().to_string(float_format=format_significant_digits)
    lines = [format_title(model), format_sample(model), *format_notes(model._design), "", table]
    return "\n".join(lines)


def format_title(model: Fit) -> str:
    design = model._design
    default_method = "Least squares" if design.weights is None else "Weighted least squares"
    method = model._method or default_method
    return f"{method} for {design.formula.response_label}, with {describe_errors(model)}"


def describe_errors(model: Fit) -> str:
    """Name the default standard errors, with their cluster variables or their lags."""
    dependence, columns = model._design.dependence, model._design.dependence_columns
    if model.cov == "cluster":
        counts = [f"{count_levels(codes):,} clusters" for codes in dependence.cluster_codes]
        if not columns.clusters:
            return f"clustered errors ({' and '.join(counts)})"
        ways = [f"{name} ({count})" for name, count in zip(columns.clusters, counts, strict=True)]
        return f"errors clustered by {' and '.join(ways)}"
    if dependence.lag_count:
        lags = "1 lag" if dependence.lag_count == 1 else f"{dependence.lag_count} lags"
        return f"{model.cov} errors ({lags}{f' of {columns.time}' if columns.time else ''})"
    return f"{model.cov} errors"


def format_sample(model: Fit) -> str:
    text = f"{model.n:,} rows"
    if note := model._design.dropped_rows_note:
        text += f" ({note})"
    if not model._is_glm:
        text += f"; R² {model.r_squared:.3f}; residual SD {format_significant_digits(model.sigma)}"
    return text


def format_notes(design: Design) -> Iterator[str]:
    for product, codes in zip(design.formula.absorbed, design.absorbed_codes, strict=True):
        name = "^".join(expression.code for expression in product)
        yield f"Fixed effects of {name}: {count_levels(codes):,} levels"
    if names := design.inestimable_columns:
        yield f"Left out, as the data cannot estimate them: {format_names(names)}"
