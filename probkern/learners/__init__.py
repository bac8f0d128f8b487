"""Estimators for any kernel, and the classifiers that the labeller fits on folds."""
