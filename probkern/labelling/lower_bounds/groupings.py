"""A column's bins, merged into the groups in which labelled rows are counted."""

from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...columns.encoders import CategoryEncoder, Encoder, NumberEncoder

_FEWEST_ROWS_IN_A_PART = 40


class Relation(Enum):
    EQUAL = auto()
    ANY_OF = auto()
    AT_MOST = auto()
    BETWEEN = auto()
    ABOVE = auto()
    RARE = auto()
    BLANK = auto()


class Condition(NamedTuple):
    """What the rows of one group have in a column."""

    relation: Relation
    values: tuple[str, ...] = ()

    def __str__(self) -> str:
        values = ", ".join(self.values)
        return {
            Relation.EQUAL: values,
            Relation.ANY_OF: f"in {{{values}}}",
            Relation.AT_MOST: f"<={values}",
            Relation.BETWEEN: f"in ({values}]",
            Relation.ABOVE: f">{values}",
            Relation.RARE: "rare",
            Relation.BLANK: "blank",
        }[self.relation]

    def about(self, column: object) -> str:
        """Such as "material=glass", "kg<=2.5" or "town rare"."""
        if self.relation is Relation.EQUAL:
            return f"{column}={self}"
        if self.relation in (Relation.AT_MOST, Relation.ABOVE):
            return f"{column}{self}"
        return f"{column} {self}"


class Grouping(NamedTuple):
    column: int
    groups: np.ndarray  # of each bin
    conditions: list[Condition]  # of each group


def groupings(j: int, encoder: Encoder, n_rows: int) -> list[Grouping]:
    """A category as it is; a number in halves, quarters, … while a part still holds enough rows."""
    every_bin = np.arange(encoder.n_bins)
    blank = Condition(Relation.BLANK)
    if isinstance(encoder, CategoryEncoder):
        equal = [Condition(Relation.EQUAL, (category,)) for category in encoder.categories]
        return [Grouping(j, every_bin, [*equal, Condition(Relation.RARE), blank])]
    if not isinstance(encoder, NumberEncoder):
        return []
    if encoder.knots.size <= 4:
        equal = [Condition(Relation.EQUAL, (f"{knot:.12g}",)) for knot in encoder.knots]
        return [Grouping(j, every_bin, [*equal, blank])]
    by_size = {}
    for n_parts in (2, 4, 8, 16, 32):
        if n_parts > 2 and n_rows < _FEWEST_ROWS_IN_A_PART * n_parts:
            break
        quantiles = np.arange(1, n_parts)[:, None] / n_parts
        last_bins = np.unique(abs(encoder.shares[:-1] - quantiles).argmin(axis=1))
        edges = [f"{knot:.12g}" for knot in encoder.knots[last_bins]]
        conditions = [
            Condition(Relation.AT_MOST, (edges[0],)),
            *(Condition(Relation.BETWEEN, ends) for ends in pairwise(edges)),
            Condition(Relation.ABOVE, (edges[-1],)),
            blank,
        ]
        groups = np.r_[np.searchsorted(last_bins, every_bin[:-1]), len(conditions) - 1]
        by_size[len(conditions)] = Grouping(j, groups, conditions)
    return list(by_size.values())


def merged_by_label(grouping: Grouping, counts: np.ndarray) -> Grouping:
    """Join the single values that all but always have one label."""
    pure = counts.max(axis=1) > 0.95 * counts.sum(axis=1)
    pure &= [condition.relation is Relation.EQUAL for condition in grouping.conditions]
    keys = np.where(pure, -1 - counts.argmax(axis=1), np.arange(len(counts)))
    distinct, groups = np.unique(keys, return_inverse=True)
    conditions = []
    for key in distinct:
        members = [grouping.conditions[g] for g in np.flatnonzero(keys == key)]
        if len(members) == 1:
            conditions.append(members[0])
        else:
            conditions.append(Condition(Relation.ANY_OF, tuple(m.values[0] for m in members)))
    return Grouping(grouping.column, groups[grouping.groups], conditions)
