"""Label rows that are the nodes of a graph, from their links beside their columns."""
