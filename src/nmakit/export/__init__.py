"""A model as files for other software."""
