"""Tables and facts as one linear program, which is exact but for its open ratios.

A ratio is linear if its denominator is fixed, and a comparison of one ratio with a number is linear
once multiplied out. Any other ratio is open: it gets a column t, and above = t · below is relaxed to
McCormick's (1976) envelope on a box of t and below. The envelope is exact if either side is a point.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..agreement import Slack
from ..domain import Domain
from ..solvers.program import RESOLUTION, cell_limits
from ..tables import Event
from .linear_program import Form, Fraction, LinearProgram, at, combination, scaled
from .masses import EventKey, Masses, event_key
from .quantities import E, Fact, P, Quantity, Ratio, Sum, leaves, numbered

_FIXED = 1e-10  # a form that varies by a smaller share of itself is a constant
_NEGLIGIBLE = 2e-12  # HiGHS drops smaller coefficients, which would leave a row out of balance
_MARGIN = 1e-12  # around a box, for the solver's rounding
_FACT_TOLERANCE = 2e-8


class Undefined(Exception):
    """A denominator is always 0. The argument is the P, E or Ratio that has it."""


class OpenRatio(NamedTuple):
    fraction: Fraction
    above: int  # the columns of its numerator, denominator and value
    below: int
    value: int
    rows: list[int]
    has_sign: bool  # if its denominator takes both signs, it has no envelope


class Relaxation:
    """Every distribution that agrees with the tables and the facts, and perhaps some more.

    `boxes[i]` is [[least value, greatest value], [least denominator, greatest denominator]] of
    `ratios[i]`. A fact may be off by `room`, as a share of its constant.
    """

    def __init__(
        self, masses: Masses, domain: Domain, slack: Slack, facts: Sequence[Fact], room: float
    ) -> None:
        self.masses = masses
        self._domain = domain
        stages = masses.stages
        balance = stages.balance()
        low, high = cell_limits(masses.tables, slack)
        zeros = np.zeros(balance.shape[0])
        matrix = sparse.csr_array(sparse.vstack([stages.cells, balance]))
        self.program = LinearProgram(matrix, np.r_[low, zeros], np.r_[high, zeros])
        self.one = self.program.one
        self.program.add_row(dict.fromkeys(stages.root.unknowns.tolist(), 1.0), 1, 1)
        self._share_totals()
        self.ratios: list[OpenRatio] = []
        self.boxes: list[np.ndarray] = []
        self._events: dict[EventKey, Form] = {(): self.one}
        self._constants: dict[frozenset, float | None] = {}
        self._open: dict[tuple[frozenset, frozenset], Form] = {}
        self._never_positive: list[Form] = []
        self.denominators: list[Form] = []  # of the facts that are linear once multiplied out
        # The plainest facts go first, since they may fix the evidence of the others.
        for fact in sorted(facts, key=lambda fact: len(self.evidence(fact.left - fact.right))):
            with suppress(Undefined):  # a fact about an impossible case says nothing
                self._state(fact, room)

    def _share_totals(self) -> None:
        """Where counts lie in intervals, every cell is its count over one and the same total."""
        cells, start = self.masses.stages.cells, 0
        for table in self.masses.tables:
            if table.counts is not None:
                scale = self.program.add_column(low=0)
                ends = table.counts.reshape(2, -1).T / table.counts[1].sum()
                for row, (low, high) in enumerate(ends.tolist(), start):
                    unknowns = cells.indices[cells.indptr[row] : cells.indptr[row + 1]]
                    cell = dict.fromkeys(unknowns.tolist(), 1.0)
                    self.program.add_row(cell | {scale: -low}, low=0)
                    self.program.add_row(cell | {scale: -high}, high=0)
            start += table.low.size

    def probability(self, event: Event) -> Form:
        key = event_key(event)
        if key not in self._events:
            column = self.program.define(dict.fromkeys(self.masses.unknowns(event).tolist(), 1.0))
            self._events[key] = {column: 1.0}
        return self._events[key]

    def evidence(self, *quantities: Quantity) -> list[Form]:
        """The probability of each distinct event that they are conditional on."""
        events = (numbered(leaf, self._domain).evidence for q in quantities for leaf in leaves(q))
        return list({event_key(e): self.probability(e) for e in events if e}.values())

    def _state(self, fact: Fact, room: float) -> None:
        excess = fact.left - fact.right
        assert isinstance(excess, Sum)
        above, below = self.fraction(excess)
        if below != self.one and not any(ratio.value in above | below for ratio in self.ratios):
            self.denominators.append(below)
        allowance = room * max(abs(excess.constant), 1e-3)
        largest = max(map(abs, above.values()), default=1.0)
        for sign in {"<=": [1], ">=": [-1], "==": [1, -1]}[fact.relation]:
            form = combination([(sign / largest, above), (-allowance / largest, below)])
            self.program.add_row(form, high=0)
            self._never_positive.append(form)

    def fraction(self, quantity: Quantity) -> Fraction:
        """The quantity as one ratio of linear forms, with as few open ratios in it as can be."""
        if isinstance(quantity, Ratio):
            return self._divided(quantity)
        if isinstance(quantity, Sum):
            return self._added(quantity)
        assert isinstance(quantity, P | E)
        parts, evidence = numbered(quantity, self._domain)
        above = combination((weight, self.probability(event)) for weight, event in parts if weight)
        return Fraction(above, self.probability(evidence))

    def _added(self, total: Sum) -> Fraction:
        groups: dict[frozenset, tuple[Fraction, Quantity]] = {}  # by denominator
        for weight, term in total.terms:
            above, below = self.fraction(term)
            key = frozenset(below.items())
            so_far = groups[key][0].above if key in groups else {}
            groups[key] = Fraction(combination([(1, so_far), (weight, above)]), below), term
        linear = scaled(total.constant, self.one)
        fractions = []
        for fraction, term in groups.values():
            if len(groups) == 1 or self._fixed_denominator(fraction, term) is None:
                fractions.append((fraction, term))
            else:
                linear = combination([(1, linear), (1, self._linear(fraction, term))])
        if len(fractions) == 1 and (constant := self._constant(linear)) is not None:
            above, below = fractions[0][0]
            return Fraction(combination([(1, above), (constant, below)]), below)
        forms = [linear, *(self._linear(*fraction) for fraction in fractions)]
        return Fraction(combination((1, form) for form in forms), self.one)

    def _divided(self, ratio: Ratio) -> Fraction:
        first, second = self.fraction(ratio.numerator), self.fraction(ratio.denominator)
        if first.below == second.below:
            above, below = first.above, second.above
        elif (constant := self._constant_ratio(second, ratio.denominator)) is not None:
            above, below = first.above, scaled(constant, first.below)
        elif (constant := self._constant_ratio(first, ratio.numerator)) is not None:
            above, below = scaled(constant, second.below), second.above
        else:
            above = self._linear(first, ratio.numerator)
            below = self._linear(second, ratio.denominator)
        least, most = self.program.span(below)
        if least >= -_FIXED:
            return Fraction(above, below)
        if most <= _FIXED:
            return Fraction(scaled(-1, above), scaled(-1, below))
        return Fraction(self._opened(Fraction(above, below), has_sign=False), self.one)

    def _constant(self, form: Form) -> float | None:
        """Its value, if the tables and the facts so far leave it only one."""
        if form.keys() <= self.one.keys():
            return sum(form.values())
        key = frozenset(form.items())
        if key not in self._constants:
            least, most = self.program.span(form)
            is_fixed = most - least <= _FIXED * min(abs(least), abs(most)) + RESOLUTION / 10
            self._constants[key] = (least + most) / 2 if is_fixed and least > -math.inf else None
        return self._constants[key]

    def _fixed_denominator(self, fraction: Fraction, source: Quantity) -> float | None:
        constant = self._constant(fraction.below)
        if constant is not None and constant <= RESOLUTION:
            raise Undefined(source)
        return constant

    def _constant_ratio(self, fraction: Fraction, source: Quantity) -> float | None:
        below = self._fixed_denominator(fraction, source)
        above = None if below is None else self._constant(fraction.above)
        return None if above is None or below is None else above / below

    def _linear(self, fraction: Fraction, source: Quantity) -> Form:
        constant = self._fixed_denominator(fraction, source)
        return self._opened(fraction) if constant is None else scaled(1 / constant, fraction.above)

    def _opened(self, fraction: Fraction, has_sign: bool = True) -> Form:
        above, below = fraction
        # Every a · t + b shares the column of t, or else they would part where the evidence is 0.
        column = min(below)
        offset = above.get(column, 0.0) / below[column]
        above = combination([(1, above), (-offset, below)])
        weight = max(above.values(), key=abs, default=1.0)
        above = scaled(1 / weight, above)
        key = frozenset(above.items()), frozenset(below.items())
        if key not in self._open:
            program = self.program
            box = np.array([[-math.inf, math.inf], program.span(below)])
            if has_sign:
                box[0, 0] = program.least_ratio(Fraction(above, below)).value - _MARGIN
                box[0, 1] = _MARGIN - program.least_ratio(Fraction(scaled(-1, above), below)).value
                box[1] = max(box[1, 0] * (1 - _MARGIN), 0), box[1, 1] * (1 + _MARGIN)
            columns = program.define(above), program.define(below), program.add_column()
            rows = [program.add_row({columns[0]: 1.0}) for _ in range(4)]
            self.ratios.append(OpenRatio(Fraction(above, below), *columns, rows, has_sign))
            self.boxes.append(box)
            self.confine(self.ratios[-1], box)
            self._open[key] = {columns[2]: 1.0}
        return combination([(weight, self._open[key]), (offset, self.one)])

    def confine(self, ratio: OpenRatio, box: np.ndarray) -> None:
        """At each corner (t, d) of the box, (value − t) · (below − d) has a known sign."""
        box = np.where(abs(box) < _NEGLIGIBLE, 0.0, box)
        self.program.limit_column(ratio.value, *box[0])
        self.program.limit_column(ratio.below, *box[1])
        is_linear = box[1, 0] == box[1, 1]
        for row, (i, j) in zip(ratio.rows, product((0, 1), repeat=2), strict=True):
            t, d = 0.0 if is_linear else box[0, i], box[1, j]
            if math.isinf(t) or math.isinf(d):
                self.program.change_row(row, {}, -math.inf, math.inf)
            else:
                limits = (-t * d, math.inf) if i == j else (-math.inf, -t * d)
                self.program.change_row(row, {ratio.below: -t, ratio.value: -d}, *limits)

    def linearise(self, ratio: OpenRatio, point: np.ndarray) -> None:
        """Put the tangent of above = value · below at this point in place of its envelope."""
        d = point[ratio.below]
        t = point[ratio.above] / d if abs(d) > RESOLUTION else point[ratio.value]
        self.confine(ratio, np.array([[-math.inf, math.inf]] * 2))
        self.program.change_row(ratio.rows[0], {ratio.below: -t, ratio.value: -d}, -t * d, -t * d)

    def realised(self, point: np.ndarray, tolerance: float = _FACT_TOLERANCE) -> np.ndarray | None:
        """The point with its open ratios' true values; None if one is 0 / 0 or a fact then fails."""
        point = point.copy()
        for ratio in self.ratios:
            point[ratio.above], point[ratio.below] = (at(form, point) for form in ratio.fraction)
            if abs(point[ratio.below]) <= 100 * RESOLUTION:
                return None
            point[ratio.value] = point[ratio.above] / point[ratio.below]
        is_broken = any(at(form, point) > tolerance for form in self._never_positive)
        return None if is_broken else point

    def most_positive(self, forms: Sequence[Form]) -> tuple[float, np.ndarray]:
        """The greatest value, up to 1, that all these forms can have at once, and a point there."""
        least = self.program.add_column(-1, 1)
        for form in forms:
            self.program.add_row(form | {least: -1.0}, low=0)
        value, point = self.program.minimise({least: -1.0})
        assert point is not None
        return -value, point
