"""The two-loop recursion of L-BFGS (Nocedal, 1980), with each update fused to the next product."""

import numpy as np

from ..jit import jit_sum


@jit_sum
def _add_then_dot(move: np.ndarray, factor: float, added: np.ndarray, other: np.ndarray) -> float:
    scale = np.float32(factor)
    total = np.float32(0)
    for i in range(move.size):
        move[i] += scale * added[i]
        total += move[i] * other[i]
    return float(total)


@jit_sum
def direction(
    slope: np.ndarray, moves: np.ndarray, changes: np.ndarray, curvatures: np.ndarray, kept: int
) -> np.ndarray:
    """−H·slope, from the last pairs of a move and its change of slope. Pair k is in row k % rows."""
    move = np.zeros_like(slope)
    if not kept:
        return move - slope * np.float32(1 / max(np.sqrt(np.dot(slope, slope)), 1e-15))
    slots = np.arange(max(kept - len(moves), 0), kept) % len(moves)  # the oldest pair first
    shares = np.empty(len(moves))
    factor, added = -1.0, slope  # the term that is still to be added to the move
    for k in slots[::-1]:
        shares[k] = _add_then_dot(move, factor, added, moves[k]) / curvatures[k]
        factor, added = -shares[k], changes[k]
    # The second loop works on move / γ, which saves scaling it in between.
    gamma = curvatures[slots[-1]] / np.dot(changes[slots[-1]], changes[slots[-1]])
    for k in slots:
        factor = shares[k] / gamma - _add_then_dot(move, factor, added, changes[k]) / curvatures[k]
        added = moves[k]
    for i in range(move.size):
        move[i] = (move[i] + np.float32(factor) * added[i]) * np.float32(gamma)
    return move


@jit_sum
def add_penalty(slope: np.ndarray, x: np.ndarray, penalties: np.ndarray) -> float:
    """Add the gradient of ½ Σ penalties · x² to the slope, and return its value."""
    total = 0.0
    for i in range(x.size):
        pull = penalties[i] * x[i]
        slope[i] += pull
        total += pull * x[i]
    return total / 2
