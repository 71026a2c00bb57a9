"""Other programs that fit the same networks, for the benchmark to time."""
