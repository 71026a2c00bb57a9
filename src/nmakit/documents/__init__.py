"""Documents as plain blocks, and the formats that write them. Knows no statistics."""
