"""Fitting a model, the Fit that results, and the conversion of statsmodels results."""
