"""Selective classification: from any model's scores to a precision guarantee."""
