"""What the promise depends on, in a form that adds up over batches of rows."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np


class Seen(NamedTuple):
    n_rows: int
    any_accepted: bool
    best_bound: float
    histograms: list[np.ndarray]  # for a labeller that was fitted on rows
    variables: tuple[Hashable, ...] = ()  # this and the rest, for one that was given tables
    n_faults: int = 0
    first_fault: tuple[int, str] | None = None

    def plus(self, later: "Seen") -> "Seen":
        fault = later.first_fault and (self.n_rows + later.first_fault[0], later.first_fault[1])
        return Seen(
            self.n_rows + later.n_rows,
            self.any_accepted or later.any_accepted,
            max(self.best_bound, later.best_bound),
            [a + b for a, b in zip(self.histograms, later.histograms, strict=True)],
            self.variables,
            self.n_faults + later.n_faults,
            self.first_fault or fault,
        )
