"""Read a table's cells, and write it back with edits."""
