"""The posterior of the function, given Gaussian observations of it: exact, or for many rows."""
