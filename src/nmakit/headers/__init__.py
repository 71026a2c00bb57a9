"""What column headers mean. Reading a table and writing one both depend on it."""
