"""From the columns of a raw table to numbers."""
