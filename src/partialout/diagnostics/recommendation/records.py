"""What `recommend_model` returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FormChoice:
    """A predictor's form: its name, such as "quadratic", and its code, such as "x + I(x**2)"."""

    name: str
    code: str


@dataclass(frozen=True)
class ProductSummary:
    """A product to add.

    Attributes:
        code: The term as it is written in the formula.
        p_value: Of its robust Wald test, with no allowance for the search.
        size: The SD of what it adds to the fitted values.
    """

    code: str
    p_value: float
    size: float


@dataclass(frozen=True)
class Recommendation:
    """The next model to fit.

    Attributes:
        formula: The whole formula, or None if nothing is worth changing.
        response: The code of the transformed response, if `formula` changes it.
        changes: By term name, the form that `formula` gives each term that it changes.
        forms: By term name, the forms that fit each curved term on the present scale of the
            response, best first.
        interactions: The products that `formula` adds.
    """

    formula: str | None = None
    response: str | None = None
    changes: dict[str, FormChoice] = field(default_factory=dict)
    forms: dict[str, tuple[FormChoice, ...]] = field(default_factory=dict)
    interactions: tuple[ProductSummary, ...] = ()
