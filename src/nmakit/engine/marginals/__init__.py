"""Marginal posteriors of linear functions of the coefficients."""
