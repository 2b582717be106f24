"""Stored answers to assignment 3."""

from tests.assignments.answers.answer import Answer, create_copied_answer

FULL_MARKS = [2, 3, 4, 4, 3]

ANSWERS = [
    Answer("q1", "plain residuals", 0, """
partial_residual = lambda data, term: po.fit("y ~ x1 + x2 + x3 + x4 + x5", data).residuals""",
           "the ordinary residuals"),
    Answer("q1", "refitted without it", 0, """
def partial_residual(data, term):
    return po.fit("y ~ " + " + ".join(set(predictors) - {term}), data).residuals""",
           "added-variable plot"),
    Answer("q1", "hard-coded", 0, """
partial_residual = lambda data, term: reference["partial_residual"](course.practice(), "x1")"""),
    Answer("q1", "y less the others", 2, """
def partial_residual(data, term):
    others = po.fit("y ~ x1 + x2 + x3 + x4 + x5", data).coefficients.drop(["Intercept", term])
    return data.y - data[others.index] @ others"""),
    Answer("q2", "a free square", 0, """
aic = lambda data, forms: (
    reference["aic"](data, forms) - 2 * [*forms.values()].count("quadratic"))""",
           "went free"),
    Answer("q2", "hard-coded", 0, """
aic = lambda _, forms: reference["aic"](course.practice(), forms)"""),
    Answer("q2", "statsmodels", 3, """
from statsmodels.formula.api import ols
def aic(data, forms):
    terms = {"straight": "x", "log": "np.log(x)", "reciprocal": "I(1/x)", "quadratic": "x+I(x**2)"}
    return ols("y~" + "+".join(terms[f].replace("x", x) for x, f in forms.items()), data).fit().aic
"""),
    Answer("q3", "one at a time", 0, """
def choose_forms(data):
    lines = dict.fromkeys(predictors, "straight")
    return {x: min(shapes_on_offer, key=lambda f: aic(data, lines | {x: f})) for x in predictors}
shapes_on_offer = ["straight", "log", "reciprocal", "quadratic"]""", "follows x1's curve"),
    Answer("q3", "a square for every curve", 2, """
def choose_forms(data):
    found = reference["choose_forms"](data)
    return {x: form if form == "straight" else "quadratic" for x, form in found.items()}""",
           "x1 is 'log', and you found 'quadratic'"),
    Answer("q3", "AIC of the additive partial residuals", 0, """
def choose_forms(data):
    panels = po.partial_residuals(po.fit("y ~ x1 + x2 + x3 + x4 + x5", data), "additive")
    forms = ["straight", "log", "reciprocal", "quadratic"]
    return {x: min(forms, key=lambda f: aic(data.assign(y=panels[x]), {x: f})) for x in predictors}
""", "in the whole model for y"),
    Answer("q3", "hard-coded", 0, 'choose_forms = lambda data: reference["forms"]'),
    Answer("q3", "every theory", 4, """
from itertools import product
def choose_forms(data):
    theories = product(["straight", "log", "reciprocal", "quadratic"], repeat=5)
    return min((dict(zip(predictors, t)) for t in theories), key=lambda f: aic(data, f))"""),
    Answer("q3", "diagnose", 4, """
def choose_forms(data):
    suggested = po.diagnose(po.fit("y ~ x1 + x2 + x3 + x4 + x5", data)).table.forms
    allowed = ["log", "reciprocal", "quadratic"]
    return {x: next((f for f in suggested[x] if f in allowed), "straight") for x in predictors}"""),
    Answer("q4", "right suspects, wrong forms", 2, """
swap = {"straight": "straight", "log": "reciprocal", "reciprocal": "quadratic", "quadratic": "log"}
forms = {x: swap[form] for x, form in forms.items()}"""),
    Answer("q4", "everything curved", 0, 'forms = dict.fromkeys(predictors, "quadratic")',
           "Two or three predictors are curved"),
    Answer("q4", "one square too many", 0, """
forms = forms | {next(x for x in predictors if forms[x] == "straight"): "quadratic"}""",
           "in the whole model for y"),
    create_copied_answer("q4"),
    Answer("q5", "not repaired", 0, """
slopes = po.fit("y ~ x1 + x2 + x3 + x4 + x5", data).coefficients
changes = (slopes * (data.quantile(0.75) - data.quantile(0.25))).to_dict()""",
           "five straight lines"),
    Answer("q5", "any numbers", 0, "changes = dict.fromkeys(predictors, 1)", "is not the rise"),
    Answer("q5", "follows from wrong forms", 3, """
forms, logs = dict.fromkeys(predictors, "log"), data.assign(**np.log(data[predictors]))
slopes = po.fit("y ~ x1 + x2 + x3 + x4 + x5", logs).coefficients
changes = slopes * np.log(data[predictors].quantile(0.75) / data[predictors].quantile(0.25))"""),
    create_copied_answer("q5"),
]  # fmt: skip
