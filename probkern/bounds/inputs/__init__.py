"""From the tables and rows that users give to numbered tables."""
