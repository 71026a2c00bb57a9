"""Recognising each column's role, from its header and its values."""
