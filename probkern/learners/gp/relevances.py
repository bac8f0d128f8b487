"""How much a fitted function depends on each column."""

from collections.abc import Hashable
from typing import cast

import numpy as np

from ..._run.progress import progress
from ...columns.design.matrix import Design
from .conditioning import Solver

_MOST_ROWS = 500
_N_PAIRS = 1_000


def relevances(design: Design, solver: Solver) -> dict[Hashable, float]:
    """The mean squared change in the function when a row takes one column from another, as shares.

    With independent columns these are Sobol's total effects (Jansen, 1999), scaled to sum to 1.
    """
    X = cast(np.ndarray, solver.rows[:_MOST_ROWS])  # they come in no order
    n_turns = min(len(X) - 1, _N_PAIRS // len(X))
    changes = dict.fromkeys(design.names, 0.0)
    if not n_turns:
        return changes
    donors = np.concatenate([np.roll(X, turn + 1, axis=0) for turn in range(n_turns)])
    before = np.tile(solver.means(X), (n_turns, 1))
    terms = list(zip(design.terms, design.places, strict=True))
    for term, place in progress(terms, "Measuring relevances"):
        changed = np.tile(X, (n_turns, 1))
        changed[:, place] = donors[:, place]
        changes[term.name] = float(np.sum((solver.means(changed) - before) ** 2))
    total = sum(changes.values()) or 1.0
    return {name: change / total for name, change in changes.items()}
