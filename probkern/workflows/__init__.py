"""Whole jobs on files: label a table, tag a corpus, read published tables."""
