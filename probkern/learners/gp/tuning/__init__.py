"""Fit hyperparameters by the marginal likelihood (empirical Bayes)."""
