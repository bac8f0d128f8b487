"""The distribution of maximum entropy, which factorises on the junction tree of tables and facts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..._run.interrupts import interruptible
from ..agreement import check_agreement
from ..errors import ContradictionError
from ..solvers.solver import too_wide
from ..solvers.structure import Link, Scope, children_of, first_covering, holders_of, junction_tree
from ..tables import Table
from .branching import least_value
from .estimate import Estimate
from .knowledge import Knowledge
from .linear_program import Fraction, Infeasible
from .masses import Masses, TooWide, scopes_of
from .relaxation import Relaxation

if TYPE_CHECKING:
    import cvxpy as cp

_MOST_SWEEPS = 300
_MOST_TANGENTS = 80
_FACT_TOLERANCE = 1e-7
_NOTHING = 1e-10  # a mass that the cone solver cannot tell from 0


def max_entropy(knowledge: Knowledge) -> Estimate:
    knowledge = _at_face_value(knowledge)
    domain = knowledge.domain
    scopes = scopes_of(knowledge.stated_events) + [(v,) for v in knowledge.solver.free]
    try:
        masses = Masses(knowledge.tables(), domain.sizes, scopes, ())
    except TooWide:
        raise too_wide("The maximum-entropy estimate") from None
    tree = _Tree(masses, domain.sizes)
    is_fitted = (
        not knowledge.facts
        and all(table.exact for table in masses.tables)
        and tree.fit_proportionally(masses.tables, 1e-12 + 4 * knowledge.solver.slack.absolute)
    )
    if not is_fitted:
        knowledge.solved(masses, tree.fit_by_cone)
    parents = [link.parent for link in tree.links]
    return Estimate(domain, tree.bags, parents, tree.conditionals())


def _at_face_value(knowledge: Knowledge) -> Knowledge:
    """Counts are taken as they are if they can be: widened, they would pull toward the uniform."""
    solver = knowledge.solver
    if solver.confidence is None:
        return knowledge
    try:
        slack = check_agreement(solver.tables, solver.domain, ())
        exact = replace(solver, slack=slack, confidence=None, separate_samples=False)
        counted = replace(knowledge, solver=exact)
        counted.check()
    except ContradictionError:
        return knowledge
    return counted


def _margin(cells: np.ndarray, bag: Scope, variables: Scope) -> np.ndarray:
    return cells.sum(tuple(i for i, v in enumerate(bag) if v not in variables), keepdims=True)


def _divided(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.inf)


class _Tree:
    """The cells of each bag, with parents before their children. They start uniform."""

    def __init__(self, masses: Masses, sizes: list[int]) -> None:
        links = junction_tree(masses.bags)
        assert links is not None
        self.links: list[Link] = links
        self.bags = [masses.bags[link.scope] for link in links]
        ones = (np.ones([sizes[v] for v in bag]) for bag in self.bags)
        self.cells = [cells / cells.size for cells in ones]

    def conditionals(self) -> list[np.ndarray]:
        return [
            _divided(cells, _margin(cells, bag, link.separator))
            for cells, bag, link in zip(self.cells, self.bags, self.links, strict=True)
        ]

    def _rescale(self, place: int, variables: Scope, wanted: np.ndarray) -> float:
        """Give a bag this margin, and say how far it was from it."""
        margin = _margin(self.cells[place], self.bags[place], variables)
        wanted = wanted.reshape(margin.shape)
        self.cells[place] = self.cells[place] * _divided(wanted, margin)
        return float(abs(wanted - margin).max())

    def _tour(self) -> list[tuple[int, int]]:
        """Steps from the root, down every link and back."""
        children = children_of(self.links)
        steps, place = [], 0
        while children[place] or place:
            step = children[place].pop() if children[place] else self.links[place].parent
            steps.append((place, step))
            place = step
        return steps

    def fit_proportionally(self, tables: list[Table], tolerance: float) -> bool:
        """Iterative proportional fitting. It is too slow if a cycle forces zeros that no table has."""
        holders = holders_of(self.bags)
        held: list[list[Table]] = [[] for _ in self.bags]
        for table in tables:
            place = first_covering(table.over, self.bags, holders)
            assert place is not None
            held[place].append(table)
        tour = [(0, 0), *self._tour()]
        for _ in range(_MOST_SWEEPS):
            gap = 0.0
            for source, place in tour:
                child = max(source, place)  # parents come first
                shared = self.links[child].separator
                self._rescale(place, shared, _margin(self.cells[source], self.bags[source], shared))
                for table in held[place]:
                    gap = max(gap, self._rescale(place, table.over, table.low))
            if gap <= tolerance:
                return True
        return False

    def fit_by_cone(self, relaxation: Relaxation) -> None:
        """Solve an exponential-cone program. Facts that are not convex give way to their tangents."""
        relaxation.program.minimise({})  # only the simplex method can vouch for a contradiction
        stages = [relaxation.masses.stages.first[bag] for bag in self.bags]
        unknowns = np.concatenate([stage.unknowns for stage in stages])
        totals = self._separator_totals()
        solve = partial(_greatest_entropy, relaxation, unknowns, totals)
        point = solve()
        if relaxation.ratios and relaxation.realised(point, _FACT_TOLERANCE) is None:
            point = _follow_tangents(relaxation, point, solve)
        point = np.where(point > _NOTHING, point, 0.0)
        self.cells = [
            point[stage.unknowns].reshape(cells.shape)
            for stage, cells in zip(stages, self.cells, strict=True)
        ]

    def _separator_totals(self) -> sparse.csr_array:
        """A row for each cell of each bag, and a column for each cell of the bag's separator."""
        groups, top = [], 0
        for cells, bag, link in zip(self.cells, self.bags, self.links, strict=True):
            margin = _margin(cells, bag, link.separator)
            index = top + np.arange(margin.size).reshape(margin.shape)
            groups.append(np.broadcast_to(index, cells.shape).ravel())
            top += margin.size
        columns = np.concatenate(groups)
        return sparse.csr_array((np.ones(columns.size), (np.arange(columns.size), columns)))


def _follow_tangents(
    relaxation: Relaxation, point: np.ndarray, solve: Callable[[], np.ndarray]
) -> np.ndarray:
    """Solve again and again with each open ratio linearised at the last solution, to a local maximum."""
    feasible = least_value(relaxation, Fraction({}, relaxation.one)).point
    size = relaxation.masses.stages.size
    for step in range(_MOST_TANGENTS):
        for ratio in relaxation.ratios:
            relaxation.linearise(ratio, point)
        try:
            relaxation.program.minimise({})
        except Infeasible:
            if feasible is None:
                break
            # Tangents near a distribution that meets the facts leave some solution.
            point = (point + feasible[: point.size]) / 2
            continue
        found = solve()[: point.size]
        if relaxation.realised(found, _FACT_TOLERANCE) is not None:
            if abs(found - point)[:size].max() < 1e-6:
                return found
            feasible = found
        point = found if step < 8 else (point + found) / 2  # half steps end an oscillation
    raise _failure("the facts are not convex, and the search for a maximum did not settle")


def _greatest_entropy(
    relaxation: Relaxation, unknowns: np.ndarray, groups: sparse.csr_array
) -> np.ndarray:
    """The entropy is the sum, over the bags, of that of a bag given its separator."""
    import cvxpy as cp

    matrix, low, high = relaxation.program.constraints()
    x, totals = cp.Variable(matrix.shape[1]), cp.Variable(groups.shape[1])
    fixed = low == high
    limits = [matrix[fixed] @ x == low[fixed], totals == groups.T @ x[unknowns]]
    for sign, end in ((-1, low), (1, high)):
        if (rows := ~fixed & np.isfinite(end)).any():
            limits.append(sign * matrix[rows] @ x <= sign * end[rows])
    _solve(cp.Problem(cp.Minimize(cp.sum(cp.rel_entr(x[unknowns], groups @ totals))), limits))
    return np.asarray(x.value)


def _solve(problem: "cp.Problem") -> None:
    """The steps of `solve`, less its warnings. Shorter steps are slower, and stall less often."""
    import cvxpy as cp

    status = None
    for step in (0.99, 0.8, 0.5):
        settings = {
            **dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-12),
            **dict.fromkeys(
                ("reduced_tol_gap_abs", "reduced_tol_gap_rel", "reduced_tol_feas"), 1e-7
            ),
            "max_step_fraction": step,
            "direct_solve_method": "qdldl",  # the default's pool of threads hangs after a fork
        }
        data, chain, inverse = problem.get_problem_data("CLARABEL", solver_opts=settings)
        found = interruptible(chain.solve_via_data, problem, data, solver_opts=settings)
        solution = chain.invert(found, inverse)
        status = solution.status
        if status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            problem.unpack(solution)
            return
    raise _failure(f"Clarabel ended with {status}")


def _failure(cause: str) -> RuntimeError:
    return RuntimeError(f"No maximum-entropy estimate was found ({cause}). The bounds still hold.")
