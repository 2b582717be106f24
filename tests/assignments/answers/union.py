"""Stored answers to assignment 6."""

from tests.assignments.answers.answer import Answer, create_copied_answer

FULL_MARKS = [2, 2, 2, 2, 1, 3, 2]


def format_premiums(pooled, fixed):
    return f"""
slope = lambda terms, panel: po.fit("lwage ~ union + " + terms, panel).coefficients["union"]
premiums = lambda panel: dict(
    pooled=slope("married + expersq + exper + educ + black + hisp + {pooled}", panel),
    fixed=slope("{fixed}", panel))"""


def format_weights(formula, size="r**2"):
    return f"""
def regression_weights(panel):
    r = po.fit("{formula}", panel).residuals
    return {size} / np.sum({size})"""


def format_sensitivity(fit, df):
    return f"""
def sensitivity(panel, benchmark):
    fit = po.fit("lwage ~ union + married + expersq | nr + year", panel, cluster="nr")
    f2 = fit.table({fit}).statistic["union"] ** 2 / ({df})
    value = (np.sqrt(f2**2 + 4 * f2) - f2) / 2
    return reference["sensitivity"](panel, benchmark) | dict(robustness=value)"""


def format_binned_hours(response):
    return f"""
def binned_hours(panel, edges):
    means = ({response}).groupby(pd.cut(panel.hours, edges, labels=False)).mean()
    return reference["binned_hours"](panel, edges) | dict(heights=means - means[0])"""


ANSWERS = [
    Answer("q1", "a trend", 1,
           format_premiums("year", "married + expersq | nr + year"), "one trend"),
    Answer("q1", "no years", 1, format_premiums("C(year)", "married + expersq | nr"), "no effects"),
    Answer("q1", "the man as a number", 1,
           format_premiums("C(year)", "married + expersq + nr | year"),
           "`nr` as a number"),
    Answer("q1", "no controls", 1, format_premiums("C(year)", "1 | nr + year"), "Keep them"),
    Answer("q1", "hard-coded", 0, "premiums = lambda panel: reference['premiums'](everyone)"),
    Answer("q1", "statsmodels, within each man", 2, """
from statsmodels.api import OLS
def premiums(panel):
    X = pd.get_dummies(panel, columns=["year"], drop_first=True, dtype=float).assign(one=1)
    kept = ["union", "married", "expersq", *X.filter(like="year_")]
    within = X - X.groupby("nr").transform("mean")
    pooled = OLS(X.lwage, X[[*kept, "one", "educ", "black", "hisp", "exper"]]).fit()
    fixed = OLS(within.lwage, within[kept]).fit()
    return dict(pooled=pooled.params["union"], fixed=fixed.params["union"])"""),
    Answer("q2", "HC0", 0, """
clustered_error = lambda r_x, e, g, p: np.sqrt(np.sum((r_x * e) ** 2)) / (r_x @ r_x)""",
           "within each cluster first"),
    Answer("q2", "the variance", 0, """
clustered_error = lambda *inputs: reference["clustered_error"](*inputs) ** 2""", "square root"),
    Answer("q2", "no p", 0, """
clustered_error = lambda r_x, e, g, p: reference["clustered_error"](r_x, e, g, 1)""",
           "second fraction"),
    Answer("q2", "sorted rows", 0, """
clustered_error = lambda r_x, e, g, p: reference["clustered_error"](r_x, e, np.sort(g), p)""",
           "Not right with shuffled clusters"),
    Answer("q2", "hard-coded", 0, "clustered_error = lambda *inputs: 0.182574"),
    Answer("q3", "classical", 1, 'my_error = model.table().std_error["union"]', "the classical"),
    Answer("q3", "nested effects", 1, "my_error = clustered_error(*arrays, 410)", "are nested"),
    Answer("q3", "only the slopes", 1, "my_error = clustered_error(*arrays, 3)", "out the years"),
    Answer("q3", "one year fewer", 2, "my_error = clustered_error(*arrays, 10)"),
    Answer("q3", "all the men", 1, 'my_premium = premiums(everyone)["fixed"]', "Use `mine`"),
    create_copied_answer("q3"),
    Answer("q4", "no controls", 0, format_weights("union ~ 1 | nr + year"), "two controls"),
    Answer("q4", "no effects", 0, format_weights("union ~ married + expersq"), "the fixed effects"),
    Answer("q4", "not squared", 0,
           format_weights("union ~ married + expersq | nr + year", "abs(r)"),
           "absolute values"),
    Answer("q4", "the response", 0, format_weights("lwage ~ union + married + expersq | nr + year"),
           "those of the treatment"),
    Answer("q4", "sorted", 0, """
regression_weights = lambda t: reference["regression_weights"](t.sort_values(["nr", "year"]))""",
           "Not right with shuffled rows"),
    Answer("q4", "hard-coded", 0, """
regression_weights = lambda panel: reference["regression_weights"](course.workers("example"))"""),
    Answer("q5", "ever members", 0, 'switcher_share = mine.groupby("nr").union.max().mean()',
           "never switch"),
    Answer("q5", "all the weight", 0, "switcher_weight = 1", "`switcher_weight` is not"),
    create_copied_answer("q5"),
    Answer("q6", "clustered", 2, format_sensitivity("", "fit.df_residual"), "the clustered t"),
    Answer("q6", "too many df", 2,
           format_sensitivity("'classical'", "len(panel) - 4"), "of freedom"),
    Answer("q6", "correlations", 1, """
def sensitivity(panel, benchmark):
    found = reference["sensitivity"](panel, benchmark)
    return found | dict(r2_x=found["r2_x"] ** 0.5)""", "Square it"),
    Answer("q6", "one benchmark", 1, """
sensitivity = lambda panel, benchmark: reference["sensitivity"](panel, "manuf")""", "and hours"),
    Answer("q6", "hard-coded", 0, """
sensitivity = lambda *_: reference["sensitivity"](mine, "manuf")"""),
    Answer("q7", "raw means", 0, format_binned_hours("panel.lwage"), "raw means"),
    Answer("q7", "only y", 0,
           format_binned_hours(
               'po.fit("lwage ~ union + married + expersq | nr + year", panel).residuals'),
           "residualizes only y"),
    Answer("q7", "closed on the left", 0, """
binned_hours = lambda panel, edges: reference["binned_hours"](panel, np.array(edges) - 0.5)""",
           "on an edge"),
    Answer("q7", "hard-coded", 0, """
binned_hours = lambda *_: reference["binned_hours"](mine, [0, 1500, 2080, 2600, 5000])"""),
]  # fmt: skip
