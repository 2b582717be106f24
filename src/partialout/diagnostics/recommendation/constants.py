"""The recommendations' own tuning constants, each with its source or reason."""

# A constant that is searched for, such as a kink's location, costs this many coefficients. MARS
# charges 2 to 4 for a knot (Friedman 1991).
SEARCH_DF = 4

# A line, a log, a quadratic and a spline in x are the usual forms. Any other costs this many more
# coefficients, so that a near tie goes to the form that readers know.
UNFAMILIAR_DF = 0.5

# Harrell (2015, section 2.4.6) finds the first two enough for most data. The others are offered
# only to a term whose test found curvature.
SPLINE_DFS = (3, 4, 6, 8, 12, 20)

# A log that removes this much skewness needs no evidence once the response changes. Bulmer (1979)
# calls a distribution with more "highly skewed".
MIN_SKEWNESS = 1.0

# A form is listed if its AIC is within this of the chosen form's: a likelihood ratio of 20
# (Richards 2008).
MAX_AIC_DIFFERENCE = 6.0

# The most levels of a variable that is treated as discrete: the hours of a day.
MAX_DISCRETE_VALUE_COUNT = 24

# Interactions that are fitted exactly in one pass, and added in one round.
MAX_NEW_PRODUCT_COUNT = 3

# The score test of a product ignores what the model already explains of it, and so understates
# its gain. A product is fitted exactly if its score reaches this fraction of its cost.
MIN_SCORE_FRACTION = 0.1

# Predictors are rounded to this many values, so that a table of two fits in the CPU cache.
BIN_COUNT = 128
