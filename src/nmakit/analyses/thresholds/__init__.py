"""Threshold analysis: the least bias that changes the best treatment.

`linear` finds the best treatment and each threshold with the variances held fixed, and
`search` the exact one from there. `table` puts them together.
"""
