"""L-BFGS in float32. On a chain's weights, SciPy's own step costs more than the gradient does."""

from collections.abc import Callable

import numpy as np

from ..._core.lbfgs import direction

_MEMORY = 5


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], x: np.ndarray, steps: int
) -> np.ndarray:
    """Descend with backtracking, until a step gains under 0.01%."""
    value, slope = loss(x)
    moves, changes = np.zeros((2, _MEMORY, x.size), np.float32)
    curvatures, kept = np.zeros(_MEMORY), 0
    for _ in range(steps):
        move = direction(slope, moves, changes, curvatures, kept)
        for _ in range(12):
            new_value, new_slope = loss(x + move)
            if new_value <= value + 1e-4 * float(slope @ move):
                break
            move *= 0.4
        else:
            break
        change = new_slope - slope
        if (curvature := float(move @ change)) > 0:
            slot, kept = kept % _MEMORY, kept + 1
            moves[slot], changes[slot], curvatures[slot] = move, change, curvature
        x, gain, value, slope = x + move, value - new_value, new_value, new_slope
        if gain <= 1e-4 * abs(value):
            break
    return x
