"""How y depends on the function."""
