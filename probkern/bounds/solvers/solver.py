"""Pick the cheapest exact method for a query, and run it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..._run.state import cached_property
from .. import confidence_limits
from ..agreement import Slack
from ..domain import Domain
from ..errors import Advice, ContradictionError, ImpossibleEvidenceError
from ..results import Interval, Reasons
from ..tables import Event, Mass, Numbers, Table, both, negated
from . import flow, frechet, structure
from .extremes import Extremes, Pieces, combine, has_closed_form, ratio_bounds, split
from .program import RESOLUTION, Imprecise, Point, Program
from .search import Search
from .stages import stage_tree

INTERIOR_FROM = 3_000  # unknowns, past which the simplex method is the slower one
METHODS = ("auto", "lp", "best_tree")


@dataclass(frozen=True)
class Solver:
    """Checked tables, and what kind of numbers they hold."""

    tables: list[Table]
    domain: Domain
    slack: Slack
    confidence: float | None = None
    separate_samples: bool = False  # each table counts its own sample

    @property
    def exact(self) -> bool:
        return all(table.exact for table in self.tables)

    @cached_property
    def free(self) -> set[int]:
        """The variables that are in no table, which this solver cannot be asked about."""
        return set(range(len(self.domain.sizes))).difference(*(t.over for t in self.tables))

    @property
    def advice(self) -> Advice:
        """What to suggest if the tables contradict each other."""
        if self.separate_samples:
            return Advice.POPULATIONS
        return Advice.ROUNDING if any(table.exact for table in self.tables) else Advice.INTERVALS

    def relevant(self, variables: set[int]) -> list[Table]:
        """The tables that bear on these variables. An interval can bear on them from anywhere."""
        if not self.exact:
            return self.tables
        # Of two tables that would serve, the one from the larger sample stays.
        tables = sorted(self.tables, key=lambda table: table.total or 0)
        return [tables[i] for i in structure.peel([t.over for t in tables], variables)[1]]

    def bounds(self, query: Event, evidence: Event, method: str) -> Interval:
        tables = self.relevant({*query, *evidence})
        pieces = split(tables, self.domain.sizes, query, evidence, joint=not evidence)
        if method == "auto" and self.exact:
            found = self._without_program(tables, pieces)
            if found is not None:
                return self._from_extremes(tables, evidence, *found)
        if self._several_samples(tables):
            assert self.confidence is not None
            tables = confidence_limits.interval_tables(tables, 1 - self.confidence)
        program = None if method == "best_tree" else self._program(tables, query, evidence)
        if program is None and method == "lp":
            raise too_wide("The linear program")
        if program is None:
            return self._from_extremes(tables, evidence, "best_tree", _outer(tables, pieces))
        if program.stages.size > INTERIOR_FROM:
            with suppress(Imprecise):
                result = self._by_program(program, evidence, interior=True)
                # Interior prices are spread over all cells, so the deciding ones await a vertex.
                result._explained_by = partial(self._by_program, program, evidence, interior=False)
                return result
        return self._by_program(program, evidence, interior=False)

    def attain(self, query: Event, evidence: Event, upper: bool) -> tuple[Program, Point]:
        """A solution of the program over all tables that attains one end."""
        program = self._program(self.tables, query, evidence)
        if program is None:
            raise too_wide("A witness")
        return program, self._end(Search(program, interior=False), evidence, upper)[1]

    def _by_program(self, program: Program, evidence: Event, interior: bool) -> Interval:
        search = Search(program, interior)
        if self._one_sample(program.tables):
            return self._from_extremes(program.tables, evidence, "lp", search.extremes())
        lower, upper = (self._end(search, evidence, is_upper)[0] for is_upper in (False, True))
        return self._interval(lower, upper, "lp")

    def _several_samples(self, tables: list[Table]) -> bool:
        return self.separate_samples and len(tables) > 1

    def _one_sample(self, tables: list[Table]) -> bool:
        return self.confidence is not None and not self._several_samples(tables)

    def _without_program(self, tables: list[Table], pieces: Pieces) -> tuple[str, Extremes] | None:
        links = structure.junction_tree([table.over for table in tables])
        if links is None:
            return None
        closed = has_closed_form(tables, pieces)
        steps = frechet.junction_steps(tables, links) if closed else []
        if self._several_samples(tables):
            assert self.confidence is not None
            if not closed or pieces.mixed:
                return None
            return "closed_form", confidence_limits.separate_extremes(
                tables, steps, pieces, self.confidence
            )
        if closed:
            sides = partial(frechet.least, steps), partial(frechet.greatest, tables)
            return "closed_form", combine(tables, pieces, *sides)
        if pieces.mixed:
            return None
        # Where the open variables form a chain, one distribution attains the least A and the
        # greatest B together: the masses that a chain can deliver are a generalised polymatroid.
        try:
            flows = flow.Flows(tables, links, self.domain.sizes)
            return "max_flow", combine(tables, pieces, flows.least, flows.greatest)
        except flow.NoChain:
            return None

    def _program(self, tables: list[Table], query: Event, evidence: Event) -> Program | None:
        bags = structure.decompose([table.over for table in tables], self.domain.sizes)
        if bags is None:
            return None
        stages = stage_tree(tables, bags, self.domain.sizes, [both(query, evidence), evidence])
        return Program(tables, stages, self.domain, self.slack, self.advice)

    def _end(self, search: Search, evidence: Event, upper: bool) -> tuple[Mass, Point]:
        found = search.conditional_end(upper) if evidence else search.joint_end(upper)
        if found is None:
            raise self._impossible(evidence, f"a probability above {RESOLUTION:g}")
        return found

    def _from_extremes(
        self, tables: list[Table], evidence: Event, method: str, extremes: Extremes
    ) -> Interval:
        least_a, most_a, least_b, most_b = extremes
        if least_a.value > most_a.value + 1e-5 or least_b.value > most_b.value + 1e-5:
            raise self._crossed(extremes)
        values = [mass.value for mass in extremes]
        lower_terms, upper_terms = least_a.terms, most_a.terms
        if evidence:
            lower_terms = lower_terms + negated(most_b.terms)
            upper_terms = upper_terms + negated(least_b.terms)
        else:
            values[2:] = max(1 - most_a.value, 0), 1 - least_a.value
        lower: Numbers
        upper: Numbers
        if self._one_sample(tables):
            assert self.confidence is not None
            assert tables[0].total is not None
            lower, upper = confidence_limits.one_sample_bounds(
                values, tables[0].total, self.confidence
            )
        else:
            lower, upper = ratio_bounds(*values) if evidence else values[:2]
        if np.isnan(lower):
            raise self._impossible(evidence, "any probability")
        return self._interval(
            Mass(float(lower), lower_terms), Mass(float(upper), upper_terms), method
        )

    def _interval(self, lower: Mass, upper: Mass, method: str) -> Interval:
        ends = sorted(min(float(end.value), 1.0) for end in (lower, upper))
        reasons = Reasons(self.domain, lower.terms, upper.terms)
        return Interval(ends[0], ends[1], method, self.confidence, reasons)

    def _impossible(self, evidence: Event, amount: str) -> ImpossibleEvidenceError:
        return ImpossibleEvidenceError(
            f"The evidence {self.domain.describe(evidence)} is impossible: no distribution that "
            f"agrees with the tables gives it {amount}."
        )

    def _crossed(self, extremes: Extremes) -> ContradictionError:
        least, most = max(
            (extremes[:2], extremes[2:]), key=lambda ends: ends[0].value - ends[1].value
        )
        names = list(dict.fromkeys(term.table.name for term in least.terms + most.terms))
        return ContradictionError(
            f"No distribution agrees with all of {', '.join(names[:12])}: they contradict each "
            f"other on the variables of this query, by {least.value - most.value:.3g}. "
            f"{self.advice}"
        )


def _outer(tables: list[Table], pieces: Pieces) -> Extremes:
    def least(event: Event) -> Mass:
        return frechet.least(frechet.hunter_worsley_steps(tables, event), event)

    return combine(tables, pieces, least, partial(frechet.greatest, tables))


def too_wide(what: str) -> ValueError:
    return ValueError(
        f"{what} is out of reach for these tables. The limits are a tree width of "
        f"{structure.MAX_TREE_WIDTH}, {structure.MAX_BAG_CELLS:,} cells in a bag, "
        f"{structure.MAX_PROGRAM_CELLS:,} cells in all, and fewer if wide bags overlap. "
        "bounds() gives an outer bound by default."
    )
