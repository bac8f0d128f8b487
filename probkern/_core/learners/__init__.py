"""The inner loops of random trees, nearest neighbours, chain models and L-BFGS."""
