"""Arrays only: least squares, fixed effects, covariances, splines, penalized regression."""
