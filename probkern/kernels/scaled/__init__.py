"""A scale for each column, on any kernel."""
