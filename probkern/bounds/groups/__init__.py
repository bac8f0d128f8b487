"""Ecological inference: bounds for each area or group, and for all of them together."""
