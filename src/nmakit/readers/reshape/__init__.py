"""Turning rows into arms, whether a row holds an arm, a study or a pair of arms."""
