"""Finding more distinct rows as centres."""

import numpy as np

from ..._run.blocks import spans
from ..._run.partitions import Partitions, n_rows, rows_of, stacked
from ..._run.types import Matrix, MatrixLike
from ..base import KernelEstimator
from ..duplicates import first_of_each, row_keys

_ROWS = 4096  # at a time


def topped_up(
    model: KernelEstimator, centres: Matrix, rows: Partitions, count: int, random_state: int
) -> Matrix:
    """Distinct centres, followed by other distinct rows until there are `count` or no more.

    Those are the rows of the lowest hash, so they do not depend on the partitions.
    """

    def lowest(*blocks: Matrix) -> Matrix:
        X = stacked(list(blocks))
        return X[np.unique(row_keys(X, random_state), return_index=True)[1][:count]]

    def of_partition(model: KernelEstimator, X: MatrixLike) -> Matrix:
        found: list[Matrix] = []
        for span in spans(n_rows(X), max(_ROWS, count)):
            numbers = range(span.start, span.stop)
            found = [
                lowest(*found, model._check_input(rows_of(X, span), reset=False, rows=numbers))
            ]
        return found[0]

    both = stacked([centres, rows.map(of_partition, model).reduce(lowest)])
    return both[first_of_each(both)[:count]]
