# Writes values.json, the results from R that tests/methods/test_against_r.py compares with.
# From the repository's root (Debian: r-cran-car, r-cran-sandwich, r-cran-jsonlite):
#
#   Rscript tests/reference/make_reference.R

suppressPackageStartupMessages({ library(car); library(sandwich); library(splines) })
options(warn = 2)
HERE <- "tests/reference"
CONTROL <- glm.control(epsilon = 1e-14, maxit = 100)

# ---- Data: the shipped sets, and a small sample of each scenario drawn in R ----

set.seed(1)
n <- 300
one <- round(data.frame(x1 = runif(n, 0, 10), x2 = rnorm(n, 0, 25), x3 = rnorm(n, 0, 25)), 4)
one$y <- round(with(one, 0.7 * x1^2 + 2 * x2 + 2 * x3) + rnorm(n, 0, 18), 4)
two <- round(data.frame(x1 = runif(n, -3, 7), x2 = runif(n, 0.5, 3), x3 = runif(n, 1, 15)), 4)
two$y <- round(with(two, 0.8 * x1^2 + 20 * exp(0.5 * x2) - 30 * log(x3)) + rnorm(n, 0, 20), 4)
three <- transform(two, y = round(y + drop(matrix(rnorm(3 * n, 0, 5), n) %*% c(5, 8, -4)), 4))
samples <- list(quadratic = one, three_curves = two, omitted = three)
for (name in names(samples)) {
  write.csv(samples[[name]], file.path(HERE, paste0(name, ".csv")), row.names = FALSE)
}

path_of <- function(name) {
  file.path(if (name %in% names(samples)) HERE else "src/partialout/datasets", paste0(name, ".csv"))
}

# ---- Each quantity from its definition, by refitting ----

each <- function(names, f) setNames(lapply(names, f), names)
centre <- function(x) x - mean(x)

# Below, refit(X) fits the case's own kind of model, to convergence, on other columns.

# All numeric terms as natural splines at once.
additive <- function(X, refit, terms) {
  curves <- lapply(terms, function(term) {
    knots <- quantile(X[, term], 1:3 / 4)
    ns(X[, term], knots = knots)[, seq_along(knots)]
  })
  owners <- c(colnames(X), rep(terms, sapply(curves, ncol)))
  big <- cbind(X, do.call(cbind, curves))
  fit <- refit(big)
  each(terms, function(term) {
    fit$residuals + centre(drop(big[, owners == term] %*% coef(fit)[owners == term]))
  })
}

with_basis <- function(X, refit, term, basis) {
  fit <- refit(cbind(basis, X[, colnames(X) != term]))
  fit$residuals + centre(drop(basis %*% coef(fit)[seq_len(ncol(basis))]))
}

ceres <- function(X, refit, w, term) {
  others <- X[, !colnames(X) %in% c("(Intercept)", term), drop = FALSE]
  means <- lm.wfit(cbind(1, poly(X[, term], 3)), others, w)$fitted.values
  basis <- scale(cbind(X[, term], means))
  with_basis(X, refit, term, basis[, seq_len(min(3, ncol(basis)))])
}

# For a linear model, the signed root of the drop in deviance is the usual t statistic.
square_t <- function(X, refit, x, cluster) {
  fit <- refit(cbind(X, centre(x)^2))
  b <- unname(tail(coef(fit), 1))
  if (!is.null(cluster)) return(b / sqrt(unname(tail(diag(vcovCL(fit, cluster, "HC1")), 1))))
  dispersion <- if (inherits(fit, "glm")) summary(fit)$dispersion else sigma(fit)^2
  sign(b) * sqrt((deviance(refit(X)) - deviance(fit)) / dispersion)
}

smoother <- function(x, y, w) {
  basis <- ns(x, df = 4)
  fit <- lm(y ~ basis, weights = w)
  grid <- cbind(1, predict(basis, seq(min(x), max(x), length.out = 200)[c(1, 67, 134, 200)]))
  # HC3, except that a row with leverage over a half also gets the typical squared residual.
  V <- vcovHC(fit, omega = function(residuals, diaghat, df) {
    weight <- if (is.null(w)) 1 else w
    (residuals / pmax(1 - diaghat, 0.5))^2 + (diaghat > 0.5) * weight * summary(fit)$sigma^2
  })
  half <- qt(0.975, df.residual(fit)) * sqrt(rowSums(grid %*% V * grid))
  list(y = drop(grid %*% coef(fit)), upper = drop(grid %*% coef(fit)) + half)
}

case <- function(data, formula, python = formula, weights = NULL, cluster = NULL, family = NULL,
                 shapes = TRUE) {
  table <- read.csv(path_of(data), na.strings = c("", "NA"))
  args <- list(as.formula(formula), data = table, weights = if (!is.null(weights)) table[[weights]])
  fit <- if (is.null(family)) do.call(lm, args) else {
    args <- c(args, list(family = family, control = CONTROL))
    do.call(glm, c(args, list(start = coef(do.call(glm, args)))))  # so the weights are final
  }
  X <- model.matrix(fit)
  used <- as.integer(rownames(X))
  w <- if (is.null(fit$weights)) rep(1, nrow(X)) else fit$weights
  y <- drop(X %*% coef(fit)) + fit$residuals  # the working response, for a GLM
  groups <- if (!is.null(cluster)) table[[cluster]][used]
  refit <- function(X) {
    if (is.null(family)) return(lm(y ~ 0 + X, weights = w))
    # A flexible logit is all but certain of the heaviest cars, and R warns of that.
    suppressWarnings(glm(fit$y ~ 0 + X, family, offset = fit$offset, control = CONTROL))
  }
  at <- round(seq(1, nrow(X), length.out = 12))  # per-row values are stored for these rows
  numeric <- intersect(labels(terms(fit)), colnames(X))
  errors <- c(list(classical = vcov(fit)), each(paste0("HC", 0:3), function(k) vcovHC(fit, k)))
  if (!is.null(cluster)) errors$cluster <- vcovCL(fit, cluster = groups, type = "HC1")
  out <- list(
    data = path_of(data), formula = python, weights = weights, cluster = cluster,
    family = family$family, rows = used[at] - 1, n = nrow(X), df = df.residual(fit),
    columns = colnames(X), coefficients = coef(fit),
    std_error = lapply(errors, function(V) sqrt(diag(V))), p_value = coef(summary(fit))[, 4],
    r_squared = summary(fit)$r.squared, residuals = fit$residuals[at],
    leverage = hatvalues(fit)[at], cooks_distance = cooks.distance(fit)[at],
    added_variable = each(setdiff(colnames(X), "(Intercept)"), function(j) {
      lm.wfit(X[, colnames(X) != j, drop = FALSE], cbind(X[, j], y), w)$residuals[at, ]
    })
  )
  if (!shapes) return(out)
  partial <- residuals(fit, type = "partial")
  c(out, list(
    vif = as.list(as.matrix(vif(fit))[, 1]),
    plain = each(colnames(partial), function(term) partial[at, term]),
    augmented = each(numeric, function(term) with_basis(X, refit, term, poly(X[, term], 2))[at]),
    ceres = each(numeric, function(term) ceres(X, refit, w, term)[at]),
    additive = lapply(additive(X, refit, numeric), function(values) values[at]),
    square_t = c(each(numeric, function(term) square_t(X, refit, X[, term], groups)),
                 list(fitted = square_t(X, refit, drop(X %*% coef(fit)), groups))),
    smoother = each(numeric, function(term) smoother(X[, term], partial[, term], w))
  ))
}

cases <- c(each(names(samples), function(name) case(name, "y ~ x1 + x2 + x3")), list(
  penguins = case("penguins", "bill_depth_mm ~ bill_length_mm + log(body_mass_g) + species + sex"),
  concrete = case("concrete", "compressive_strength ~ cement + water + log(age)"),
  concrete_long_tail = case("concrete", "compressive_strength ~ cement + water + age"),
  crime = case("state_crime", "murder ~ hs_grad + poverty + single + urban"),
  crime_weighted = case("state_crime", "murder ~ hs_grad + poverty", weights = "urban"),
  cars_clustered = case("auto_mpg", "mpg ~ horsepower + weight + origin",
                        weights = "cylinders", cluster = "model_year"),
  cars_poly = case("auto_mpg", "mpg ~ horsepower + poly(weight, 2)", shapes = FALSE),
  cars_no_intercept = case("auto_mpg", "mpg ~ 0 + weight + acceleration", shapes = FALSE),
  penguins_interaction = case("penguins", "body_mass_g ~ bill_length_mm * species", shapes = FALSE),
  logistic = case("auto_mpg", "I(1 * (origin == 'usa')) ~ mpg + weight", family = binomial()),
  poisson = case("auto_mpg", "cylinders ~ weight + mpg + offset(log(acceleration))",
                 "cylinders ~ weight + mpg", family = poisson()),
  gamma = case("concrete", "compressive_strength ~ cement + water", family = Gamma("log"))
))
lines <- sapply(cases, jsonlite::toJSON, digits = I(14), auto_unbox = TRUE, null = "null")
writeLines(c("{", paste0('"', names(cases), '": ', lines, collapse = ",\n"), "}"),
           file.path(HERE, "values.json"))
