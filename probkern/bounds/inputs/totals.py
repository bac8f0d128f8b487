"""Set a table's totals and subtotals aside, whether it comes from a file or from pandas."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._run.state import cached_property
from ...columns.totals import may_name_total, mentions_total, names_subtotal, names_total
from .named_table import Blank, check_size
from .sums import WORTH_A_NOTE, Caption, Match, Reach, SumSearch
from .total_notes import Finding, TotalNote
from .units import WHOLES, sums_to, within_groups


@dataclass(frozen=True)
class Listing:
    """A table as a list of entries, in the order in which they were written."""

    name: str
    variables: Sequence[Hashable]
    labels: Sequence[Sequence[Hashable]]  # of each axis
    codes: Sequence[np.ndarray]  # for each axis, the entries' places among its labels
    values: np.ndarray  # NaN where none is written
    step: float  # their last digit
    place_of: Callable[[int], str]  # an entry's place, for a message

    @cached_property
    def total_like(self) -> frozenset[Hashable]:
        """The labels that could name a total."""
        return frozenset([Blank.STATE, *filter(may_name_total, chain.from_iterable(self.labels))])


@dataclass(frozen=True)
class Policy:
    """What is known of a table, beside its cells."""

    is_published: bool  # from a file, where a label that says "Total" is one
    is_rounded: bool
    kept: Sequence[Collection[Hashable]]  # for each axis, labels that the user says are states
    keep_argument: str  # by which they say so
    only_margins: bool = False  # look for no subtotal, and for no total without a name


class Body(NamedTuple):
    """What is left of a table."""

    axes: list[int]
    labels: tuple[tuple[Hashable, ...], ...]
    entries: np.ndarray  # the entry in each cell, or −1
    notes: list[TotalNote]
    totals_are_off: bool

    def cells(self, values: np.ndarray) -> np.ndarray:
        """A cell that has no entry is 0."""
        return np.where(self.entries >= 0, values[self.entries], 0)


def percentages_within(table: Listing, body: Body | None = None) -> tuple[Hashable, float] | None:
    """The variable across which each group sums to 1 or 100, and which of the two.

    Without the body, whatever looks like a total is left out. That comes first, because the totals
    of such a table do not add up, and may be the groups' sizes.
    """
    values = np.where(np.isnan(table.values), 0.0, table.values)
    if body is not None:
        axes, cells = body.axes, body.cells(values)
    else:
        axes = list(range(len(table.labels)))
        cells = np.zeros(tuple(map(len, table.labels)))
        cells[tuple(table.codes)] = values
        for axis, labels in enumerate(table.labels):
            plain = [label not in table.total_like for label in labels]
            cells = cells.compress(plain, axis) if any(plain) else cells
    found = within_groups(cells, table.step)
    return None if found is None else (table.variables[axes[found[0]]], found[1])


def without_totals(table: Listing, policy: Policy) -> Body:
    """Take out each total, once it is checked against its cells."""
    return _Remover(table, policy).body()


class _Verdict(Enum):
    STATE = auto()
    DOUBTFUL = auto()  # a state, with a note
    TOTAL = auto()
    WRONG_TOTAL = auto()


class _Remover:
    """Works from the last axis to the first, on arrays with one axis for each of the table's.

    A total that has no cells beside it, as in the row "Total, (blank), 2000", can be checked only
    along an earlier axis. It waits in an extra last place on its own, where the other rows have
    their sums.
    """

    def __init__(self, table: Listing, policy: Policy) -> None:
        self.table = table
        self.policy = policy
        self.notes: list[list[TotalNote]] = [[] for _ in table.labels]
        self.totals_are_off = False
        self.waiting: set[int] = set()  # the axes that have the extra place
        self.labels = [list(labels) for labels in table.labels]
        self.axes = [axis for axis in range(len(self.labels)) if not self._is_constant(axis)]
        if not self.axes:
            raise ValueError(f"{table.name} has totals, but no cells.")
        self.entries = self._placed()
        values = np.where(self.entries >= 0, table.values[self.entries], np.nan)
        self.written = ~np.isnan(values)
        self.values = np.where(self.written, values, 0.0)
        self.terms = self.written.astype(np.int32)
        # Shares that add up as they stand have nothing counted twice.
        self.is_complete = table.step < 1 and any(
            sums_to(whole, self.values.sum(), table.values.size, table.step)
            for whole in WHOLES.values()
        )

    def body(self) -> Body:
        for axis in reversed(self.axes):
            self._clear(axis)
        inner = tuple(slice(len(self.labels[axis])) for axis in self.axes)
        unexplained = self.written.copy()
        unexplained[inner] = False
        if unexplained.any():
            self._refuse(int(self.entries[unexplained].min()), 0.0)
        entries = self.entries[inner]
        labels = tuple(tuple(self.labels[axis]) for axis in self.axes)
        if entries.max() < 0:
            raise ValueError(f"{self.table.name} has totals, but no cells.")
        if any(len(set(states)) < len(states) for states in labels):
            self._refuse_repeats(np.sort(entries[entries >= 0]))
        notes = list(dict.fromkeys(chain.from_iterable(self.notes)))
        return Body(self.axes, labels, entries, notes, self.totals_are_off)

    def _note(
        self,
        finding: Finding,
        axis: int,
        label: Hashable,
        parts: Sequence[Hashable] = (),
        gap: float = 0.0,
    ) -> None:
        table = self.table.name
        keep = self.policy.keep_argument
        self.notes[axis].append(TotalNote(finding, table, label, tuple(parts), gap, keep))

    def _mentions_total(self, label: Hashable) -> bool:
        """Among the values of a frame, "sum" is an ordinary word."""
        return mentions_total(label) and (self.policy.is_published or str(label).lower() != "sum")

    def _is_sure(self, label: Hashable) -> bool:
        return label is Blank.STATE or (names_total(label) and self._mentions_total(label))

    def _is_constant(self, axis: int) -> bool:
        """Whether the axis is a breakdown that was not asked for, and says "Total" throughout."""
        labels = [label for label in self.labels[axis] if label is not Blank.STATE]
        if len(labels) != 1 or labels[0] in self.policy.kept[axis]:
            return False
        # A lone letter, such as the n of y and n, is too little to go by.
        loosely = self.policy.is_published and len(self.labels) > 1 and len(str(labels[0])) > 1
        if not (self._is_sure(labels[0]) or (loosely and may_name_total(labels[0]))):
            return False
        self._note(Finding.CONSTANT, axis, labels[0])
        return True

    def _placed(self) -> np.ndarray:
        """The entry in each cell. Each repeat of a label such as "Subtotal" gets its own place."""
        codes = [self.table.codes[axis] for axis in self.axes]
        entries = self._scattered(codes)
        if np.count_nonzero(entries >= 0) == self.table.values.size:
            return entries
        total_like = list(map(self._is_total_like, self.axes))
        places: list[dict[tuple[int, int], int]] = [{} for _ in self.axes]
        seen: Counter[tuple[int, ...]] = Counter()
        keys = []
        for key in zip(*(axis.tolist() for axis in codes), strict=True):
            repeats = [0] * len(key)
            if seen[key]:
                repeatable = [i for i, code in enumerate(key) if total_like[i][code]]
                if not repeatable:
                    self._refuse_repeats(np.flatnonzero(self._has_no_total(codes, total_like)))
                repeats[repeatable[0]] = seen[key]
            seen[key] += 1
            states = zip(places, zip(key, repeats, strict=True), strict=True)
            keys.append([known.setdefault(state, len(known)) for known, state in states])
        for axis, known in zip(self.axes, places, strict=True):
            self.labels[axis] = [self.labels[axis][code] for code, _ in known]
        return self._scattered(list(np.transpose(keys)))

    @staticmethod
    def _has_no_total(codes: list[np.ndarray], total_like: list[list[bool]]) -> np.ndarray:
        marks = [np.array(flags)[places] for flags, places in zip(total_like, codes, strict=True)]
        return ~np.any(marks, axis=0)

    def _scattered(self, codes: list[np.ndarray]) -> np.ndarray:
        shape = [len(self.labels[axis]) for axis in self.axes]
        check_size(shape, f"table {self.table.name.removeprefix('table ')}")
        entries = np.full(shape, -1, np.int32)
        entries[tuple(codes)] = np.arange(self.table.values.size)
        return entries

    def _states_of(self, entry: int) -> list[Hashable]:
        return [self.table.labels[axis][self.table.codes[axis][entry]] for axis in self.axes]

    def _refuse_repeats(self, entries: np.ndarray) -> None:
        seen: dict[tuple, int] = {}
        for entry in entries.tolist():
            states = tuple(self._states_of(entry))
            if seen.setdefault(states, entry) != entry:
                raise ValueError(
                    f"{self.table.name}, {self.table.place_of(entry)}: the cell "
                    f"{', '.join(map(str, states))} is already on "
                    f"{self.table.place_of(seen[states])}. A table has each cell once."
                )

    def _refuse(self, entry: int, parts_sum: float, label: Hashable | None = None) -> None:
        """An entry that must be a total is not one."""
        place = f"{self.table.name}, {self.table.place_of(entry)}"
        value = self.table.values[entry]
        states = self._states_of(entry)
        named = [state for state in [label, *states] if may_name_total(state)]
        if not named:
            axis = self.axes[states.index(Blank.STATE)] if Blank.STATE in states else self.axes[-1]
            raise ValueError(
                f"{place}: the state of {self.table.variables[axis]!r} is blank, and {value:.10g} "
                "is not a total of other cells."
            )
        if self.policy.is_rounded:
            advice = "That is more than rounding explains, so correct it."
        else:
            advice = "Correct it, or add the states that are missing."
        if parts_sum > 1.2 * value:
            advice = 'Take out whatever is counted twice, such as a subtotal or an "of which".'
        raise ValueError(
            f"{place}: the total {value:.10g} does not match its cells, which sum to "
            f"{parts_sum:.10g}. {advice} If {named[0]!r} does not sum other cells but is a state, "
            f"name it in `{self.policy.keep_argument}`."
        )

    def _columns_where(self, axis: int, marks: Callable[[int], list[bool]]) -> np.ndarray:
        """For each cell of the other axes, whether it is marked on any of them."""
        others = [np.array(marks(other)) for other in self.axes if other != axis]
        return reduce(np.logical_or.outer, others, np.zeros(1, bool)).ravel()

    def _is_extra(self, axis: int) -> list[bool]:
        marks = [False] * len(self.labels[axis])
        return [*marks, True] if axis in self.waiting else marks

    def _is_total_like(self, axis: int) -> list[bool]:
        marks = [label in self.table.total_like for label in self.labels[axis]]
        return [*marks, True] if axis in self.waiting else marks

    def _may_be_total(self, axis: int) -> list[bool]:
        """As `_is_total_like`, but the N of "no" or "north" must be about as large as the rest."""
        marks, labels = self._is_total_like(axis), self.labels[axis]
        for state, label in enumerate(labels):
            if marks[state] and len(str(label)) == 1:
                share = self.values.take(state, self.axes.index(axis)).sum()
                marks[state] = len(labels) > 2 and 0.3 * self.values.sum() < share
        return marks

    def _captions(self, axis: int, values: np.ndarray, only_waits: np.ndarray) -> list[Caption]:
        """`only_waits` marks the states that have nothing but totals, as "North total" does."""
        labels, kept = self.labels[axis], self.policy.kept[axis]
        repeats = Counter(labels)
        plain = Caption.KEPT if self.policy.only_margins or self.is_complete else Caption.PLAIN

        def caption(state: int, label: Hashable) -> Caption:
            if label in kept:
                return Caption.KEPT
            if label not in self.table.total_like:
                return Caption.SUBTOTAL if only_waits[state] else plain
            if self._is_sure(label):
                is_part = repeats[label] > 1 or names_subtotal(str(label))
                return Caption.SUBTOTAL if is_part else Caption.TOTAL
            if only_waits[state]:
                return Caption.SUBTOTAL
            if self.is_complete:
                return Caption.KEPT
            if self._mentions_total(label):
                return Caption.SUBTOTAL
            if label == "All" and len(labels) == 2 and np.array_equal(*values):
                return Caption.TOTAL  # the margin of a lone state
            if len(str(label)) == 1:  # N is more often "no" or "north" than a number of rows
                gaps = abs(2 * values[state] - values.sum(axis=0))
                is_sum = len(labels) > 2 and (gaps <= len(labels) * self.table.step / 2).all()
                return Caption.MAYBE if is_sum else plain
            return Caption.MAYBE

        return [caption(state, label) for state, label in enumerate(labels)]

    def _clear(self, axis: int) -> None:
        """Find, check and remove the totals of one axis."""
        labels = self.labels[axis]
        has_names = bool(self.waiting) or not self.table.total_like.isdisjoint(labels)
        if not has_names and (len(labels) < 3 or self.is_complete or self.policy.only_margins):
            return
        entries, values, terms, written = (
            np.moveaxis(array, self.axes.index(axis), 0).reshape(len(labels), -1)
            for array in (self.entries, self.values, self.terms, self.written)
        )
        extra = self._columns_where(axis, self._is_extra)
        has_cells = (entries[:, ~extra] >= 0).any(axis=1)
        only_waits = np.logical_and(written[:, extra].any(axis=1), ~has_cells)
        search = SumSearch(
            values,
            terms,
            written,
            telling=~self._columns_where(axis, self._may_be_total),
            captions=self._captions(axis, values, only_waits),
            step=self.table.step,
            is_rounded=self.policy.is_rounded,
            is_published=self.policy.is_published,
        )
        search.run(subtotals=not self.policy.only_margins)
        unchecked = written & (values > 0)
        for match in search.totals:
            unchecked[match.state, match.cells] = False
            if labels[match.state] is Blank.STATE and search.telling[match.cells].any():
                self._check_blank(axis, match, int(entries[match.state, match.cells[0]]))
            self._report_total(axis, match, search.captions[match.state], only_waits[match.state])

        doubts = {match.state: match for match in search.doubts()}
        states = search.live.copy()
        for state in np.flatnonzero(search.live & search.is_named).tolist():
            match = search.against_all_others(state)
            verdict = self._judge(labels[state], match, search, bool(only_waits[state]))
            if verdict is _Verdict.TOTAL:
                states[state] = False
            elif verdict is _Verdict.WRONG_TOTAL:
                worst = int(np.argmin(match.fits))
                entry = int(entries[state, match.cells[worst]])
                self._refuse(entry, self.table.values[entry] - match.gaps[worst], labels[state])
            elif verdict is _Verdict.DOUBTFUL and state not in doubts:
                self._note(Finding.UNMATCHED, axis, labels[state])
        for state, match in doubts.items():
            is_code = not isinstance(labels[state], str) and match.chance > WORTH_A_NOTE
            if states[state] and not is_code:
                finding = Finding.EQUAL if match.is_exact else Finding.NEAR
                self._note(finding, axis, labels[state], self._parts(axis, match))
        if not states.any():
            raise ValueError(f"{self.table.name} has totals, but no cells.")
        if not states.all():
            unchecked[states] = False
            if self.policy.only_margins:
                unchecked[:] = False
            self._keep(axis, states, np.where(unchecked, entries, -1).max(axis=0))

    def _check_blank(self, axis: int, match: Match, entry: int) -> None:
        """With no word for a total beside it, a blank may be a missing answer."""
        if not match.is_exact and match.chance > WORTH_A_NOTE:
            self._refuse(entry, 0.0)
        if match.is_exact:
            self._note(Finding.TOTAL, axis, Blank.STATE)

    def _parts(self, axis: int, match: Match) -> list[Hashable]:
        return [self.labels[axis][part] for part in match.parts.tolist()]

    def _report_total(self, axis: int, match: Match, caption: Caption, only_waits: bool) -> None:
        label = self.labels[axis][match.state]
        is_margin = match.reach is Reach.ALL_OTHERS
        if not match.is_exact or (self.table.step == 1 and match.gaps.any()):
            self.totals_are_off = True
        if label not in self.table.total_like or (caption is Caption.MAYBE and not is_margin):
            self._note(Finding.UNNAMED_TOTAL, axis, label, self._parts(axis, match))
        elif not match.is_exact:
            finding = Finding.OFF_THOUGH_ROUNDED if self.policy.is_rounded else Finding.OFF
            self._note(finding, axis, label, gap=float(abs(match.gaps).max()))
        elif self._is_sure(label) or only_waits:
            return
        elif self.policy.is_published or caption is Caption.SUBTOTAL:
            self._note(Finding.TOTAL, axis, label)
        elif label != "All" or len(self.axes) == 1:  # which `margins=True` adds
            self._note(Finding.COINCIDENCE, axis, label)

    def _judge(
        self, label: Hashable, match: Match, search: SumSearch, only_waits: bool
    ) -> _Verdict:
        """Decide on a label that sounds like a total, but was found to sum nothing."""
        is_sure = self._is_sure(label)
        if not match.cells.size:
            # A lone "All, All" is as large as the rest of the table.
            own = search.values[match.state]
            rest = search.values[match.parts][:, search.telling].sum()
            is_corner = not own[search.telling].any() and 0 < rest <= 1.2 * own.sum() <= 1.5 * rest
            is_corner = is_corner and own.max() == search.values.max()
            return _Verdict.TOTAL if is_sure or only_waits or is_corner else _Verdict.STATE
        if search.is_settled and search.totals[-1].is_exact and label is not Blank.STATE:
            return _Verdict.STATE
        if self.policy.is_published and (is_sure or only_waits):
            # The ends of intervals need not add up.
            return _Verdict.TOTAL if self.policy.only_margins else _Verdict.WRONG_TOTAL
        size = search.values[match.state, match.cells].sum()
        is_large = match.gaps.sum() > -0.2 * size
        if only_waits or (is_sure and is_large):
            return _Verdict.WRONG_TOTAL
        if search.is_settled or self.policy.only_margins:
            return _Verdict.STATE
        if self._mentions_total(label) or (is_large and match.parts.size > 1):
            return _Verdict.DOUBTFUL
        return _Verdict.STATE

    def _keep(self, axis: int, states: np.ndarray, waiting: np.ndarray) -> None:
        """Keep these states. `waiting` has the entries of totals that are yet to be checked, or −1."""
        position = self.axes.index(axis)
        self.labels[axis] = [
            label for label, kept in zip(self.labels[axis], states, strict=True) if kept
        ]
        arrays = [
            array.compress(states, position)
            for array in (self.entries, self.values, self.terms, self.written)
        ]
        if waiting.max() >= 0:
            self.waiting.add(axis)
            sums, n_terms = (array.sum(position, keepdims=True) for array in arrays[1:3])
            entries = waiting.reshape(sums.shape)
            written = entries >= 0
            values = np.where(written, self.table.values[entries], sums)
            extras = entries, values, np.where(written, 1, n_terms), written
            arrays = [np.concatenate(pair, position) for pair in zip(arrays, extras, strict=True)]
        self.entries, self.values, self.terms, self.written = arrays
