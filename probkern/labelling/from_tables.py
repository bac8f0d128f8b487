"""Label rows from ready marginal tables, with no labelled rows."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._run.checks import listing
from ..bounds.marginals import Marginals
from ..bounds.results import Cell
from ..bounds.rows import bound_rows
from ..columns.frames import raw_columns, spell
from ..columns.values import factorise
from ..selective.report import Report, percent
from .batch_summary import Seen


class TableEvidence(NamedTuple):
    """Each row's best label by its lower bound, given all of its values."""

    marginals: Marginals
    variables: list[Hashable]
    codes: np.ndarray
    guesses: np.ndarray
    rivals: np.ndarray
    bounds: np.ndarray
    faults: dict[int, str]  # the rows that the tables say nothing about

    def key(self, row: int) -> Hashable:
        return self.codes[row].tobytes(), self.faults.get(row)

    def _event(self, row: int) -> tuple[dict, dict]:
        m, pairs = self.marginals, zip(self.variables, self.codes[row], strict=True)
        given = {name: m.states[name][code] for name, code in pairs if code >= 0}
        return {m.target: m.states[m.target][self.guesses[row]]}, given

    def seen(self, any_accepted: bool) -> Seen:
        best, first = float(self.bounds.max(initial=0)), min(self.faults.items(), default=None)
        return Seen(
            self.bounds.size, any_accepted, best, [], tuple(self.variables), len(self.faults), first
        )

    def cells(self, row: int) -> list[Cell]:
        if row in self.faults:
            return []
        return [
            cell for cell in self.marginals.bounds(*self._event(row)).cells if cell.end == "lower"
        ]

    def statement(self, row: int) -> tuple[Any, str, str]:
        """The label, what it is conditioned on, and where the bound comes from."""
        query, given = self._event(row)
        conditions = ", ".join(f"{name}={state}" for name, state in given.items())
        return query[self.marginals.target], conditions, self.faults.get(row, "from the tables")


def table_verdict(marginals: Marginals, report: Report, seen: Seen) -> Report:
    """The report, with what these rows add to it."""
    found, present = [], (marginals.target, *seen.variables)
    if absent := [name for name in marginals.variables if name not in present]:
        found.append(f"The rows have no column {listing(absent)}, so no bound is given it.")
    if seen.first_fault:
        row, fault = seen.first_fault
        found.append(f"{seen.n_faults:,} rows have no bound. In row {row}, {fault}.")
    if not seen.any_accepted:
        best = percent(math.floor(100 * seen.best_bound) / 100)
        found.append(
            f"Nothing can be accepted at {percent(report.precision)}: the best bound is {best}."
        )
    return replace(report, promise=report.promise if seen.any_accepted else None, warnings=found)


def check_marginals(marginals: Any) -> None:
    if not isinstance(marginals, Marginals):
        raise TypeError(f"marginals must be a Marginals, got {type(marginals).__name__}.")
    if marginals.target is None or len(marginals.states[marginals.target]) < 2:
        raise ValueError("marginals needs a label of two states or more: build it with target=.")


def bound_from_tables(marginals: Marginals, X: Any) -> TableEvidence:
    columns, named = raw_columns(X, "X")
    wanted = [name for name in marginals.variables if name != marginals.target]
    if not named and len(columns) == len(wanted):
        columns, named = dict(zip(wanted, columns.values(), strict=True)), True
    if not (named and (names := [name for name in wanted if name in columns])):
        raise ValueError(
            f"X must have columns from {listing(wanted, 30)}; it has {listing(columns, 30)}."
        )
    faults, coded = dict[int, str](), []
    for name in names:
        values, codes = factorise(columns[name], name)
        index = {
            key: s
            for s, state in enumerate(marginals.states[name])
            for key in (spell(state), state)
        }
        states = np.array(
            [*(index.get(value, index.get(spell(value), -2)) for value in values), -1]
        )[codes]
        for row in np.flatnonzero(states == -2).tolist():
            faults[row] = f"the tables do not know {name}={values[codes[row]]}"
        coded.append(np.maximum(states, -1))
    codes, domain = np.column_stack(coded), marginals._solver.domain
    features, target = [*map(domain.variable, names)], domain.variable(marginals.target)
    lower, upper = bound_rows(marginals._solver, features, codes, target, False, "auto")
    faults = (
        dict.fromkeys(
            np.flatnonzero(np.isnan(lower[:, 0])).tolist(), "the tables rule this row out"
        )
        | faults
    )
    lower, upper = np.nan_to_num(lower), np.nan_to_num(upper)
    order = np.lexsort((upper, lower), axis=1)
    bounds = lower.max(axis=1)
    bounds[list(faults)] = 0
    return TableEvidence(marginals, names, codes, order[:, -1], order[:, -2], bounds, faults)
