"""Read the cells of a table as a cross-tabulation."""
