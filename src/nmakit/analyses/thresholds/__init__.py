"""Threshold analysis: the least bias that changes the best treatment."""
