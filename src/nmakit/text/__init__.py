"""How numbers, names and lists are written, in every output."""
