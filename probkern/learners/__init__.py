"""Convex learners for any kernel."""
