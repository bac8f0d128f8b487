"""Bounds on trees of tables, in closed form and as minimum cuts."""
