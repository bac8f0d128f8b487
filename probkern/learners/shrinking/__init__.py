"""The shrinking gradient."""
