"""The methods that the chapters teach, in their notation. Read them in this order.

frisch_waugh_lovell   residualize, added_variable, variance_inflation   Chapters 1 to 4
partial_residuals     partial_residuals                                 Chapters 5 and 9
quadratic_test        quadratic_test                                    Chapter 6
effects               estimate_effect, estimate_average_slope           Chapters 7 and 11
lineup                lineup, lineup_answer                             Chapter 9
binned_means          binned_means                                      Chapter 15
smoothing             smooth                                            Chapter 19

A `model` is a `Fit`, whose members with a leading underscore are shared within the package.
A `Term` is one predictor's group of columns. Its kind is "numeric" for one column, such as x or
log(x); "curve" for several, such as x + I(x**2); "factor"; or "interaction".
"""
