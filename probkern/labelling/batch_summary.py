"""What the guarantee, warnings and shares depend on, in a form that adds up over batches of rows."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ..columns.notices import ColumnNotice
from ..selective.shares import ProbabilitySums
from .lower_bounds.unbounded import UnboundedRows


class BatchSummary(NamedTuple):
    n_rows: int
    any_accepted: bool
    best_bound: float
    # For a labeller that was fitted on rows:
    histograms: tuple[np.ndarray, ...] = ()
    notices: tuple[ColumnNotice, ...] = ()
    sums: ProbabilitySums | None = None
    # For one that was given tables:
    variables: tuple[Hashable, ...] = ()
    unbounded: UnboundedRows | None = None

    def plus(self, later: "BatchSummary") -> "BatchSummary":
        unbounded = self.unbounded
        if later.unbounded is not None:
            count, row, cause = later.unbounded
            if unbounded is None:
                unbounded = UnboundedRows(count, self.n_rows + row, cause)
            else:
                unbounded = unbounded._replace(n_rows=unbounded.n_rows + count)
        return BatchSummary(
            n_rows=self.n_rows + later.n_rows,
            any_accepted=self.any_accepted or later.any_accepted,
            best_bound=max(self.best_bound, later.best_bound),
            histograms=tuple(a + b for a, b in zip(self.histograms, later.histograms, strict=True)),
            notices=tuple(dict.fromkeys(self.notices + later.notices)),
            sums=self.sums and later.sums and self.sums.plus(later.sums),
            variables=self.variables,
            unbounded=unbounded,
        )
