"""Answer any question from tables and facts. Plain ones go on to the tables' own solver."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from .. import confidence_limits
from ..domain import Domain, abridged
from ..errors import ContradictionError, ImpossibleEvidenceError, NoValueError
from ..results import Interval, Reasons, costliest
from ..solvers.program import RESOLUTION, deciding_cells, solver_failure
from ..solvers.solver import Solver, too_wide
from ..tables import Event, Table, Term, negated
from ..witness import Witness, peel_witness
from .arithmetic import Ends, interval_of, overlap, trivial_interval, weighted_sum
from .branching import End, least_value
from .contradictions import ROOMS, can_hold, empties_a_group, smallest_conflict
from .linear_program import Fraction, Infeasible, at, scaled
from .masses import EventKey, Masses, TooWide, arrange, event_key
from .quantities import E, Fact, P, Quantity, Ratio, event_and_evidence, events_of, leaves, numbered
from .relaxation import Relaxation, Undefined

T = TypeVar("T")

_SHARE_FOR_FACTS = 0.2  # of 1 − confidence, for one probability


@dataclass(frozen=True)
class Knowledge:
    """Checked tables, and facts that are taken as certain."""

    solver: Solver
    facts: Sequence[Fact]
    chosen_tree: bool = False  # the tables were picked by looking at the sample that they count

    @property
    def domain(self) -> Domain:
        return self.solver.domain

    @property
    def sides(self) -> list[Quantity]:
        """Each fact's left side less its right."""
        return [fact.left - fact.right for fact in self.facts]

    @property
    def stated_events(self) -> list[Event]:
        """Those whose probabilities the facts speak of."""
        return list(events_of(self.sides, self.domain))

    def is_plain(self, variables: Iterable[int]) -> bool:
        """Whether the tables' own solver can answer about these variables."""
        if any(table.counts is not None for table in self.solver.tables):
            return False
        if self.facts or not self.solver.tables:
            return False
        return self.solver.free.isdisjoint(variables)

    def check(self) -> None:
        """Raise ContradictionError if the facts cannot hold."""
        stated = self.stated_events
        tables = self.tables(stated)
        try:
            arrange(tables, self.domain.sizes, stated)
        except TooWide:
            tables = _margins(tables, stated)
        if not can_hold(tables, self.facts, self.domain, self.solver.slack):
            raise self._contradiction(tables)

    def tables(self, events: Sequence[Event] | None = None) -> list[Table]:
        """Those that bear on the events, or all. With a confidence, their cells are intervals."""
        solver = self.solver
        if solver.confidence is not None:
            return confidence_limits.population_tables(
                solver.tables, 1 - solver.confidence, self.domain.sizes, self.chosen_tree
            )
        if events is None:
            return solver.tables
        return solver.relevant({v for event in events for v in event})

    def probability_bounds(self, query: Event, evidence: Event, method: str) -> Interval:
        if self.is_plain([*query, *evidence]):
            return self.solver.bounds(query, evidence, method)
        # An empty query allows every state.
        query = query or {0: np.ones(self.domain.sizes[0], bool)}
        question = P(self.domain.named(query), self.domain.named(evidence))
        is_sampled = self.solver.confidence is not None
        if is_sampled and replace(self, facts=()).is_plain([*query, *evidence]):
            return self._sampled_bounds(question, method)
        return self._bounds(question, method)

    def _sampled_bounds(self, question: P, method: str) -> Interval:
        """What the tables' own, narrower method and the program with the facts both leave.

        They share the chance of error, in a way that does not depend on the counts.
        """
        asked = _keys(question, self.domain)
        if all(_keys(leaf, self.domain) == asked for side in self.sides for leaf in leaves(side)):
            # The tables add nothing to facts on the question itself, and those cannot err.
            plain = self.solver
            stated = replace(plain, tables=[], confidence=None, separate_samples=False)
        else:
            assert self.solver.confidence is not None
            delta = 1 - self.solver.confidence
            plain = replace(self.solver, confidence=1 - (1 - _SHARE_FOR_FACTS) * delta)
            stated = replace(self.solver, confidence=1 - _SHARE_FOR_FACTS * delta)
        first = plain.bounds(*event_and_evidence(question, self.domain), method)
        second = replace(self, solver=stated)._bounds(question, method)
        lower = max(first, second, key=lambda found: found.lower)
        upper = min(first, second, key=lambda found: found.upper)
        if lower.lower > upper.upper:  # one of them has erred, and that chance is counted already
            return self._bounds(question, method)
        assert lower._reasons is not None
        assert upper._reasons is not None
        ends, used = (lower.lower, upper.upper), costliest(first.method, second.method)
        return self._interval(ends, used, lower._reasons.lower, upper._reasons.upper)

    def bounds(self, question: Quantity, method: str) -> Interval:
        if isinstance(question, P):
            return self.probability_bounds(*event_and_evidence(question, self.domain), method)
        return self._bounds(question, method)

    def _bounds(self, question: Quantity, method: str) -> Interval:
        stated = self.stated_events
        asked = list(events_of([question], self.domain))
        tables = self.tables(stated + asked)
        if method != "best_tree":
            with suppress(TooWide):
                return self._by_program(question, arrange(tables, self.domain.sizes, stated, asked))
        if method == "lp":
            raise too_wide("The linear program")
        ends = interval_of(question, lambda leaf: self._by_best_tree(leaf, tables))
        with suppress(TooWide):
            near = arrange(_margins(tables, stated + asked), self.domain.sizes, stated, asked)
            lower, upper = self._by_program(question, near)
            ends = overlap(ends, (lower, upper))
        return self._interval(ends, "best_tree")

    def _by_best_tree(self, leaf: P | E, tables: list[Table]) -> Ends:
        """From the tables alone, which is valid whatever the facts are."""
        parts, evidence = numbered(leaf, self.domain)
        if not tables or self.solver.free & {v for _, event in parts for v in event}:
            return trivial_interval(leaf, self.domain)
        solver = Solver(tables, self.domain, self.solver.slack)
        found = [(weight, solver.bounds(event, evidence, "best_tree")) for weight, event in parts]
        ends = weighted_sum([(weight, (one.lower, one.upper)) for weight, one in found])
        return overlap(ends, trivial_interval(leaf, self.domain))

    def solved(self, masses: Masses, job: Callable[[Relaxation], T]) -> T:
        """Run a job on the program, with the least room for rounding that the facts need."""
        domain, slack = self.domain, self.solver.slack
        for room in ROOMS:
            with suppress(Infeasible):
                relaxation = Relaxation(masses, domain, slack, self.facts, room)
                if not self.facts or not empties_a_group(relaxation, self.sides, domain, slack):
                    return job(relaxation)
        raise self._contradiction(masses.tables)

    def _end(self, relaxation: Relaxation, question: Quantity, upper: bool) -> End:
        """The least value of the question, or of its negative."""
        try:
            above, below = relaxation.fraction(question)
        except Undefined as error:
            raise self._undefined(error.args[0], relaxation) from None
        end = least_value(relaxation, Fraction(scaled(-1, above) if upper else above, below))
        if end.bound == math.inf:
            raise self._undefined(question, relaxation)
        return end

    def _by_program(self, question: Quantity, masses: Masses) -> Interval:
        def job(relaxation: Relaxation) -> tuple[list[End], list[list[Term]], bool]:
            ends, terms = [], []
            for upper in (False, True):
                ends.append(self._end(relaxation, question, upper))
                is_linear = not relaxation.ratios and math.isfinite(ends[-1].bound)
                prices = relaxation.program.prices()[: masses.stages.cells.shape[0]]
                terms.append(deciding_cells(masses.tables, prices) if is_linear else [])
            return ends, terms, bool(relaxation.ratios)

        (lower, upper), terms, has_branched = self.solved(masses, job)
        ends = _rounded_down(lower.bound), 0.0 - _rounded_down(upper.bound)  # never −0.0
        ends = overlap(ends, trivial_interval(question, self.domain))
        if lower.point is not None and upper.point is not None:
            method = "branch_and_bound" if has_branched else "lp"
            return self._interval(ends, method, terms[0], negated(terms[1]))
        if not isinstance(question, P | E):
            apart = interval_of(question, lambda leaf: self._by_program(leaf, masses)[:2])
            ends = overlap(ends, apart)
        return self._interval(ends, "relaxation")

    def _interval(
        self, ends: Ends, method: str, lower: Sequence[Term] = (), upper: Sequence[Term] = ()
    ) -> Interval:
        reasons = Reasons(self.domain, lower, upper)
        return Interval(float(min(ends)), float(max(ends)), method, self.solver.confidence, reasons)

    def witness(self, question: Quantity, upper: bool) -> Witness:
        everything = range(len(self.domain.sizes))
        if isinstance(question, P) and self.is_plain(everything):
            program, point = self.solver.attain(*event_and_evidence(question, self.domain), upper)
            return peel_witness(program.stages, point.masses, self.domain)
        stated = self.stated_events
        asked = list(events_of([question], self.domain))
        try:
            masses = arrange(self.tables(), self.domain.sizes, stated, asked)
        except TooWide:
            raise too_wide("A witness") from None

        def job(relaxation: Relaxation) -> np.ndarray:
            # The lower end goes first, as for the bounds, since a search's path depends on that.
            point = self._end(relaxation, question, False).point
            if upper:
                point = self._end(relaxation, question, True).point
            if point is None:
                raise ValueError(
                    f"The {'upper' if upper else 'lower'} end of {question} is an outer bound: no "
                    "distribution was found that attains it."
                )
            # Leave each condition some probability, so that facts can be checked on the witness.
            evidence = relaxation.evidence(question, *self.sides)
            evidence += [
                form
                for form in relaxation.denominators
                if at(form, point) <= RESOLUTION < relaxation.program.span(form)[1]
            ]
            chances = [at(form, point) for form in evidence]
            point = point[: masses.stages.size].clip(0)
            if min(chances, default=1) <= RESOLUTION:
                point[point <= RESOLUTION] = 0  # or the solver's rounding would outweigh the share
                share = 1e-8 * min((p for p in chances if p > RESOLUTION), default=1)
                point += share * (relaxation.most_positive(evidence)[1][: point.size] - point)
            return point.clip(0)

        return peel_witness(masses.stages, self.solved(masses, job), self.domain)

    def _undefined(self, quantity: Quantity, relaxation: Relaxation) -> ValueError:
        sources = "the tables and facts" if self.facts else "the tables"
        for leaf in leaves(quantity):
            evidence = numbered(leaf, self.domain).evidence
            if relaxation.program.span(relaxation.probability(evidence))[1] <= RESOLUTION:
                return ImpossibleEvidenceError(
                    f"The evidence {self.domain.describe(evidence)} is impossible: no distribution "
                    f"that agrees with {sources} gives it a probability above {RESOLUTION:g}."
                )
        zero = quantity.denominator if isinstance(quantity, Ratio) else "a denominator"
        return NoValueError(
            f"{quantity} has no value: {zero} is 0 in every distribution that agrees with {sources}."
        )

    def _contradiction(self, tables: list[Table]) -> Exception:
        slack = self.solver.slack
        if can_hold(tables, self.facts, self.domain, slack):
            return solver_failure("it found no solution, and no contradiction either")
        tables, facts = smallest_conflict(tables, self.facts, self.domain, slack)
        names = abridged([table.name for table in tables])
        if not facts:
            return ContradictionError(
                f"No distribution agrees with all of {names}: together they contradict each other. "
                f"{self.solver.advice}"
            )
        if len(facts) == 1:
            lead = f"This fact contradicts {names}" if tables else "This fact can never hold"
        else:
            lead = f"Together, these facts contradict {names or 'each other'}"
        if tables and self.solver.confidence is not None:
            lead += ", by more than sampling explains"
        return ContradictionError("\n  ".join([f"{lead}:", *map(str, facts)]))


def _keys(leaf: P | E, domain: Domain) -> list[tuple[float, EventKey]]:
    """The same for two spellings of one probability."""
    parts, evidence = numbered(leaf, domain)
    return [(weight, event_key(event)) for weight, event in [*parts, (0.0, evidence)]]


def _rounded_down(value: float) -> float:
    """Allow for the solver's rounding, so that an end which is attained lies in the interval."""
    return 0.0 if abs(value) < RESOLUTION / 100 else value - 1e-9 * abs(value) - 1e-15


def _margins(tables: list[Table], events: Sequence[Event]) -> list[Table]:
    """What each table says about the events' variables alone."""
    variables = {v for event in events for v in event}
    margins = {}
    for table in tables:
        over = tuple(v for v in table.over if v in variables)
        if over and over not in margins:
            axes = table.axes_outside(variables)
            low = table.low.sum(axes)
            high = low if table.exact else table.high.sum(axes)
            margins[over] = replace(table, over=over, low=low, high=high, counts=None)
    return list(margins.values())
