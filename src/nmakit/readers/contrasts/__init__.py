"""Effects that are given in place of arm results: their scale, direction and covariance."""
