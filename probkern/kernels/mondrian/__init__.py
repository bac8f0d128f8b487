"""The kernel of a random tree."""
