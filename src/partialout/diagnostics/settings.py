"""The tuning constants of `diagnose`, each with its source or reason.

docs/accuracy.md gives the error rates that they yield together.
"""

# Verdicts
SIGNIFICANCE_LEVEL = 0.05
STRICT_LEVEL = 0.001  # for a second look at the same data, and for changing the weights
AIC_PENALTY = 2.0  # for each coefficient
MIN_EFFECT_SIZE = 0.05  # in residual SDs; a smaller curve holds under 0.25% of their variance
MAX_GLM_RESIDUAL_SD = 2.0  # that of a logit at even odds; rare events must not make curves slight

# Screening
MIN_ROW_COUNT = 20  # with fewer rows, outliers and serial correlation cannot be told from chance
MAX_OUTLIER_FRACTION = 0.01  # at each end of a variable; more rows than this are a subpopulation
OUTLIER_GAP_RATIO = 2  # gap over the range of the rest; rare even in a lognormal tail
CERTAIN_VARIANCE_RATIO = 1e-3  # an outcome with this fraction of the mean variance has no shape

# The additive model
MAX_VALUE_COUNT = 256  # predictors are rounded to this many values, as in mgcv's bam(discrete=TRUE)
MAX_KNOT_COUNT = 24  # twice the columns of the roughest test, and one for each hour of a day
MAX_TOTAL_KNOT_COUNT = 1000  # REML's cost is cubic in this; 100 terms get 10 each, as in mgcv
STIFF_COLUMN_COUNT = 3  # a spline that removes most smooth curves and little of the noise
MIN_WEIGHT_RATIO = 1 / 30  # of IRLS weights to the model's own, so separated rows keep evidence

# Steps and interactions
MIN_STEP_SIDE_ROW_COUNT = 5  # a step with fewer rows on one side would only fit outliers
MAX_INTERACTION_COUNT = 5  # each one adds columns to every test
MAX_SQUARED_CORRELATION = 0.9  # a VIF of 10, past which a product is just a square
MIN_PRODUCT_RATIO = 0.25  # of its gain to a square's; a curve gives this much at correlation 0.38
MAX_LEVEL_COUNT = 20  # a factor with more levels is a set of clusters, and is not an interaction
ROUGH_EXPONENT = 0.25  # of the roughness, for waves and bumps: a Brownian prior is 0.5, ridge is 0
UNDERSMOOTHING = 2  # the factor on the edf of a curve that is only a control (Rice 1986)

# The working covariance
VARIANCE_FLOOR = 0.1  # the fraction of the mean that is added to e² (Romano and Wolf 2017)
MIN_SERIAL_INFLATION = 1.1  # a smaller variance ratio moves a 5% test to under 6.2%
MIN_SORTED_FRACTION = 0.98  # of a response's moves in one direction; groups restart the order
DEVIANCE_MARGIN = 2.7  # a one-sided 95% profile-likelihood bound
JOINT_DEVIANCE_MARGIN = 5.1  # the same when a spline also vanishes (Stram and Lee 1994)

# The test
TEST_WEIGHTS = {1: 0.5, 3: 0.3, 12: 0.15}  # by column count: most curves are smooth
NO_EVIDENCE_LEVEL = 0.1  # from this classical p-value up, a larger one would change no verdict
MIN_P_VALUE = 1e-50  # a smaller one is reported as this, so overwhelming evidence needs one test
STEP_WEIGHT = 1 - sum(TEST_WEIGHTS.values())

# Numerical limits
IRLS_TOLERANCE = 0.1  # in deviance; a smaller step changes no test
MAX_IRLS_STEP_COUNT = 25  # as in R's glm
MAX_APPROXIMATE_LEVERAGE = 0.9  # keeps a deleted residual finite
COLLINEARITY_TOLERANCE = 1e-3  # a column with less of its variance left is mostly rounding error
