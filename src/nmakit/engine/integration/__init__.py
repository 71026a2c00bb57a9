"""Numerical integration over the hyperparameters."""
