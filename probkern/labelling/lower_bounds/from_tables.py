"""Bound rows by ready marginal tables, with no labelled rows."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ..._run.checks import listing
from ..._run.types import TableLike
from ...bounds.marginals import Marginals, domain_of, knowledge_of
from ...bounds.results import Cell
from ...bounds.rows import bound_rows
from ...columns.frames import raw_columns
from ...columns.spelling import fold
from ...columns.values import factorise, spell
from ...selective.report import Notice, Report, restored, with_notices
from ..batch_summary import BatchSummary
from .unbounded import AbsentVariables, BestBoundTooLow, RuledOut, UnboundedRows, UnknownState

_MISSING, _UNKNOWN = -1, -2  # in place of a state's number


class TableSupport(NamedTuple):
    """Each row's best label by its lower bound, given all of its values."""

    marginals: Marginals
    variables: list[Hashable]
    codes: np.ndarray
    guesses: np.ndarray
    bounds: np.ndarray
    unbounded: dict[int, UnknownState | RuledOut]  # the rows that the tables say nothing about

    def key(self, row: int) -> Hashable:
        return self.codes[row].tobytes(), self.unbounded.get(row)

    def _event(self, row: int) -> tuple[dict, dict]:
        states, target = self.marginals.states, self.marginals.target
        codes = zip(self.variables, self.codes[row], strict=True)
        given = {name: states[name][code] for name, code in codes if code != _MISSING}
        return {target: states[target][self.guesses[row]]}, given

    def summary(self, any_accepted: bool) -> BatchSummary:
        unbounded = None
        if self.unbounded:
            first = min(self.unbounded)
            unbounded = UnboundedRows(len(self.unbounded), first, self.unbounded[first])
        return BatchSummary(
            n_rows=self.bounds.size,
            any_accepted=any_accepted,
            best_bound=float(self.bounds.max(initial=0)),
            variables=tuple(self.variables),
            unbounded=unbounded,
        )

    def cells(self, row: int) -> list[Cell]:
        if row in self.unbounded:
            return []
        cells = self.marginals.bounds(*self._event(row)).cells
        return [cell for cell in cells if cell.end == "lower"]

    def statement(self, row: int) -> tuple[Hashable, str, str]:
        """The label, what it is conditioned on, and where the bound comes from."""
        query, given = self._event(row)
        conditions = ", ".join(f"{name}={state}" for name, state in given.items())
        source = str(self.unbounded.get(row, "from the tables"))
        return query[self.marginals.target], conditions, source


def judge_by_tables(marginals: Marginals, report: Report, rows: BatchSummary) -> Report:
    """The report, with what these rows add to it."""
    notices: list[Notice] = []
    present = (marginals.target, *rows.variables)
    if absent := tuple(name for name in marginals.variables if name not in present):
        notices.append(AbsentVariables(absent))
    if rows.unbounded is not None:
        notices.append(rows.unbounded)
    if not rows.any_accepted:
        notices.append(BestBoundTooLow(report.precision, rows.best_bound))
        report = restored(report, None)
    return with_notices(report, notices)


def check_marginals(marginals: object) -> None:
    if not isinstance(marginals, Marginals):
        raise TypeError(f"marginals must be a Marginals, got {type(marginals).__name__}.")
    if marginals.target is None or len(marginals.states[marginals.target]) < 2:
        raise ValueError("marginals needs a label of two states or more: build it with target=.")


def _state_numbers(values: list[Hashable], states: tuple[Hashable, ...]) -> list[int]:
    """Each value's state: an equal one, or else one that is spelt alike."""
    equal = {state: s for s, state in enumerate(states)}
    spelt = {spell(state): s for s, state in enumerate(states)}
    alike = {fold(text): s for text, s in spelt.items()}
    return [
        equal.get(value, spelt.get(spell(value), alike.get(fold(spell(value)), _UNKNOWN)))
        for value in values
    ]


def bound_from_tables(marginals: Marginals, X: TableLike) -> TableSupport:
    columns, named = raw_columns(X, "X")
    wanted = [name for name in marginals.variables if name != marginals.target]
    if not named:
        by_place = len(columns) == len(wanted)
        found = dict(zip(wanted, columns.values(), strict=True)) if by_place else {}
    else:
        found = {name: columns[name] for name in wanted if name in columns}
    if not found:
        raise ValueError(
            f"X must have columns from {listing(wanted, 30)}; it has {listing(columns, 30)}."
        )
    unbounded: dict[int, UnknownState | RuledOut] = {}
    coded = []
    for name, column in found.items():
        values, codes = factorise(column, name)
        states = np.array([*_state_numbers(values, marginals.states[name]), _MISSING])[codes]
        for row in np.flatnonzero(states == _UNKNOWN).tolist():
            unbounded[row] = UnknownState(name, values[codes[row]])
        coded.append(np.where(states == _UNKNOWN, _MISSING, states))
    codes = np.column_stack(coded)
    domain = domain_of(marginals)
    features, target = [domain.variable(name) for name in found], domain.variable(marginals.target)
    lower, upper = bound_rows(knowledge_of(marginals), features, codes, target, False, "auto")
    for row in np.flatnonzero(np.isnan(lower[:, 0])).tolist():
        unbounded.setdefault(row, RuledOut())
    lower, upper = np.nan_to_num(lower), np.nan_to_num(upper)
    guesses = np.lexsort((upper, lower), axis=1)[:, -1]
    bounds = lower.max(axis=1)
    bounds[list(unbounded)] = 0
    return TableSupport(marginals, list(found), codes, guesses, bounds, unbounded)
