"""The mystery's cases. Students get the numbers, and only the autograder gets the forms.

A case is kept only if its forms are identifiable. A student's copy differs from it in order and in
units, which changes no test and no comparison of forms, so every identifier can be solved.
This file is not part of the package, and so is not in a student's folder.
"""

import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from partialout.course.data import CASES, PREDICTORS
from partialout.course.identifiers import HashGenerator

from .screening import Array, select_forms

KEY = "key.npz"
ASSIGNED_CASE_COUNT, UNSEEN_CASE_COUNT, ROW_COUNT = (
    40,
    4,
    400,
)  # unseen cases test a student's function on fresh data
CURVED_FORMS = ["log", "reciprocal", "quadratic"]
LEADING_FORMS = ["log", "quadratic"]  # a spline underfits a reciprocal, biasing its follower
FORM_COLUMNS = {
    "straight": lambda x: [x],
    "log": lambda x: [np.log(x)],
    "reciprocal": lambda x: [1 / x],
    "quadratic": lambda x: [x, x**2],
    "quartic": lambda x: [x, x**2, x**3, x**4],  # approximates a smoother
}
Case = tuple[Array, list[str]]


def write_cases(secret: str, output_directory: Path) -> str:
    """Write the students' file and the key. Return a short hash of the cases."""
    tables, forms = zip(*generate_cases(secret), strict=True)
    cases = np.array(tables).astype("<i2")
    np.savez_compressed(output_directory / CASES, cases=cases[:ASSIGNED_CASE_COUNT])
    np.savez(
        output_directory / KEY,
        forms=forms[:ASSIGNED_CASE_COUNT],
        unseen=cases[ASSIGNED_CASE_COUNT:] / 100,
        unseen_forms=forms[ASSIGNED_CASE_COUNT:],
    )
    return hashlib.sha256(cases.tobytes()).hexdigest()[:6]


def generate_cases(secret: str) -> list[Case]:
    generator = HashGenerator("cases", secret.encode().hex() or "public")
    return list(islice(iterate_screened_cases(generator), ASSIGNED_CASE_COUNT + UNSEEN_CASE_COUNT))


def iterate_screened_cases(generator: HashGenerator) -> Iterator[Case]:
    """Choose the forms first and then redraw the data, so that screening favours no form."""
    while True:
        curved = [LEADING_FORMS[generator.draw_integer(0, len(LEADING_FORMS))]]
        curved += [
            CURVED_FORMS[generator.draw_integer(0, len(CURVED_FORMS))]
            for _ in range(generator.draw_integer(1, 3))
        ]
        forms = curved + ["straight"] * (len(PREDICTORS) - len(curved))
        while not is_identifiable(table := draw_table(forms, generator), forms):
            pass
        order = generator.draw_permutation(len(forms))  # otherwise the index reveals the form
        yield table[:, [*order, -1]], [forms[j] for j in order]


def draw_table(forms: list[str], generator: HashGenerator) -> Array:
    """Return the predictors and y in integer hundredths. The last tracks the first's curve."""
    X = [np.round(generator.draw_uniform(1, 16, ROW_COUNT), 2) for _ in forms]
    effects = [draw_curve(form, x, generator) for form, x in zip(forms, X, strict=True)]
    follower = effects[0] + generator.draw_uniform(-1, 1, ROW_COUNT)
    X[-1] = np.round(1 + 15 * (follower - follower.min()) / np.ptp(follower), 2)
    effects[-1] = draw_curve("straight", X[-1], generator)
    y = generator.draw_normal(1, ROW_COUNT)
    for effect in effects:
        y += generator.draw_number(1.4, 2.4) * (-1) ** generator.draw_integer(0, 2) * effect
    return np.round(100 * np.column_stack([*X, y]))


def draw_curve(form: str, x: Array, generator: HashGenerator) -> Array:
    """Return the form evaluated at `x`, scaled to mean 0 and standard deviation 1."""
    shape = (
        (x - generator.draw_number(4, 13)) ** 2 if form == "quadratic" else FORM_COLUMNS[form](x)[0]
    )
    return (shape - shape.mean()) / shape.std()


def compute_deviance(table: Array, forms: list[str]) -> float:
    """Return n log(RSS): the AIC without its penalty, up to a constant."""
    *X, y = table.T / 1000
    columns = [c for form, x in zip(forms, X, strict=True) for c in FORM_COLUMNS[form](x)]
    design = np.column_stack([np.ones(len(y)), *columns])
    return len(y) * np.log(np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2))


def is_identifiable(table: Array, forms: list[str]) -> bool:
    """Return whether the follower appears curved in the linear fit and `forms` is recovered."""
    lines = ["straight"] * len(forms)
    if compute_deviance(table, lines) - compute_deviance(table, [*lines[:-1], "quadratic"]) < 9:
        return False
    true_deviance = compute_deviance(table, forms)
    for j, form in enumerate(forms):
        # The minimum deviance of each alternative, relative to the true model. An alternative
        # that nests the true form always fits better, so its margin is negative.
        margins = dict.fromkeys(["straight", *CURVED_FORMS], 12.0) | {"quartic": -np.inf}
        if form == "straight":
            margins |= {"quadratic": -1, "quartic": -4}
        for alternative, margin in margins.items():
            swapped = [*forms[:j], alternative, *forms[j + 1 :]]
            if alternative != form and compute_deviance(table, swapped) - true_deviance < margin:
                return False
    return select_forms(table / 100) == forms
