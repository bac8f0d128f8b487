"""Label the rows of a table at a stated precision."""
