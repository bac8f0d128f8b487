"""Each group's own tables."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..inputs.named_table import Margin, NamedTable


class Slices:
    """Tables that have the variable `by`, cut at each of its states.

    `weights` has the least and the greatest size of each group, in any one unit.
    """

    def __init__(self, tables: Sequence[NamedTable], by: Hashable, groups: tuple) -> None:
        self._by = by
        self._groups = groups
        self._tables = [table.with_states({by: groups}) for table in tables if by in table.over]
        sums = [np.array(table.sums_by([by])) for table in self._tables]
        counted = [ends for ends, table in zip(sums, self._tables, strict=True) if table.counts]
        # The table that leaves the sizes least in doubt, unless all counts can be of one population.
        self.weights = min(
            counted or sums, key=lambda ends: np.ptp(ends, axis=0).sum() / ends.sum()
        )
        self._count_the_same = False
        if counted:
            common = np.array([np.max(counted, axis=0)[0], np.min(counted, axis=0)[1]])
            if (common[0] <= common[1] * (1 + 1e-12)).all():
                self.weights, self._count_the_same = np.sort(common, axis=0), True
        self.are_counts = bool(counted)
        self.variables = {variable for table in self._tables for variable in table.over}

    @property
    def weights_are_exact(self) -> bool:
        return bool((np.ptp(self.weights, axis=0) <= 1e-12 * self.weights[1]).all())

    def of(self, place: int) -> list[NamedTable]:
        """The tables of one group. There are none if it is empty."""
        slices = (self._slice(table, place) for table in self._tables if len(table.over) > 1)
        return [table for table in slices if table.high.any()]

    def _slice(self, table: NamedTable, place: int) -> NamedTable:
        axis = table.over.index(self._by)
        over = tuple(variable for variable in table.over if variable != self._by)
        low, high = table.low.take(place, axis), table.high.take(place, axis)
        cut = NamedTable(
            over=over,
            labels=tuple(map(table.states_of, over)),
            low=low,
            high=low if np.array_equal(low, high) else high,
            name=table.name,
            counts=True,
            keeps_counts=True,
        )
        if cut.high is cut.low:
            return cut
        margins = [
            Margin(
                tuple(other - 1 if other > axis else other for other in axes if other != axis),
                least.take(place, axes.index(axis)),
                most.take(place, axes.index(axis)),
            )
            for axes, least, most in table.margins
            if axis in axes
        ]
        if table.counts and self._count_the_same:
            margins.append(Margin((), *map(np.array, self.weights[:, place])))
        return cut.with_margins(margins)
