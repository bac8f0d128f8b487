"""scikit-learn's kernels, where probkern's own are expected."""
