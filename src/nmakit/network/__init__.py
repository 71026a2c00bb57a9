"""The `Network` of trials, its edits and its description."""
