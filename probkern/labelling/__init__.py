"""Labelling at a stated precision: rows of tables, and words of sentences."""
