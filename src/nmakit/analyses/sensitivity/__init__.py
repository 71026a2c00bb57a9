"""One fit against other models, priors and sets of studies."""
