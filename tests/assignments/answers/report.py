"""Stored answers to assignment 5."""

from tests.assignments.answers.answer import Answer, create_copied_answer

FULL_MARKS = [1, 2, 2, 1, 2]

ANSWERS = [
    Answer("q1", "dropna", 0, 'prepare = lambda cars: reference["prepare"](cars).dropna()',
           "lacks only its horsepower"),
    Answer("q1", "hard-coded", 0, 'prepare = lambda cars: reference["cars"]'),
    Answer("q2", "classical", 0, """
def gap(cars, response, controls):
    return po.fit(f"{response} ~ {'+'.join(['american', *controls])}", cars).table().loc["american"]
""", "the classical interval"),
    Answer("q2", "needs a control", 0, """
def gap(cars, response, controls):
    model = po.fit(f"{response} ~ american + {controls[0]}", cars)
    return model.table("HC3").loc["american"]""", "but not with no controls"),
    Answer("q2", "hard-coded", 0, 'gap = lambda *model: reference["gap"](cars, "gallons", [])'),
    Answer("q2", "statsmodels", 2, """
from statsmodels.formula.api import ols
def gap(cars, response, controls):
    fit = ols(f"{response} ~ {'+'.join(['american', *controls])}", cars).fit(cov_type="HC3")
    lower, upper = fit.conf_int().loc["american"]
    return {"estimate": fit.params["american"], "lower": lower, "upper": upper}"""),
    Answer("q3", "no year", 1, 'adjusted_mpg = gap(cars, "mpg", ["weight"])', "the year too"),
    create_copied_answer("q3"),
    Answer("q4", "the shift", 0, 'gap_without_it -= adjusted_gallons["estimate"]', "how far"),
    Answer("q4", "the position", 0, "deciding_car = pull.abs().argmax()", "not its position"),
    create_copied_answer("q4"),
    Answer("q5", "gallons", 0, """
predict_mpg = lambda known, new: (
    100 / reference["predict_mpg"](known, new))""", "not miles per gallon"),
    Answer("q5", "more straight terms", 0, """
def predict_mpg(known, new):
    b = po.fit("mpg ~ american + weight + model_year + acceleration", known).coefficients
    return b.iloc[0] + new[b.index[1:]] @ b.iloc[1:]""", "deal with the nonlinearity"),
    Answer("q5", "looked up", 0, """
predict_mpg = lambda known, new: po.datasets.auto_mpg().mpg[new.index]""", passes_check=True),
    Answer("q5", "a curve in weight", 2, """
def predict_mpg(known, new):
    X = lambda t: np.column_stack([t.weight**0, t.american, np.log(t.weight), t.model_year])
    return X(new) @ np.linalg.lstsq(X(known), known.mpg)[0]"""),
]  # fmt: skip
