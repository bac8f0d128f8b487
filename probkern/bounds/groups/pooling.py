"""Bounds for all groups together, from a small linear program for each.

An event's probability is the weighted sum of its probabilities in the groups, and no group
constrains another. So the least value of a linear form is the sum of the groups' least values, and
Dinkelbach's iteration turns that into the least value of a ratio.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..facts.arithmetic import Ends, interval_of, overlap, trivial_interval
from ..facts.knowledge import Knowledge
from ..facts.linear_program import Form, Fraction, at, combination, scaled
from ..facts.masses import arrange, event_key
from ..facts.quantities import E, P, Quantity, Ratio, Sum, events_of, numbered
from ..facts.relaxation import Relaxation
from ..results import Interval, Reasons
from ..solvers.program import RESOLUTION, solver_failure
from ..tables import Event

_MOST_STEPS = 50
_EVERYONE: Form = {0: 1.0}


class Pool:
    """Bounds one question over all the groups.

    Its linear forms have a column for each event of the question. The first is the whole population.
    """

    def __init__(
        self, groups: Sequence[Knowledge], weights: np.ndarray, question: Quantity
    ) -> None:
        """`weights` has the least and the greatest size of each group."""
        self._question = question
        self._domain = groups[0].domain
        self._weights = weights / weights[1].sum()
        asked = list(events_of([question], self._domain))
        events = {event_key(event): event for event in [{}, *asked]}
        self._columns = {key: column for column, key in enumerate(events)}
        self._programs = [_program(group, asked) for group in groups]
        self._forms = [
            list(map(program.probability, events.values())) for program in self._programs
        ]
        self._found: dict[frozenset, np.ndarray] = {}

    def bounds(self) -> Interval:
        """Exact if the weights are, the facts are linear, and the question is one ratio."""
        fraction = self._fraction(self._question)
        if fraction is None:
            ends = interval_of(self._question, lambda leaf: self._ends(self._of_leaf(leaf)))
        else:
            ends = overlap(self._ends(fraction), trivial_interval(self._question, self._domain))
        is_exact = (
            fraction is not None
            and np.allclose(self._weights[0], self._weights[1], rtol=1e-12, atol=0)
            and not any(program.ratios for program in self._programs)
        )
        reasons = Reasons(self._domain)
        return Interval(min(ends), max(ends), "lp" if is_exact else "relaxation", None, reasons)

    def _least(self, form: Form) -> np.ndarray:
        """The mass of each event, where the form is least."""
        key = frozenset(form.items())
        if key not in self._found:
            masses = np.empty((len(self._programs), len(self._columns)))
            for row, (relaxation, forms) in enumerate(
                zip(self._programs, self._forms, strict=True)
            ):
                own = combination((weight, forms[column]) for column, weight in form.items())
                point = relaxation.program.minimise(own).point
                assert point is not None
                masses[row] = [at(event, point) for event in forms]
            values = masses[:, list(form)] @ list(form.values())
            smallest, largest = self._weights  # a group that adds to the form is made small
            self._found[key] = np.where(values > 0, smallest, largest) @ masses
        return self._found[key]

    def _least_ratio(self, above: Form, below: Form) -> float:
        masses = self._least(scaled(-1, below))
        if at(below, masses) <= RESOLUTION:
            return math.nan
        for _ in range(_MOST_STEPS):
            value = at(above, masses) / at(below, masses)
            excess = combination([(1, above), (-value, below)])
            masses = self._least(excess)
            if at(below, masses) <= RESOLUTION and at(excess, masses) < -100 * RESOLUTION:
                return -math.inf
            if at(excess, masses) >= -1e-12 * max(abs(value), 1) * at(below, masses) - RESOLUTION:
                return value - 1e-9 * abs(value)
        raise solver_failure("Dinkelbach's iteration did not converge")

    def _ends(self, fraction: Fraction) -> Ends:
        above, below = fraction
        return self._least_ratio(above, below), 0.0 - self._least_ratio(scaled(-1, above), below)

    def _of_leaf(self, leaf: P | E) -> Fraction:
        parts, evidence = numbered(leaf, self._domain)
        above = combination(
            (weight, {self._columns[event_key(event)]: 1.0}) for weight, event in parts if weight
        )
        return Fraction(above, {self._columns[event_key(evidence)]: 1.0})

    def _over_everyone(self, fraction: Fraction | None) -> Form | None:
        """Its numerator over the whole population, if its denominator is a fixed share of that."""
        if fraction is None:
            return None
        if fraction.below == _EVERYONE:
            return fraction.above
        points = self._least(fraction.below), self._least(scaled(-1, fraction.below))
        least, most = (at(fraction.below, masses) for masses in points)
        is_fixed = most > RESOLUTION and most - least <= 1e-10 * most
        return scaled(1 / most, fraction.above) if is_fixed else None

    def _fraction(self, quantity: Quantity) -> Fraction | None:
        """The quantity as one ratio of linear forms, whose denominator is never negative."""
        if isinstance(quantity, Ratio):
            above = self._over_everyone(self._fraction(quantity.numerator))
            below = self._over_everyone(self._fraction(quantity.denominator))
            if above is None or below is None or at(below, self._least(below)) < -RESOLUTION:
                return None
            return Fraction(above, below)
        if not isinstance(quantity, Sum):
            assert isinstance(quantity, P | E)
            return self._of_leaf(quantity)
        fractions = [self._fraction(term) for _, term in quantity.terms]
        below = fractions[0].below if fractions and fractions[0] else _EVERYONE
        if all(fraction and fraction.below == below for fraction in fractions):
            forms = [fraction.above if fraction else None for fraction in fractions]
        else:
            forms, below = list(map(self._over_everyone, fractions)), _EVERYONE
        terms = [(quantity.constant, below)]
        for (weight, _), form in zip(quantity.terms, forms, strict=True):
            if form is None:
                return None
            terms.append((weight, form))
        return Fraction(combination(terms), below)


def _program(group: Knowledge, asked: list[Event]) -> Relaxation:
    """One group's program, with as much room for rounding as it needs to have a solution."""
    stated = group.stated_events
    masses = arrange(group.tables(stated + asked), group.domain.sizes, stated, asked)

    def once_feasible(relaxation: Relaxation) -> Relaxation:
        relaxation.program.minimise({})
        return relaxation

    return group.solved(masses, once_feasible)
