"""Find, on one axis of a table, the states whose cells are the sums of other states' cells.

Any state may equal a sum by accident. So each match is weighed by a rough chance of that accident,
and the less a label sounds like a total, the smaller the chance must be.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cache, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..._run.state import cached_property
from .rounding import common_step


class Caption(IntEnum):
    """What a label says of itself, from the least telling to the most."""

    KEPT = auto()  # the user says that it is a state
    PLAIN = auto()
    MAYBE = auto()  # All, Both sexes
    SUBTOTAL = auto()  # Subtotal, Owned: Total
    TOTAL = auto()


class Reach(Enum):
    """Which states a total sums."""

    ALL_OTHERS = auto()
    NEIGHBOURS = auto()
    SCATTERED = auto()


class Match(NamedTuple):
    """A state beside the sum of some others, in the cells that both have."""

    state: int
    parts: np.ndarray
    reach: Reach
    cells: np.ndarray
    gaps: np.ndarray  # the state less the sum
    fits: np.ndarray  # whether rounding or disclosure control could leave each gap
    is_exact: bool  # to the last digit
    chance: float  # that so good a match is an accident
    chance_if_designed: float  # the same, were the table made of round numbers and simple ratios


# A state is set aside if the chance of an accident is below this.
_ACCEPTED = {Caption.PLAIN: 1e-4, Caption.MAYBE: 0.02, Caption.SUBTOTAL: 0.25, Caption.TOTAL: 0.25}
WORTH_A_NOTE = 0.05
# Totals are common in published tables, and rare in what pandas has counted.
_SCEPTICISM_OF_FRAMES = 10
_ROUGH_SHARE = 0.03  # a total may include a few cases that are in no state
_FEW_STATES = 40  # up to here, every run of neighbours is weighed
_MOST_FOR_SUBSETS = 12  # and up to here, every set of states
_MOST_UNSURE = 8
_ENOUGH_CELLS = 8  # to choose among the sets by


@dataclass
class SumSearch:
    """The arrays have a row for each state, and a column for each cell of the other axes."""

    values: np.ndarray
    terms: np.ndarray  # how many written numbers make up each value
    written: np.ndarray  # whether the value itself is in the table
    telling: np.ndarray  # for each column: false if it looks like a total of the others
    captions: list[Caption]
    step: float  # the last digit
    is_rounded: bool
    is_published: bool
    totals: list[Match] = field(default_factory=list)
    suspects: dict[int, Match] = field(default_factory=dict)  # the best match of each other state
    is_settled: bool = False  # a total of all the rest has shown that they are states

    def __post_init__(self) -> None:
        self._scepticism = 1 if self.is_published else _SCEPTICISM_OF_FRAMES
        self.live = np.ones(len(self.captions), bool)
        ranks = np.fromiter(self.captions, int)
        self.is_named = ranks > Caption.PLAIN
        self._is_plain = ranks == Caption.PLAIN
        self._sizes = self.values.sum(axis=1)
        self._count_step = common_step(self.values) if self.step == 1 else self.step

    @cached_property
    def _resolution(self) -> float:
        """The least difference that tells. Shares of few rows have many digits, but few values."""
        if self.step:
            return self.step
        differences = np.diff(np.unique(np.append(self.values, 0)))
        return float(differences.min(initial=1, where=differences > 1e-9 * self.values.max()))

    def run(self, subtotals: bool) -> None:
        """Inner subtotals go first, as the totals around them then match what is left."""
        while not self.is_settled:
            if self._take(self._sums_of_all()):
                continue
            live = np.flatnonzero(self.live)
            if not subtotals or live.size < 3:
                return
            by_size = live[np.argsort(self._sizes[live], kind="stable")]
            promising = self._promising(by_size)
            if not promising.any():
                return
            largest = int(by_size[-1])
            smaller = by_size[:-1][promising[by_size[:-1]]].tolist()
            if not (
                self._take(self._sums_of_neighbours(smaller))
                or self._take_with_unsure(largest)
                or self._take(self._scattered_sums(by_size, promising))
            ):
                return

    def doubts(self) -> list[Match]:
        """The states that were kept, and yet may well be totals."""
        has_subtotals = any(match.reach is not Reach.ALL_OTHERS for match in self.totals)

        def is_doubtful(match: Match) -> bool:
            named = self.captions[match.state] > Caption.PLAIN
            if match.reach is Reach.ALL_OTHERS and match.is_exact:
                is_in_every_cell = bool(self.written[match.state].all())
                if named or (is_in_every_cell and match.parts.size > 1):
                    return True
            if match.reach is Reach.ALL_OTHERS and self._is_rough_margin(match):
                return True
            if has_subtotals and match.reach is Reach.NEIGHBOURS:  # one seldom comes alone
                return match.chance < 1
            return match.chance < (_ACCEPTED[Caption.TOTAL] if named else WORTH_A_NOTE)

        if self.is_settled:
            return []
        found = [m for state, m in self.suspects.items() if self.live[state] and is_doubtful(m)]
        return [*self._duplicates(), *found] if has_subtotals else found

    def _is_rough_margin(self, match: Match) -> bool:
        """Whether a published state stands like a margin, and is within a few per cent of one."""
        if not (self.is_published and match.cells.size > 1 and match.parts.size > 1):
            return False
        rounding = (match.parts.size + 1) * self._count_step / 2 if self.is_rounded else 0
        allowed = np.maximum(_ROUGH_SHARE * self.values[match.state, match.cells], rounding)
        return bool((abs(match.gaps) <= allowed).all()) and self._stands_like_a_margin(match)

    def _duplicates(self) -> Iterator[Match]:
        """States that repeat the one before, as the subtotal of a group of one does."""
        live = np.flatnonzero(self.live)
        values = self.values[live]
        is_near = (abs(np.diff(values, axis=0)) <= self._slack(values[1:], np.array(1))).all(axis=1)
        for place in np.flatnonzero(is_near).tolist():
            before, state = live[place : place + 2].tolist()
            if Caption.KEPT not in (self.captions[before], self.captions[state]):
                match = self._compare(state, np.array([before]), Reach.NEIGHBOURS, live.size)
                if match.chance < WORTH_A_NOTE or (match.is_exact and match.chance < 1):
                    yield match

    def against_all_others(self, state: int) -> Match:
        return self._compare(state, self._others(state), Reach.ALL_OTHERS, self._places(state))

    def _others(self, state: int) -> np.ndarray:
        live = np.flatnonzero(self.live)
        return live[live != state]

    def _places(self, state: int) -> int:
        """How many states had as good a claim to be the total of all others."""
        if self.captions[state] > Caption.PLAIN:
            return 1
        return 2 if state in (0, self.live.size - 1) else 2 * self.live.size

    def _slack(self, totals: np.ndarray, n_terms: np.ndarray) -> np.ndarray:
        """How far a true total may lie from the sum of its cells."""
        rounding = (n_terms + 1) * self.step / 2
        if self.step < 1:
            return rounding + 1e-6 * totals
        coarse_rounding = np.minimum(rounding * self._count_step, 0.05 * totals + 10)
        perturbation = np.minimum(5 * np.sqrt(n_terms + 1), 0.3 * totals + 3)
        return reduce(np.maximum, [rounding, coarse_rounding, perturbation, 0.005 * totals])

    def _compare(self, state: int, parts: np.ndarray, reach: Reach, tries: float) -> Match:
        """`tries` is the number of such comparisons that could have been made."""
        parts = parts[self.live[parts]]
        n_terms = self.terms[parts].sum(axis=0)
        cells = np.flatnonzero(self.written[state] & (n_terms > 0))
        n_terms, totals = n_terms[cells], self.values[state, cells]
        pieces = self.values[np.ix_(parts, cells)]
        gaps = totals - pieces.sum(axis=0)
        fits = abs(gaps) <= self._slack(totals, n_terms)
        if self.is_rounded and self.captions[state] is Caption.TOTAL:
            fits |= abs(gaps) <= (n_terms + 1) * self._count_step / 2
        digit = self.step if self.step < 1 or self.is_rounded else 0
        is_exact = bool((abs(gaps) <= (n_terms + 1) * digit / 2 + 1e-6 * totals).all())
        used = (totals > 0) & self.telling[cells]
        if not used.any():
            used = totals > 0
        chances = _chances(totals[used], pieces[:, used], gaps[used], fits[used], self._resolution)
        chance, if_designed = (tries * self._scepticism * c for c in chances)
        return Match(state, parts, reach, cells, gaps, fits, is_exact, chance, if_designed)

    def _is_total(self, match: Match) -> bool:
        caption = self.captions[match.state]
        if not (match.cells.size and match.fits.all()):
            return False
        untested = self.written[match.state] & self.telling & (self.values[match.state] > 0)
        untested[match.cells] = False
        if caption <= Caption.MAYBE and untested.any():
            return False
        if caption is Caption.PLAIN:
            return match.chance_if_designed < _ACCEPTED[caption]
        if match.reach is Reach.ALL_OTHERS:
            if caption > Caption.MAYBE:
                return True
            if match.is_exact and self._stands_like_a_margin(match):
                return True
        is_beside_its_parts = match.reach is Reach.NEIGHBOURS and caption is Caption.SUBTOTAL
        if is_beside_its_parts and (match.parts.size > 1 or match.is_exact):
            return True
        return match.chance < _ACCEPTED[caption]

    def _stands_like_a_margin(self, match: Match) -> bool:
        """Whether the state comes first or last, in every group, and does not just repeat one cell."""
        # pandas puts its margins last, but the commonest state first.
        is_first = match.state < match.parts.min() and self.is_published
        is_at_an_end = is_first or match.state > match.parts.max()
        has_parts = self.terms[match.parts].any(axis=0) & self.telling
        is_everywhere = bool(self.written[match.state, has_parts].all())
        return is_at_an_end and is_everywhere and match.parts.size * match.cells.size > 1

    def _take(self, matches: Iterable[Match]) -> bool:
        """Set aside those that are totals, and say whether any was."""
        before = len(self.totals)
        for match in matches:
            if self._is_total(match):
                self._set_aside(match)
            elif match.cells.size:
                known = self.suspects.setdefault(match.state, match)
                if match.chance < known.chance:
                    self.suspects[match.state] = match
        return len(self.totals) > before

    def _set_aside(self, match: Match) -> None:
        self.totals.append(match)
        self.live[match.state] = False
        if match.reach is Reach.ALL_OTHERS:
            has_states = self.terms[self.live].any(axis=0)
            untested = np.delete(has_states & self.telling, match.cells)
            self.is_settled = bool(self.telling[match.cells].any() and not untested.any())

    def _sums_of_all(self) -> Iterator[Match]:
        """States that are roughly the sum of all the others, in at least half of their cells."""
        rest = self.values[self.live].sum(axis=0) - self.values
        has_parts = self.written & (self.terms[self.live].sum(axis=0) > self.terms)
        near = has_parts & (abs(self.values - rest) <= 0.15 * rest + 10 * self._count_step)
        likely = self.live & (self.is_named | self._is_plain) & near.any(axis=1)
        likely &= 2 * near.sum(axis=1) >= has_parts.sum(axis=1)
        if self.live.size > _FEW_STATES:
            # Among many small groups, some state is always about as large as the rest of its own.
            is_exact = ((self.values == rest) | ~has_parts).all(axis=1)
            likely &= self.is_named | is_exact | self.written.all(axis=1)
        for state in sorted(np.flatnonzero(likely).tolist(), key=lambda s: -self.values[s].max()):
            if not self.is_settled and (self.live.sum() > 2 or self.is_named[state]):
                yield self.against_all_others(state)

    def _sums_of_neighbours(self, states: list[int]) -> Iterator[Match]:
        for state in states:
            yield from self._best(state, self._runs(state, Reach.NEIGHBOURS), Reach.NEIGHBOURS)

    def _promising(self, by_size: np.ndarray) -> np.ndarray:
        """A quick pass over all states, for those that are worth a closer look."""
        is_short = by_size.size <= _MOST_FOR_SUBSETS
        near = self._near_a_subset(by_size) if is_short else self._near_a_run()
        return self.live & (self.is_named | (self._is_plain & near))

    def _near_a_subset(self, by_size: np.ndarray) -> np.ndarray:
        """Which states are near the sum of two or more smaller ones, in the first few cells."""
        values = self.values[by_size, :_ENOUGH_CELLS]
        subsets = _subsets(by_size.size - 1)
        sums = subsets @ values[:-1]
        slack = self._slack(values, np.array(by_size.size))
        found = np.zeros(self.live.size, bool)
        for place in range(2, by_size.size):
            near = (abs(sums[: 2**place] - values[place]) <= slack[place]).all(axis=1)
            found[by_size[place]] = near.any() and subsets[: 2**place][near].sum(axis=1).max() > 1
        return found

    def _near_a_run(self) -> np.ndarray:
        """Which states are near the sum of a run beside them, and unlikely to be so by chance."""
        live = np.flatnonzero(self.live)
        values = self.values[live]
        running = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
        ends, sizes, places = running.sum(axis=1), self._sizes[live], np.arange(live.size)
        before = _nearest(ends, ends[places] - sizes), places
        after = places + 1, _nearest(ends, ends[places + 1] + sizes)
        found = np.zeros(self.live.size, bool)
        for starts, stops in (before, after):
            gaps = abs(values - (running[stops] - running[starts]))
            near = (gaps <= self._slack(values, abs(stops - starts)[:, None])).all(axis=1)
            if live.size > _FEW_STATES:
                factors = np.minimum((2 * gaps + self._resolution) / np.maximum(values, 1e-300), 1)
                near &= 4 * live.size * self._scepticism * factors.prod(axis=1) < WORTH_A_NOTE
            found[live] |= near & (stops - starts > 1)
        return found

    def _runs(self, state: int, reach: Reach) -> list[tuple[np.ndarray, float]]:
        """Runs of other states whose sum comes nearest, each with its number of rivals."""
        others = self._others(state)
        size = self.values[state] @ self.written[state]
        ends = np.r_[0, np.cumsum(self.values[others] @ self.written[state])]
        if reach is Reach.NEIGHBOURS:
            place = np.searchsorted(others, state)
            start, stop = _nearest(ends, ends[place] + np.array([-size, size]))
            runs = [others[start:place], others[place:stop]]
            return [(run, 2 * run.size) for run in runs]
        stops = _nearest(ends, ends + size)
        start = np.argmin(abs(ends[stops] - ends - size))
        run = others[start : stops[start]]
        return [(run, others.size * run.size)]

    def _best(
        self, state: int, choices: list[tuple[np.ndarray, float]], reach: Reach
    ) -> list[Match]:
        """The best of these sets of parts, if any fits. Only a subtotal by name can have one part."""
        caption = self.captions[state]
        fewest = 1 if caption is Caption.SUBTOTAL and reach is Reach.NEIGHBOURS else 2
        claimants = self.live.size if caption is Caption.PLAIN else 1
        matches = [
            self._compare(state, parts, reach, rivals * claimants)
            for parts, rivals in choices
            if np.count_nonzero(self._sizes[parts]) >= fewest
        ]
        fitting = [match for match in matches if match.cells.size and match.fits.all()]
        return sorted(fitting, key=lambda match: abs(match.gaps).max())[:1]

    def _take_with_unsure(self, state: int) -> bool:
        """A total that adds up only without some unsure subtotals proves them, as they prove it."""
        unsure = [
            match
            for other, match in self.suspects.items()
            if self.live[other] and other != state and match.reach is Reach.NEIGHBOURS
        ]
        if not unsure or self.captions[state] is Caption.KEPT:
            return False
        unsure = sorted(unsure, key=lambda match: match.chance)[:_MOST_UNSURE]
        others = self._others(state)
        excess = (self.values[others].sum(axis=0) - self.values[state]) @ self.written[state]
        sizes = {match.state: self.values[match.state] @ self.written[state] for match in unsure}
        groups = (group for n in range(len(unsure)) for group in combinations(unsure, n + 1))
        group = min(groups, key=lambda group: abs(excess - sum(sizes[m.state] for m in group)))
        parts = np.setdiff1d(others, [match.state for match in group])
        match = self._compare(
            state, parts, Reach.ALL_OTHERS, 2 ** len(unsure) * self._places(state)
        )
        support = math.prod(min(subtotal.chance, 1) for subtotal in group)
        match = match._replace(chance=match.chance * support)
        are_exact = all(each.is_exact for each in (*group, match))
        if not (self._is_total(match) and (are_exact or match.chance < WORTH_A_NOTE)):
            self._take([match] if match.fits.all() else [])
            return False
        for subtotal in (*group, match):
            self._set_aside(subtotal)
        return True

    def _scattered_sums(self, by_size: np.ndarray, promising: np.ndarray) -> Iterator[Match]:
        """Sums of states that stand anywhere, as after sorting."""
        is_short = by_size.size <= _MOST_FOR_SUBSETS
        for place in np.flatnonzero(promising[by_size]).tolist():
            state = int(by_size[place])
            caption = self.captions[state]
            is_largest = place == by_size.size - 1
            # The largest "Total" must sum all the rest: what it left out could be counted twice.
            if caption is Caption.TOTAL and is_largest:
                continue
            if is_largest:
                yield from self._sums_of_neighbours([state])
            if self.live[state] and caption > Caption.PLAIN:
                yield from self._best(state, self._runs(state, Reach.SCATTERED), Reach.SCATTERED)
            if self.live[state] and is_short and place > 1:
                yield from self._best_subset(state, by_size[:place])

    def _best_subset(self, state: int, smaller: np.ndarray) -> list[Match]:
        subsets = _subsets(smaller.size)
        cells = np.flatnonzero(self.written[state])[:_ENOUGH_CELLS]
        totals = self.values[state, cells]
        gaps = abs(subsets @ self.values[smaller][:, cells] - totals)
        best = np.argmin(gaps.sum(axis=1))
        if (gaps[best] > self._slack(totals, subsets[best].sum())).any():
            return []
        parts = np.sort(smaller[subsets[best] > 0])
        return self._best(state, [(parts, len(subsets))], Reach.SCATTERED)


@cache
def _subsets(n: int) -> np.ndarray:
    """A row of ones and zeros for each subset. The first 2^k have only the first k members."""
    return ((np.arange(2**n)[:, None] >> np.arange(n)) & 1).astype(float)


def _nearest(ascending: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    above = np.clip(np.searchsorted(ascending, wanted), 1, ascending.size - 1)
    return np.where(ascending[above] - wanted <= wanted - ascending[above - 1], above, above - 1)


def _chances(
    totals: np.ndarray, pieces: np.ndarray, gaps: np.ndarray, fits: np.ndarray, step: float
) -> tuple[float, float]:
    """How likely a state is to come so near to the sum of the pieces: in data, and by design.

    Its overall size must match, and then each cell but one. A cell counts only as far as its pieces
    stray from their usual proportions: shares of 0.2, 0.3 and 0.5 add up in every group alike.
    """
    if not (fits.any() and pieces.any()):
        return 1.0, 1.0
    unit = max(step, 1e-6 * totals.max())
    window = 2 * abs(gaps[fits]).max() + unit
    usual = np.outer(pieces.sum(axis=1), pieces.sum(axis=0) / pieces.sum())
    stray = np.linalg.norm(pieces - usual, axis=0) - unit
    factors = np.where(fits, window / np.maximum(4 * stray, window), 10)
    log_further = np.sort(np.log(factors))[1:].sum()
    further = math.exp(min(log_further, 10))
    roundness = 1
    if pieces.max() < 2**53 * unit:
        roundness = max(int(np.gcd.reduce(np.round(pieces / unit).astype(np.int64), axis=None)), 1)
    size = max(totals[fits].sum(), window)
    overall = window / size
    if further < 1:
        return overall * further, overall * further * roundness**2
    chance = max(overall, roundness * unit / size) * further
    is_lone_exact_cell = totals.size == 1 and window < 2 * unit
    return chance, chance if is_lone_exact_cell else 1.0
