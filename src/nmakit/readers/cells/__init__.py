"""A table's cells as they were typed, and the numbers and names that they hold."""
