"""A joint distribution that agrees with the tables and attains a bound."""

from collections.abc import Hashable

import numpy as np

from .domain import Domain
from .errors import ImpossibleEvidenceError
from .joint import JointDistribution
from .solvers.stages import StageTree
from .solvers.structure import Scope
from .tables import Event, both


class Witness(JointDistribution):
    """A joint distribution, as a short list of rows and their probabilities.

    Attributes
    ----------
    variables : tuple
    probabilities : ndarray of shape (n_rows,)

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals({("a",): [0.3, 0.7], ("b",): [0.4, 0.6]})
    >>> w = m.witness({"a": 1, "b": 1}, end="lower")
    >>> w.marginal("a", "b").round(6)
    array([[0. , 0.3],
           [0.4, 0.3]])
    """

    def __init__(self, domain: Domain, codes: np.ndarray, probabilities: np.ndarray) -> None:
        super().__init__(domain)
        self._codes = codes
        self.probabilities = probabilities

    @property
    def rows(self) -> list[dict[Hashable, Hashable]]:
        """Each row, as a dict from variables to states. ``pandas.DataFrame`` takes the list."""
        every = range(len(self.variables))
        return [self._domain.cell(every, row) for row in self._codes.T.tolist()]

    def _table(self, over: Scope) -> np.ndarray:
        self._require_memory(over, bytes_per_cell=8)
        table = np.zeros([self._domain.sizes[v] for v in over])
        np.add.at(table, tuple(self._codes[list(over)]), self.probabilities)
        return table

    def _conditional(self, query: Event, evidence: Event) -> float:
        total = self._mass(evidence)
        if not total:
            raise ImpossibleEvidenceError(
                f"The evidence {self._domain.describe(evidence)} is impossible under this witness."
            )
        return self._mass(both(query, evidence)) / total

    def _mass(self, event: Event) -> float:
        holds = np.ones(self.probabilities.size, bool)
        for v, mask in event.items():
            holds &= mask[self._codes[v]]
        return float(self.probabilities[holds].sum())

    def __repr__(self) -> str:
        return f"<Witness: {self.probabilities.size:,} rows over {len(self.variables):,} variables>"


def _couple(
    keys: np.ndarray, masses: np.ndarray, other_keys: np.ndarray, other_masses: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Match two lists of masses that have equal totals for each key, by peeling both in order.

    Each match is a position in each list, and a mass. Small masses go first, to keep their digits.
    """
    matches = []
    order, other_order = np.lexsort((masses, keys)), np.lexsort((other_masses, other_keys))
    values, starts = np.unique(keys[order], return_index=True)
    spans = np.searchsorted(other_keys[other_order], [values, values + 1]).T
    for mine, (start, stop) in zip(np.split(order, starts[1:]), spans, strict=True):
        theirs = other_order[start:stop]
        ends, other_ends = np.cumsum(masses[mine]), np.cumsum(other_masses[theirs])
        # The solver's rounding may leave the totals a little apart; the largest mass absorbs it.
        cuts = np.union1d(ends, other_ends[:-1][other_ends[:-1] < ends[-1]])
        pieces = np.diff(cuts, prepend=0)
        cuts, pieces = cuts[pieces > 1e-14 * cuts], pieces[pieces > 1e-14 * cuts]
        if theirs.size:
            other = np.minimum(np.searchsorted(other_ends, cuts), theirs.size - 1)
            matches.append((mine[np.searchsorted(ends, cuts)], theirs[other], pieces))
    first, second, mass = map(np.concatenate, zip(*matches, strict=True))
    return first, second, mass


def peel_witness(stages: StageTree, masses: np.ndarray, domain: Domain) -> Witness:
    """Grow rows from the root to the leaves, splitting each where the next stage divides it."""
    root = stages.root
    chosen = np.flatnonzero(masses[root.unknowns])
    weights = masses[root.unknowns][chosen]
    # `history` has, for each stage, the row that each row was split from and the cell that it took.
    history = [(root.bag, chosen, root.cell[chosen])]
    pending = {root.start: chosen}
    joins = stages.joins[::-1]
    last_use = {join.upper.start: step for step, join in enumerate(joins)}
    for step, (upper, upper_keys, lower, lower_keys) in enumerate(joins):
        live = np.flatnonzero(masses[lower.unknowns])
        keys = upper_keys[pending[upper.start]]
        source, match, weights = _couple(
            keys, weights, lower_keys[live], masses[lower.start + live]
        )
        pending = {s: taken[source] for s, taken in pending.items() if last_use.get(s, -1) > step}
        pending[lower.start] = live[match]
        history.append(
            (lower.bag, source.astype(np.int32), lower.cell[live[match]].astype(np.int32))
        )

    # A variable that is in no stage is free, and takes its first state.
    codes = np.zeros((len(domain.names), weights.size), np.min_scalar_type(max(domain.sizes)))
    rows = np.arange(weights.size)
    for bag, source, cell in reversed(history):
        codes[list(bag)] = np.unravel_index(cell[rows], [domain.sizes[v] for v in bag])
        rows = source[rows]
    order = np.argsort(-weights, kind="stable")
    return Witness(domain, codes[:, order], weights[order] / weights.sum())
