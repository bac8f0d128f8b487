"""Facts beyond the tables, and questions beyond one probability."""
