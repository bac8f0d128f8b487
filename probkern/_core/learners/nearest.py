"""The nearest few of many points."""

import numpy as np

from ..jit import jit

_ROUNDING = 1e-9


@jit
def nearest(products: np.ndarray, halves: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k least ½‖b‖² − a·b in each row of a·b, in order, and their columns.

    Values within rounding of each other go by column, so the result does not depend on how BLAS
    blocked the product. Categorical rows tie all the time.
    """
    where = np.zeros((products.shape[0], k), np.int64)
    least = np.full((products.shape[0], k), np.inf)
    for row in range(products.shape[0]):
        bar = np.inf
        for column in range(halves.size):
            value = halves[column] - products[row, column]
            if value < bar:
                i = k - 1
                while i and value < least[row, i - 1] - _ROUNDING:
                    where[row, i], least[row, i] = where[row, i - 1], least[row, i - 1]
                    i -= 1
                where[row, i], least[row, i] = column, value
                bar = least[row, k - 1] - _ROUNDING
    return where, least
