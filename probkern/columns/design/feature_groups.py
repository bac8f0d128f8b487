"""Which features come from which column: all that a prior needs to know of a design."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np


class Grouped(Protocol):
    @property
    def group_sizes(self) -> list[int]:
        """A column's features come in groups, each of which should share one scale."""


def places_of(terms: Sequence[Grouped]) -> list[slice]:
    """Where each column's features stand."""
    ends = np.cumsum([0, *(sum(term.group_sizes) for term in terms)]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))


class Layout(Protocol):
    @property
    def terms(self) -> Sequence[Grouped]:
        """One for each column."""

    @property
    def places(self) -> list[slice]:
        """Where each column's features stand."""

    @property
    def gap_indicators(self) -> np.ndarray:
        """Which features say that a value is missing."""


class Groups(NamedTuple):
    group_sizes: list[int]


class PlainLayout(NamedTuple):
    """Of features that were made elsewhere, and so mark no gaps."""

    terms: list[Groups]

    @property
    def places(self) -> list[slice]:
        return places_of(self.terms)

    @property
    def gap_indicators(self) -> np.ndarray:
        return np.zeros(self.places[-1].stop, bool)
