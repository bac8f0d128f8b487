"""Cascades on a graph, in worlds that are hashed and never stored."""
