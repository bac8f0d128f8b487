"""A table with named axes: what every kind of input is turned into."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ..sources import Source

MAX_TABLE_CELLS = 20_000_000


class Blank(Enum):
    """The label of a state that was left blank, as beside "Total". It stands for all states."""

    STATE = auto()

    def __str__(self) -> str:
        return "(blank)"


@dataclass(frozen=True)
class NamedTable:
    """Cells with named axes. `labels` has each axis's states, or is None for a bare array."""

    over: tuple[Hashable, ...]
    labels: tuple[tuple[Hashable, ...], ...] | None
    low: np.ndarray
    high: np.ndarray
    name: str
    counts: bool = False
    totals_are_off: bool = False  # it came with totals that were a little off their cells
    source: Source | None = None


def as_scope(key: object) -> tuple:
    """A table's variables. A single one needs no tuple around it."""
    return tuple(key) if isinstance(key, tuple | list) else (key,)


def table_name(over: tuple) -> str:
    name = f"table {over!r}"
    if not over or len(set(over)) < len(over):
        raise ValueError(f"The {name} must name one or more variables, each of them once.")
    return name


def check_size(shape: Sequence[int], name: str) -> None:
    if np.prod(shape, dtype=float) > MAX_TABLE_CELLS:
        raise ValueError(
            f"The {name} would have shape {tuple(shape)}, past the limit of {MAX_TABLE_CELLS:,} "
            "cells. Group the states of its variables, or use tables over fewer of them."
        )
