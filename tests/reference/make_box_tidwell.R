# Writes box_tidwell.json, the results from R that tests/chapters/test_box_tidwell.py compares with.
# From the repository's root (Debian: r-cran-car, r-cran-jsonlite):
#
#   Rscript tests/reference/make_box_tidwell.R

REFERENCE_DIRECTORY <- "tests/reference"

# Estimate the power of `x` with car, and its 95% interval from the profile likelihood.
estimate_power <- function(sample, x, others) {
  data <- read.csv(file.path(REFERENCE_DIRECTORY, paste0(sample, ".csv")))
  fit <- car::boxTidwell(reformulate(x, "y"), reformulate(others), data = data,
                         tol = 1e-9, max.iter = 1000)
  power <- fit$result[1, 1]
  compute_log_likelihood <- function(p) {
    data$transformed <- data[[x]]^p
    as.numeric(logLik(lm(reformulate(c("transformed", others), "y"), data)))
  }
  compute_excess_deviance <- function(p) {
    2 * (compute_log_likelihood(power) - compute_log_likelihood(p)) - qchisq(0.95, 1)
  }
  find_bound <- function(offsets) uniroot(compute_excess_deviance, power + offsets, tol = 1e-9)$root
  list(sample = sample, x = x, others = others,
       power = power, lower = find_bound(c(-3, 0)), upper = find_bound(c(0, 3)))
}

cases <- list(
  estimate_power("quadratic", "x1", c("x2", "x3")),
  estimate_power("three_curves", "x2", c("x1", "x3")),
  estimate_power("three_curves", "x3", c("x1", "x2")),
  estimate_power("omitted", "x3", c("x1", "x2"))
)
jsonlite::write_json(cases, file.path(REFERENCE_DIRECTORY, "box_tidwell.json"),
                     auto_unbox = TRUE, digits = 8, pretty = TRUE)
