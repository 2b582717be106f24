"""Stored answers to assignment 4."""

from tests.assignments.answers.answer import Answer, create_copied_answer

FULL_MARKS = [3, 2, 3, 2, 3, 3]

ANSWERS = [
    Answer("q1", "the curvature as noise", 1, 'noise_without_z = po.fit("y ~ x", pilot).sigma',
           "the curvature itself is counted as noise"),
    create_copied_answer("q1"),
    Answer("q2", "variance", 0, """
draw = lambda n, c, sd, rng: reference["draw"](n, c, sd**0.5, rng)""",
           "not a variance"),
    Answer("q2", "seeded inside", 0, """
draw = lambda n, c, sd, rng: reference["draw"](n, c, sd, np.random.default_rng(1))""",
           "Two calls gave the same sample"),
    Answer("q2", "hard-coded", 0, 'draw = lambda n, c, sd, rng: reference["draw"](n, 2, 4, rng)'),
    Answer("q2", "no straight part", 0, """
def draw(n, curvature, noise, rng):
    x, y = reference["draw"](n, curvature, noise, rng)
    return x, y - x""", "does not average"),
    Answer("q2", "errors first", 2, """
def draw(n, curvature, noise, rng):
    errors, x = noise * rng.standard_normal(n), 2 * rng.random(n) - 1
    return x, x + curvature * x * x + errors"""),
    Answer("q3", "one tail", 0, 'bend_p_value = lambda x, y: reference["bend_p_value"](x, y) / 2',
           "This is one tail"),
    Answer("q3", "no x", 0, "bend_p_value = lambda x, y: stats.linregress(x**2, y).pvalue",
           "You left x out"),
    Answer("q3", "hard-coded", 0, """
example = np.arange(8.0), np.array([0.0, 3, 2, 6, 5, 7, 5, 6])
bend_p_value = lambda x, y: reference["bend_p_value"](*example)"""),
    Answer("q3", "an F test", 3, """
def bend_p_value(x, y):
    line, curve = (np.polyfit(x, y, degree, full=True)[1][0] for degree in (1, 2))
    return stats.f.sf((line - curve) / curve * (len(x) - 3), 1, len(x) - 3)"""),
    Answer("q4", "not divided", 0, """
summarize = lambda p: {"share": np.mean(p < 0.05), "error": np.std(p < 0.05)}""",
           "one replication's verdict"),
    Answer("q4", "hard-coded", 0, 'summarize = lambda p: {"share": 0.2, "error": 0.008}'),
    Answer("q4", "divides by m - 1", 2, """
summarize = lambda p: {"share": np.mean(p < 0.05), "error": stats.sem(p < 0.05)}"""),
    Answer("q5", "one sample", 0, """
power = lambda n, c, sd, m, rng: summarize(np.full(m, bend_p_value(*draw(n, c, sd, rng))))""",
           "draw a new sample"),
    Answer("q5", "hard-coded", 0, 'power = lambda *design: {"share": 0.05, "error": 0.0077}'),
    Answer("q5", "a generator for each study", 3, """
def power(n, c, sd, m, rng):
    return summarize(np.array([bend_p_value(*draw(n, c, sd, own)) for own in rng.spawn(m)]))"""),
    Answer("q6", "square not centred", 0, """
rows_needed = lambda c, sd: 5 * (2.8 * sd / c) ** 2
rows_with_z, rows_without_z = (rows_needed(curvature, s) for s in (noise_with_z, noise_without_z))
""", "Residualizing on the intercept"),
    Answer("q6", "hard-coded", 1, "rows_needed = lambda c, sd: 198.45"),
    # The function still earns its own marks, and it is question 1 that checks the data.
    create_copied_answer("q6")._replace(marks=2, passes_check=True),
]  # fmt: skip
