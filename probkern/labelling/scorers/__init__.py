"""The models that score a table's rows."""
