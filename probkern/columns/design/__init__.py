"""A raw table as the design matrix of a kernel, which learns a scale for each of its columns."""
