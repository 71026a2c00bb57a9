"""The columns beside the outcome, from the table of trials or from a second table."""
