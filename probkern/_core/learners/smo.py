"""Sequential minimal optimisation, for the dual of a support vector machine with two classes.

It maximises yᵀγ − γᵀKγ / 2, with Σ γ = 0 and each γ between its limits. The gradient is the residual
y − Kγ. At the optimum, no γ that can rise has a larger residual than one that can fall. Pairs are chosen
by the second-order rule of Fan, Chen and Lin (2005), as in libsvm, but in loops that vectorise.
"""

import numpy as np

from ..jit import jit, jit_inline

_PLACE = 2**24 - 1  # the bits of a key that hold a place
_NO_KEY = -(2**63)
_CURVATURE = 1e-12  # the least, for duplicate rows and indefinite kernels
_CACHED_VALUES = 2**20
_VALUES_IN_A_ROUND = 2**26  # a fraction of a second, after which Ctrl-C can act


@jit_inline
def _key(value: float, place: int) -> int:
    """An integer that sorts as the value does, and ends in its place. Their maximum vectorises."""
    bits = np.float64(value).view(np.int64)
    return int(((bits ^ ((bits >> 63) & (2**63 - 1))) & ~_PLACE) | place)


@jit
def extremes(
    gamma: np.ndarray, residuals: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> tuple[float, float]:
    """The largest residual of a γ that can rise, and the least of one that can fall."""
    top, bottom = -np.inf, np.inf
    for t in range(gamma.size):
        top = max(top, residuals[t] if gamma[t] < upper[t] else -np.inf)
        bottom = min(bottom, residuals[t] if gamma[t] > lower[t] else np.inf)
    return top, bottom


@jit
def _steps(
    K: np.ndarray,
    rows: np.ndarray,
    gamma: np.ndarray,
    residuals: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    level: float,
    tol: float,
    n_steps: int,
) -> None:
    """Move pairs of γ, until the `extremes` are within `tol`. `level` is near those extremes."""
    n = rows.size
    diagonal = np.empty(n)
    for t in range(n):
        diagonal[t] = K[rows[t], rows[t]]
    # Rows of K are gathered into lines of their own, while there is room. Two more serve the rest.
    room = min(n, _CACHED_VALUES // n)
    lines, line_of, n_lines = np.empty((room + 2, n)), np.full(n, -1), 0

    def gathered(i: int, spare: int) -> int:
        nonlocal n_lines
        line = line_of[i]
        if line < 0:
            line = room + spare
            if n_lines < room:
                line = line_of[i] = n_lines
                n_lines += 1
            for t in range(n):
                lines[line, t] = K[rows[i], rows[t]]
        return line

    for _ in range(n_steps):
        best = _NO_KEY
        for t in range(n):
            key = _key(residuals[t] - level, t)
            best = max(best, key if gamma[t] < upper[t] else _NO_KEY)
        if best == _NO_KEY:
            return
        i = best & _PLACE
        level, own, first = residuals[i], diagonal[i], gathered(i, 0)

        best, n_violations = _NO_KEY, 0
        for t in range(n):
            gap = level - residuals[t]
            curvature = own + diagonal[t] - 2 * lines[first, t]
            key = _key(gap * gap / (curvature if curvature > 0 else _CURVATURE), t)
            can_fall = gamma[t] > lower[t]
            best = max(best, key if can_fall & (gap > 0) else _NO_KEY)
            n_violations += can_fall & (gap >= tol)
        if not n_violations:
            return
        j = best & _PLACE
        second = gathered(j, 1)

        curvature = own + diagonal[j] - 2 * lines[first, j]
        step = (level - residuals[j]) / (curvature if curvature > 0 else _CURVATURE)
        rise, fall = upper[i] - gamma[i], gamma[j] - lower[j]
        step = min(step, rise, fall)
        gamma[i] = upper[i] if step == rise else gamma[i] + step
        gamma[j] = lower[j] if step == fall else gamma[j] - step
        for t in range(n):
            residuals[t] -= step * (lines[first, t] - lines[second, t])


@jit
def improve(
    K: np.ndarray,
    rows: np.ndarray,
    gamma: np.ndarray,
    residuals: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    tol: float,
) -> bool:
    """Make one round of steps on these rows of K, in place; False if none was needed.

    A round leaves out each γ that is at a limit and in no violating pair (shrinking).
    """
    top, bottom = extremes(gamma, residuals, lower, upper)
    tol = max(tol, 1e-14 * max(abs(top), abs(bottom), 1.0))  # below which rounding would never end
    if not top - bottom >= tol:
        return False
    n = rows.size
    order, n_active, n_idle = np.empty(n, np.int64), 0, 0
    for t in range(n):
        can_rise = gamma[t] < upper[t] and residuals[t] >= bottom
        if can_rise or (gamma[t] > lower[t] and residuals[t] <= top):
            order[n_active] = t
            n_active += 1
        else:
            n_idle += 1
            order[n - n_idle] = t
    # Unsigned places spare numba its test for negative ones.
    places, state = np.empty(n, np.uint64), np.empty((4, n))
    for k in range(n):
        t = order[k]
        places[k] = rows[t]
        state[0, k], state[1, k], state[2, k], state[3, k] = (
            gamma[t], residuals[t], lower[t], upper[t],
        )  # fmt: skip
    moved, left = state[0, :n_active], state[1, :n_active]
    n_steps = min(n + 100, _VALUES_IN_A_ROUND // n)
    goal = max(tol, min(0.1, top - bottom) * (top - bottom)) / 2
    _steps(K, places[:n_active], moved, left, state[2], state[3], top, goal, n_steps)

    idle, idle_places = state[1, n_active:], places[n_active:]
    for k in range(n_active):
        change = moved[k] - gamma[order[k]]
        if change:
            for t in range(n_idle):
                idle[t] -= change * K[places[k], idle_places[t]]
    for k in range(n):
        t = order[k]
        gamma[t], residuals[t] = state[0, k], state[1, k]
    return True
