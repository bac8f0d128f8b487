"""Sum the sizes of cascades and their squares. numpy's copy as floats would add a tenth to small ones."""

import numpy as np

from ..jit import jit_sum


@jit_sum
def add_moments(sizes: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
    """For each row. Whole numbers give the same sum in any order, so memory is read in its own."""
    n_sets, n_samples = sizes.shape
    if sizes.flags.c_contiguous:
        for s in range(n_sets):
            total = total_of_squares = 0.0
            for i in range(n_samples):
                size = float(sizes[s, i])
                total += size
                total_of_squares += size * size
            sums[s] += total
            squares[s] += total_of_squares
    else:
        for i in range(n_samples):
            for s in range(n_sets):
                size = float(sizes[s, i])
                sums[s] += size
                squares[s] += size * size
