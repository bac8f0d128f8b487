"""Solve the linear program with cvxpy and HiGHS."""

import warnings
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._run.checks import listing
from .agreement import Slack
from .domain import Domain
from .errors import ContradictionError
from .extremes import Extremes, shared_variables
from .layout import BOTH_HOLD, ONLY_EVIDENCE, Layout
from .tables import Mass, Table, Term, negated

# HiGHS's tolerances are absolute, so a total mass of a million keeps rare evidence above them.
_TOTAL = 1e6
RESOLUTION = 1e-13  # a smaller probability cannot be told from 0
TIME_LIMIT = 300.0  # seconds for one solve
_OPTIONS = {"primal_feasibility_tolerance": 1e-8, "dual_feasibility_tolerance": 1e-9}
_MOST_STEPS = 50


class Point(NamedTuple):
    """A solution: its masses A and B, all its unknowns, and the cells that hold it in place."""

    a: float
    b: float
    masses: np.ndarray
    terms: list[Term]


class Program:
    """Every joint distribution that agrees with the tables, seen through one query."""

    def __init__(
        self, tables: list[Table], layout: Layout, domain: Domain, slack: Slack, advice: str
    ) -> None:
        self.tables, self.layout, self._domain, self._advice = tables, layout, domain, advice
        self._balance = layout.balance()
        low = np.concatenate([table.low.ravel() for table in tables])
        high = np.concatenate([table.high.ravel() for table in tables])
        if slack.absolute > RESOLUTION / 30:
            # The tables disagree in their last digits, and the solver would notice.
            room = 2 * (slack.relative * high if slack.relative < 1e-5 else slack.absolute)
            low, high = low - room, high + room
        self._low, self._high = _TOTAL * low, _TOTAL * high
        root = layout.root
        self._a = root.unknowns[root.status == BOTH_HOLD]
        self._b = root.unknowns[root.status == ONLY_EVIDENCE]

    def minimise(self, a_cost: float, b_cost: float) -> Point:
        """The distribution with the least a_cost · A + b_cost · B."""
        import cvxpy as cp

        x = cp.Variable(self.layout.size, nonneg=True)
        costs = np.zeros(self.layout.size)
        costs[self._a], costs[self._b] = a_cost, b_cost
        cells, fixed = self.layout.cells, self._low == self._high
        limits = []
        if fixed.any():
            limits.append((fixed, -1, cells[fixed] @ x == self._low[fixed]))
        if not fixed.all():
            limits.append((~fixed, 1, cells[~fixed] @ x >= self._low[~fixed]))
            limits.append((~fixed, -1, cells[~fixed] @ x <= self._high[~fixed]))
        if not self._solve(costs @ x, x, [limit for _, _, limit in limits]):
            raise self._contradiction()
        prices = np.zeros(fixed.size)
        for rows, sign, limit in limits:
            prices[rows] += sign * limit.dual_value
        masses = np.maximum(x.value, 0) / _TOTAL
        a, b = (float(masses[part].sum()) for part in (self._a, self._b))
        return Point(a, b, masses, self._terms(prices))

    def _solve(self, objective: Any, x: Any, limits: list) -> bool:
        """True if solved and False if infeasible. Anything else is an error."""
        import cvxpy as cp

        limits = [*limits, cp.sum(x[self.layout.root.start :]) == _TOTAL]
        if self._balance.shape[0]:
            limits.append(self._balance @ x == 0)
        problem = cp.Problem(cp.Minimize(objective), limits)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="cvxpy")
                problem.solve(solver=cp.HIGHS, time_limit=TIME_LIMIT, **_OPTIONS)
        except (cp.SolverError, ValueError) as error:
            raise _failure(str(error)) from error
        if problem.status in (cp.INFEASIBLE, cp.settings.INFEASIBLE_OR_UNBOUNDED):
            return False
        if problem.status != cp.OPTIMAL:
            late = problem.status == cp.USER_LIMIT
            raise _failure(f"it passed {TIME_LIMIT:g} s" if late else f"status {problem.status}")
        return True

    def _by_table(self, values: np.ndarray) -> list[tuple[Table, np.ndarray]]:
        parts = np.split(
            values, np.cumsum([table.low.size for table in self.tables[:-1]], dtype=int)
        )
        return [(t, part.reshape(t.low.shape)) for t, part in zip(self.tables, parts, strict=True)]

    def _terms(self, prices: np.ndarray) -> list[Term]:
        """The cells whose price is not 0: by duality, they alone imply the optimum."""
        terms = []
        for table, part in self._by_table(prices.round(12)):
            if part.any():
                if table.exact:  # it sums to 1, so its commonest price can be taken off them all
                    part = part - Counter(part.ravel().tolist()).most_common(1)[0][0]
                terms += [Term(table, part > 0, 1), Term(table, part < 0, -1)]
        return terms

    def _contradiction(self) -> Exception:
        """Find how far the cells must move for a solution to exist, and which tables force that."""
        import cvxpy as cp

        x, gap = cp.Variable(self.layout.size, nonneg=True), cp.Variable(nonneg=True)
        cells = self.layout.cells @ x
        limits = [cells >= self._low - gap, cells <= self._high + gap]
        if not self._solve(gap, x, limits) or gap.value < RESOLUTION * _TOTAL / 100:
            return _failure("it found no solution, though the tables agree")
        prices = sum(abs(limit.dual_value) for limit in limits)
        guilty = [table for table, part in self._by_table(prices) if part.max() > 1e-9]
        variables = [self._domain.names[v] for v in shared_variables(guilty)]
        names = ", ".join([table.name for table in guilty[:12]] + ["…"] * (len(guilty) > 12))
        return ContradictionError(
            f"No distribution agrees with all of {names}: together they contradict each other on "
            f"{listing(variables)}, and some cell would have to move by {gap.value / _TOTAL:.3g}. "
            f"{self._advice}"
        )

    @cached_property
    def _most_a(self) -> Point:
        return self.minimise(-1, 0)

    @cached_property
    def _most_b(self) -> Point:
        return self.minimise(0, -1)

    def joint_end(self, upper: bool) -> tuple[Mass, Point]:
        """The least or greatest A, rounded outward, and a solution that attains it."""
        if upper:
            point = self._most_a
            return Mass(min(point.a * (1 + 1e-9), 1.0), negated(point.terms)), point
        point = self.minimise(1, 0)
        return Mass(max(point.a * (1 - 1e-9) - 1e-16, 0.0), point.terms), point

    def extremes(self) -> Extremes:
        least_b, most_b = self.minimise(0, 1), self._most_b
        return Extremes(
            self.joint_end(False)[0],
            self.joint_end(True)[0],
            Mass(least_b.b, least_b.terms),
            Mass(most_b.b, negated(most_b.terms)),
        )

    def conditional_end(self, upper: bool) -> tuple[Mass, Point] | None:
        """The least or greatest A / (A + B), by Dinkelbach's iteration; None if both must be 0.

        The greatest is one minus the least share of B. Charnes and Cooper's single program is not
        used: it divides by the evidence, and HiGHS then calls rare evidence infeasible.
        """

        def share(point: Point) -> float:
            return (point.b if upper else point.a) / (point.a + point.b)

        possible = [p for p in (self._most_a, self._most_b) if p.a + p.b > RESOLUTION]
        if not possible:
            return None
        best, terms = min(possible, key=share), []
        for _ in range(_MOST_STEPS):
            value = share(best)
            if value == 0:
                break
            point = self.minimise(*((-value, 1 - value) if upper else (1 - value, -value)))
            terms, mass = point.terms, point.a + point.b
            if mass <= RESOLUTION or share(point) >= value - 1e-12:
                break
            best, terms = point, []
        else:
            raise _failure("Dinkelbach's iteration did not converge")
        if value < 1:
            value = max(value - 1e-9 - 1e-16 / (best.a + best.b), 0.0)
        return (Mass(1 - value, negated(terms)) if upper else Mass(value, terms)), best


def _failure(cause: str) -> RuntimeError:
    return RuntimeError(
        f"The solver HiGHS failed on the linear program ({cause}). "
        "method='best_tree' gives an outer bound without it."
    )
