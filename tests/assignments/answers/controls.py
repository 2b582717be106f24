"""Stored answers to assignment 2."""

from tests.assignments.answers.answer import Answer, create_copied_answer

FULL_MARKS = [3, 1, 2, 2, 3, 2, 3]

ANSWERS = [
    Answer("q1", "only y is fine", 2, """
predict_confounder = lambda a, b, c: reference["predict_confounder"](a, b, c) | {"only y": b}""",
           "Residualizing only y does not"),
    Answer("q1", "slope of x on z", 2, """
predict_confounder = lambda a, b, c: (
    reference["predict_confounder"](a, b, c) | {"raw": b + a * c})""",
           "needs the slope of z on x"),
    Answer("q1", "twice a for its square", 2, """
def predict_confounder(a, b, c):
    return reference["predict_confounder"](a, b, c) | {"only y": b / (1 + a * 2)}""",
           "Not right with"),
    Answer("q1", "hard-coded", 0, """
predict_confounder = lambda a, b, c: reference["predict_confounder"](2, 1.5, 3)"""),
    Answer("q2", "one path", 0, """
predict_mediator = lambda a, b, c: {"raw": b, "adjusted": b}""", "counts both paths"),
    Answer("q2", "hard-coded", 0, """
predict_mediator = lambda a, b, c: {"raw": 7.5, "adjusted": 1.5}"""),
    Answer("q3", "harmless", 0, """
predict_collider = lambda a, b, c: {"raw": b, "adjusted": b}""", "news of y's own noise"),
    Answer("q3", "hard-coded", 0, """
predict_collider = lambda a, b, c: {"raw": 1.5, "adjusted": -0.45}"""),
    Answer("q3", "unsimplified, as a Series", 2, """
def predict_collider(a, b, c):
    x, y, z = np.array([[1, 0, 0], [b, 1, 0], [a + b * c, c, 1]])
    slope = (x @ y - (x @ z) * (y @ z) / (z @ z)) / (x @ x - (x @ z) ** 2 / (z @ z))
    return pd.Series({"raw": b, "adjusted": slope})"""),
    Answer("q4", "no change", 1, """
predict_instrument = lambda a, b, c: dict.fromkeys(["raw", "adjusted"], b + c / (a * a + 2))""",
           "yet adjusting for it changes"),
    Answer("q4", "hard-coded", 0, 'predict_instrument = lambda a, b, c: {"raw": 2, "adjusted": 3}'),
    Answer("q5", "u drawn twice", 2, """
def draw(world, a, b, c, n, rng):
    data = reference["draw"](world, a, b, c, n, rng)
    if world == "instrument":
        data["y"] = b * data.x + c * rng.normal(size=n) + rng.normal(size=n)
    return data""", "u is drawn once"),
    Answer("q5", "hard-coded", 0, """
draw = lambda world, a, b, c, n, rng: reference["draw"](world, 1, 1, 1, n, rng)"""),
    Answer("q5", "strengths swapped", 0, """
draw = lambda world, a, b, c, n, rng: (
    reference["draw"](world, b, a, c, n, rng))""", "should be near"),
    Answer("q5", "another generator", 3, """
draw = lambda world, a, b, c, n, rng: reference["draw"](world, a, b, c, n, rng.spawn(1)[0])"""),
    Answer("q6", "names swapped", 0, """
def four_slopes(data):
    slopes = reference["four_slopes"](data)
    return slopes | {"only x": slopes["only y"], "only y": slopes["only x"]}""",
           "say what is residualized"),
    Answer("q6", "hard-coded", 0, """
example = course.flats("example").rename(columns={"rent": "y", "area": "x", "distance": "z"})
four_slopes = lambda data: reference["four_slopes"](example)"""),
    Answer("q7", "the collider", 2, """
everything = po.fit("exam ~ hours + earlier + practice + reference", pupils)
direct_effect = everything.coefficients["hours"]""", "both tutoring and the exam mark cause"),
    Answer("q7", "the mediator", 1, "total_effect = direct_effect", "Holding a mediator fixed"),
    Answer("q7", "any numbers", 0, "total_effect, direct_effect = 2, 1", "any set of controls"),
    create_copied_answer("q7"),
]  # fmt: skip
