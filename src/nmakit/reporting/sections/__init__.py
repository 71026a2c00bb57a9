"""What is said about each result, once, for every format."""
