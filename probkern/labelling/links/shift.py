"""Test whether the labelled nodes stand in the graph as the others do.

Labels that were gathered by following links lie close together. Each then has labelled neighbours
when it is held out, and is far easier than the nodes to be labelled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ...kernels.nodes.smoothing import Smoother, View
from ...learners.cross_fitted.folds import shuffled
from ...selective.shift import Shift, kolmogorov_smirnov, significant

_N_BINS = 64
_N_GROUPS = 8


class Trait(Enum):
    """Each value is its wording."""

    DEGREE = "their number of links"
    NEARNESS = "how near they are to labelled nodes"


@dataclass(frozen=True)
class ShiftedNodes(Shift):
    trait: Trait

    def __str__(self) -> str:
        return (
            "The labelled nodes are plainly no random sample of the others: they differ in "
            f"{self.trait.value}. Nothing is promised, and the precision may be far under the "
            "target. Label rows picked at random, and not by following links."
        )


def binned_traits(smoother: Smoother, labelled: np.ndarray) -> np.ndarray:
    """Each node's bin for each `Trait`. `labelled` are the nodes whose labels were not suggested."""
    n = smoother.n_nodes
    # A node does not see the labels of its own group, and so never its own.
    groups = shuffled(n, 0) % _N_GROUPS
    others = np.zeros((n, _N_GROUPS))
    others[labelled] = groups[labelled, None] != np.arange(_N_GROUPS)
    nearness = smoother.apply(View.PROPAGATED, others)[np.arange(n), groups].astype(np.float32)
    degrees = np.diff(smoother.neighbour_mean.indptr)
    return np.column_stack([_quantile_bins(degrees), _quantile_bins(nearness)])


def _quantile_bins(values: np.ndarray) -> np.ndarray:
    edges = np.sort(values)[np.arange(1, _N_BINS) * values.size // _N_BINS]
    return np.searchsorted(edges, values).astype(np.uint8)


def trait_histograms(binned: np.ndarray) -> list[np.ndarray]:
    return [np.bincount(bins, minlength=_N_BINS) for bins in binned.T]


def shifted_trait(
    labelled: Sequence[np.ndarray], others: Sequence[np.ndarray]
) -> ShiftedNodes | None:
    """The warning, if the histograms of a trait differ by more than chance."""
    (degrees, nearness), (other_degrees, other_nearness) = labelled, others
    p_values = [
        kolmogorov_smirnov(degrees, other_degrees),
        # Two labelled nodes that are near each other both show it.
        kolmogorov_smirnov(nearness, other_nearness, design_effect=2),
    ]
    shifted = significant(p_values, len(Trait))
    return ShiftedNodes(list(Trait)[shifted[0]]) if shifted.size else None
