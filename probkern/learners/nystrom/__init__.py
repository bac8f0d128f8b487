"""Kernel learners for any number of rows, by Nyström's approximation."""
