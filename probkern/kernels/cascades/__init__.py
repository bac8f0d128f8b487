"""Kernels on the seed sets of a graph."""
