"""Marginal tables, and the bounds on probabilities that they imply."""
