"""The one graph type, and the base of the kernels on a graph."""
