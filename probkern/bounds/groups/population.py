"""Ask one question of each group, and of the whole population."""

import math
import warnings
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._run.checks import listing
from ..._run.progress import progress
from ..errors import ContradictionError, ImpossibleEvidenceError, NoValueError
from ..facts.estimate import Estimate
from ..facts.masses import TooWide
from ..facts.quantities import Fact, P, Quantity, restricted, value_of, variables_in
from ..inputs.named_table import NamedTable, with_margin_tables
from ..marginals import Marginals, domain_of, knowledge_of
from ..results import Interval
from ..tables import Event, both
from .pooling import Pool
from .results import GroupBounds
from .slices import Slices

MOST_LINKED_GROUPS = 60  # past this, one program over all the groups for each of them is too slow
_BLANK = Interval(math.nan, math.nan, "closed_form")  # where the question has no value


class WithoutValue(NamedTuple):
    """A note: the question has no value in some groups."""

    groups: Sequence[Hashable]

    def __str__(self) -> str:
        return (
            f"The question has no value for {listing(self.groups)}: nobody there meets its "
            "condition, or it divides by 0."
        )


class LinksLeftOut(NamedTuple):
    """A note: tables over all the groups were not used for each one."""

    tables: Sequence[str]

    def __str__(self) -> str:
        return (
            f"With more than {MOST_LINKED_GROUPS} groups, the bounds of each do without "
            f"{', '.join(self.tables)}. They are valid, but the exact ones may be narrower."
        )


class Population:
    """Tables, and facts that hold in each group. A fact that names `by` holds as it stands.

    `whole` has all the tables.
    """

    def __init__(
        self,
        whole: Marginals,
        tables: Sequence[NamedTable],
        by: Hashable,
        facts: Sequence[Fact],
    ) -> None:
        self._whole, self._by = whole, by
        self._groups = whole.states[by]
        self._slices = Slices(tables, by, self._groups)
        self._own_facts = [f for f in facts if by not in variables_in(f.left - f.right)]
        self._linking_facts = [f for f in facts if by in variables_in(f.left - f.right)]
        # A table without `by` ties the groups together, and so may the totals of one with it.
        self._linking_tables = [t for t in with_margin_tables(tables) if by not in t.over]

    def bounds(self, question: Quantity, method: str, estimate: bool) -> GroupBounds:
        if self._by in variables_in(question):
            raise ValueError(
                f"The question is asked of each state of {self._by!r}, so it cannot name that "
                "variable too."
            )
        only_linking = {v for table in self._linking_tables for v in table.over}
        only_linking -= self._slices.variables
        are_few = len(self._groups) <= MOST_LINKED_GROUPS
        are_linked = (
            self._linking_facts
            or (self._linking_tables and are_few)
            or not only_linking.isdisjoint(variables_in(question))
        )
        answer = self._together if are_linked else self._apart
        groups, overall, estimates = answer(question, method, estimate)
        if blank := [group for group, result in groups.items() if math.isnan(result.lower)]:
            warnings.warn(str(WithoutValue(blank)), stacklevel=3)
        sizes = self._slices.weights.mean(axis=0)
        return GroupBounds(
            by=self._by,
            question=question,
            groups=groups,
            overall=overall,
            weights=dict(zip(self._groups, (sizes / sizes.sum()).tolist(), strict=True)),
            total=float(sizes.sum()) if self._slices.are_counts else None,
            estimates=dict(zip(self._groups, estimates, strict=False)) if estimate else None,
            overall_estimate=estimates[-1] if estimate else None,
        )

    def _within(self, quantity: Quantity, group: Hashable) -> Quantity:
        return restricted(quantity, {self._by: group})

    def _with_facts(self) -> Marginals:
        facts = [
            Fact(self._within(fact.left, group), fact.relation, self._within(fact.right, group))
            for group in self._groups
            for fact in self._own_facts
        ]
        return self._whole.assuming(facts, self._linking_facts)

    def _together(
        self, question: Quantity, method: str, estimate: bool
    ) -> tuple[dict[Hashable, Interval], Interval, list[float]]:
        """Each group's bounds and the whole's, and the estimates in that order, from one model."""
        whole = self._with_facts()
        overall = whole.bounds(question, method=method)
        asked = {group: self._within(question, group) for group in self._groups}
        groups = {
            group: _or_blank(partial(whole.bounds, own, method=method))
            for group, own in progress(asked.items(), "Bounding groups", len(asked))
        }
        guess = whole.max_entropy() if estimate else None
        return groups, overall, [_guessed(guess, own) for own in (*asked.values(), question)]

    def _apart(
        self, question: Quantity, method: str, estimate: bool
    ) -> tuple[dict[Hashable, Interval], Interval, list[float]]:
        """The same, from a small model for each group."""
        states = {name: labels for name, labels in self._whole.states.items() if name != self._by}
        models: dict[int, Marginals] = {}
        groups = dict.fromkeys(self._groups, _BLANK)
        for place, group in enumerate(progress(self._groups, "Bounding groups")):
            if not self._slices.weights[1, place]:
                continue
            try:
                model = self._model_of(place, states)
                # As a sum, the question goes straight to HiGHS, which is far quicker on intervals.
                asked = question if knowledge_of(model).solver.exact else 1 * question
                groups[group] = _or_blank(partial(model.bounds, asked, method=method))
            except ContradictionError as error:
                raise ContradictionError(f"For {self._by}={group}: {error}") from None
            models[place] = model
        overall = self._overall(models, question, method)
        if self._linking_tables:
            warnings.warn(str(LinksLeftOut([t.name for t in self._linking_tables])), stacklevel=4)
            groups = {group: _as_outer(result) for group, result in groups.items()}
        if not estimate:
            return groups, overall, []
        guesses = {
            place: model.max_entropy()
            for place, model in progress(models.items(), "Estimating", len(models))
        }
        estimates = [_guessed(guesses.get(place), question) for place in range(len(self._groups))]
        return groups, overall, [*estimates, self._pooled_estimate(models, guesses, question)]

    def _model_of(self, place: int, states: dict) -> Marginals:
        model = Marginals.from_counts(
            with_margin_tables(self._slices.of(place)),
            confidence=self._whole.confidence,
            same_rows=not knowledge_of(self._whole).solver.separate_samples,
            states=states,
        )
        return model.assuming(self._own_facts)

    def _overall(self, models: dict[int, Marginals], question: Quantity, method: str) -> Interval:
        whole = self._whole
        if whole.confidence is not None or method == "best_tree":
            return self._with_facts().bounds(question, method=method)
        is_simple = isinstance(question, P) and knowledge_of(whole).solver.exact
        found = None
        if (
            not self._own_facts
            and method == "auto"
            and (is_simple or len(models) <= MOST_LINKED_GROUPS)
        ):
            found = whole.bounds(question)
            if found.exact and self._slices.weights_are_exact:
                return found
        with suppress(TooWide):
            groups = [knowledge_of(model) for model in models.values()]
            pooled = Pool(groups, self._slices.weights[:, list(models)], question).bounds()
            if not math.isnan(pooled.lower):
                if self._linking_tables:
                    return _as_outer(pooled)
                if pooled.exact or len(models) > MOST_LINKED_GROUPS:
                    return pooled
                return _narrower(pooled, found or self._with_facts().bounds(question))
        return found or self._with_facts().bounds(question, method=method)

    def _pooled_estimate(
        self, models: dict[int, Marginals], guesses: dict[int, Estimate], question: Quantity
    ) -> float:
        sizes = {
            place: _size_under(guess, models[place], self._slices.weights[:, place])
            for place, guess in guesses.items()
        }
        domain = domain_of(next(iter(models.values())))

        def mass(event: Event) -> float:
            if not all(map(np.any, event.values())):
                return 0.0
            named = domain.named(event)
            return sum(sizes[place] * guess.probability(named) for place, guess in guesses.items())

        def probability(event: Event, evidence: Event) -> float:
            below = mass(evidence)
            return float(mass(both(event, evidence)) / below) if below else math.nan

        return value_of(question, domain, probability)


def _or_blank(bound: Callable[[], Interval]) -> Interval:
    with suppress(ImpossibleEvidenceError, NoValueError):
        return bound()
    return _BLANK


def _guessed(guess: Estimate | None, question: Quantity) -> float:
    with suppress(ImpossibleEvidenceError):
        if guess is not None:
            return guess.evaluate(question)
    return math.nan


def _size_under(guess: Estimate, model: Marginals, limits: np.ndarray) -> float:
    """The size nearest the middle of a group's limits at which the estimate gives its counts."""
    size = limits.mean()
    for table in knowledge_of(model).solver.tables:
        if table.counts is not None:
            shares = guess.marginal(*(model.variables[v] for v in table.over))
            least, most = table.counts[:, shares > 0] / shares[shares > 0]
            size = np.clip(size, least.max(), most.min())
    return float(np.clip(size, *limits))


def _as_outer(result: Interval) -> Interval:
    return Interval(result.lower, result.upper, "relaxation", result.confidence, result._reasons)


def _narrower(outer: Interval, other: Interval) -> Interval:
    """What two valid intervals leave."""
    lower, upper = max(outer.lower, other.lower), min(outer.upper, other.upper)
    if lower - other.lower < 1e-8 and other.upper - upper < 1e-8:
        return other
    return Interval(lower, upper, "relaxation", None, outer._reasons)
