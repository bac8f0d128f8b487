"""Observed cascades as flat arrays, with one entry for each adoption."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._run.state import cached_property
from ...priors import uniform

N_FOLDS = 5


def ranges(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lay many ranges end to end. Returns which range each entry is from, and the entries."""
    owners = np.repeat(np.arange(lengths.size), lengths)
    offsets = starts - (np.cumsum(lengths) - lengths)
    return owners, np.arange(owners.size) + offsets[owners]


def spans_by_cost(costs: np.ndarray, budget: int) -> Iterator[slice]:
    """Cut items into slices that each cost about the budget, or hold one dearer item."""
    blocks = (np.cumsum(costs) - costs) // budget
    edges = np.r_[np.unique(blocks, return_index=True)[1], costs.size]
    return map(slice, edges[:-1], edges[1:])


def evenly(items: np.ndarray, most: int) -> np.ndarray:
    """All the items, or that many at even intervals."""
    return items if items.size <= most else items[np.arange(most) * items.size // most]


@dataclass(frozen=True, eq=False)
class Cascades:
    """Adoptions by cascade, and then in order. An adoption also names the prefix that it ends."""

    n_nodes: int
    sizes: np.ndarray  # of each cascade; none is empty
    nodes: np.ndarray
    times: np.ndarray | None  # since each cascade's first adoption

    @cached_property
    def owners(self) -> np.ndarray:
        """Each adoption's cascade."""
        return np.repeat(np.arange(self.sizes.size), self.sizes)

    @cached_property
    def positions(self) -> np.ndarray:
        """How many adopted before it in its cascade."""
        return ranges(np.zeros_like(self.sizes), self.sizes)[1]

    @cached_property
    def later(self) -> np.ndarray:
        """How many adopted after it."""
        return self.sizes[self.owners] - self.positions - 1

    @cached_property
    def _fold_of_each_cascade(self) -> np.ndarray:
        """They are shuffled, or a list whose seeds come in rotation would give each seed one fold."""
        return np.argsort(uniform(range(self.sizes.size), (), 0, 0)) % N_FOLDS

    @cached_property
    def folds(self) -> np.ndarray:
        """Its fold, for cross-validation."""
        return self._fold_of_each_cascade[self.owners]

    @cached_property
    def _sorted_keys(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self.owners * self.n_nodes + self.nodes
        order = np.argsort(keys)
        return keys[order], order

    def find(self, cascades: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """The adoption of each node in each cascade, or −1 where there is none."""
        keys, order = self._sorted_keys
        wanted = cascades * self.n_nodes + nodes
        places = np.searchsorted(keys, wanted).clip(max=keys.size - 1)
        return np.where(keys[places] == wanted, order[places], -1)

    def seeds(self, *, steps: bool) -> np.ndarray:
        """Which adoptions began their cascade: all those of its first step, or else its first."""
        return self.times == 0 if steps and self.times is not None else self.positions == 0

    def without_fold(self, fold: int) -> "Cascades":
        """Their order of adoption alone."""
        kept = self._fold_of_each_cascade != fold
        return Cascades(self.n_nodes, self.sizes[kept], self.nodes[self.folds != fold], None)

    def totals(self, values: np.ndarray | None = None) -> np.ndarray:
        """For each node, the number of its adoptions, or the sum of their values."""
        return np.bincount(self.nodes, values, self.n_nodes).astype(float)


class Prefixes:
    """The beginnings of some cascades, each named by its last adoption."""

    def __init__(self, cascades: Cascades, ends: np.ndarray, most: int | None = None) -> None:
        """With `most`, only that many of the latest adopters of each are kept."""
        self.lengths = cascades.positions[ends] + 1
        kept = self.lengths if most is None else np.minimum(self.lengths, most)
        self.rows, self.adoptions = ranges(ends - kept + 1, kept)
        self.nodes = cascades.nodes[self.adoptions]
        self.back = ends[self.rows] - self.adoptions  # how many of the prefix came after it
        self._shape = ends.size, cascades.n_nodes

    def weighted(self, decay: float) -> np.ndarray:
        """Weights that sum to 1 in each prefix, and fall by `decay` with each step back."""
        weights = decay**self.back
        return weights / self.sums(weights)[self.rows]

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.rows, values, self._shape[0])

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """A row for each prefix and a column for each node."""
        kept = values != 0
        places = self.rows[kept].astype(np.int32), self.nodes[kept].astype(np.int32)
        return sparse.csr_array((values[kept].astype(float), places), shape=self._shape)
