"""The kernel of a user's own model."""
