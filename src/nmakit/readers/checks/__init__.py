"""Checks of the arms' values, and of the network as a whole."""
