"""Kernels whose model is a density."""
