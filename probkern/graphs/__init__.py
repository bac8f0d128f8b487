"""Learning on graphs: classifying nodes, and fitting cascades."""
