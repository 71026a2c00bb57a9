"""The Gaussian posterior of the coefficients, given the hyperparameters."""
