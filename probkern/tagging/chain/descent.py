"""L-BFGS in float32. On a chain's weights, SciPy's own step costs more than the gradient does."""

from collections.abc import Callable

import numpy as np

from ..._core.learners.lbfgs import direction

_MEMORY = 5


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], x: np.ndarray, steps: int
) -> np.ndarray:
    """Descend with backtracking, until three steps together gain under 1%."""
    value, slope = loss(x)
    moves, changes = np.zeros((2, _MEMORY, x.size), np.float32)
    curvatures = np.zeros(_MEMORY)
    n_pairs = 0  # of a move and its change in the slope; the last few are remembered
    values = [np.inf, np.inf, value]
    for _ in range(steps):
        move = direction(slope, moves, changes, curvatures, n_pairs)
        for _ in range(12):
            new_x = x + move
            new_value, new_slope = loss(new_x)
            if new_value <= value + 1e-4 * float(slope @ move):
                break
            move *= 0.4
        else:
            break
        change = new_slope - slope
        curvature = float(move @ change)
        if curvature > 0:
            slot = n_pairs % _MEMORY
            moves[slot], changes[slot], curvatures[slot] = move, change, curvature
            n_pairs += 1
        x, value, slope = new_x, new_value, new_slope
        values.append(value)
        if values[-4] - value <= 1e-2 * abs(value):
            break
    return x
