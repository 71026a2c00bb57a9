"""Analyses that take many fits."""
