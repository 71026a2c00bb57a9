"""A model as BUGS code, with its data, initial values and a script for JAGS."""
