"""From the arrays of a latent Gaussian model to its posterior. Knows no labels."""
