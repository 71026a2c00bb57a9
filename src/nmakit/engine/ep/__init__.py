"""Expectation propagation: Gaussian sites that stand in for the likelihood."""
