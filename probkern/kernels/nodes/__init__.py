"""The kernel between the nodes of one graph."""
