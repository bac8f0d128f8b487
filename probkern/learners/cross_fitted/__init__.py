"""Classifiers that keep a model for each fold, so that every labelled row has a held-out score."""
