"""The inner loops of random trees, nearest neighbours, chain models, the SVM and L-BFGS."""
