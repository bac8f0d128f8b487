"""Each row's lower bound on the probability of its label, from labelled rows or from tables."""
