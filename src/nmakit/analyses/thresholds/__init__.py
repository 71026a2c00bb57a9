"""Threshold analysis: the least bias that changes the best treatment.

`decision` finds the best treatment, `linear` each threshold with the variances held fixed, and
`search` the exact one from there. `table` puts them together.
"""
