"""Networks with a known truth, and the power of the consistency check on them."""
