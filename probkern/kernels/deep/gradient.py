"""The gradient of a kernel that depends on two rows' lengths and the angle between them.

With u for a row's direction, a factor s on column d moves its length r and the cosine c so:

    ∂ log r / ∂ log s = u_d²        ∂c / ∂ log s = 2 u_d u′_d − c (u_d² + u′_d²)

The bias is one more column. Summed over pairs, that is one matrix product.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._core.deep.angles import table_slopes
from ..._core.deep.profile import Profile
from ..._core.deep.recursion import profile_values
from ..._run.blocks import map_blocks, spans
from ..._run.types import Matrix
from ..products import dense, tile_product
from .directions import Directions

BLOCK_VALUES = 2**15  # pairs at a time, which stay in the cache
_NEAR = 1e-7  # below this 1 − |cos θ|, a kernel with a cusp has its slope taken pair by pair
_ROUNDING = 2.0**-48  # directions as close as this are the same


class NearPairs(NamedTuple):
    """Pairs of rows that are almost parallel, or almost opposite."""

    down: np.ndarray
    across: np.ndarray
    opposite: np.ndarray
    gaps: np.ndarray  # u ∓ u′
    angles: np.ndarray  # from being parallel, or from being opposite


def unit_rows(rows: Directions) -> Matrix:
    """The directions, with the bias as their last column."""
    if isinstance(rows.X, np.ndarray):
        return np.column_stack([rows.X * rows.inverse[:, None], rows.lift])
    return sparse.hstack([rows.X.multiply(rows.inverse[:, None]), rows.lift[:, None]], format="csr")


def near_pairs(U: Matrix, V: Matrix, cosines: np.ndarray, near: float) -> Iterator[NearPairs]:
    """Those with 1 − |cos θ| < near, a block at a time."""
    pairs = np.nonzero(1 - abs(cosines) < near)
    for span in spans(pairs[0].size, max(1, 16 * BLOCK_VALUES // U.shape[1])):
        down, across = pairs[0][span], pairs[1][span]
        opposite = cosines[down, across] < 0
        gaps = dense(U[down]) - np.where(opposite, -1, 1)[:, None] * dense(V[across])
        distances = np.linalg.norm(gaps, axis=1)
        distances[distances < _ROUNDING] = 0
        yield NearPairs(down, across, opposite, gaps, 2 * np.arcsin(distances / 2))


def near_slopes(U: Matrix, V: Matrix, pairs: NearPairs, by_log_angle: np.ndarray) -> np.ndarray:
    """The columns' slopes, from each pair's slope in the logarithm of its small angle."""
    apart = pairs.angles > 0
    squares = pairs.gaps[apart] ** 2
    shares = squares / squares.sum(axis=1, keepdims=True)
    ends = dense(U[pairs.down[apart]]) ** 2 + dense(V[pairs.across[apart]]) ** 2
    half = pairs.angles[apart] / 2
    return (by_log_angle[apart] * np.tan(half) / half) @ (shares - ends / 2)


def column_slopes(
    U: Matrix,
    V: Matrix,
    by_cosine: np.ndarray,
    by_left: np.ndarray,
    by_right: np.ndarray,
    *,
    columns: bool,
) -> np.ndarray:
    """The slopes in every column's log scale, or in the last one's alone.

    `by_left` and `by_right` are the slopes in the log lengths of U and V, at fixed dot products.
    """
    if not columns:
        U, V = U[:, -1:], V[:, -1:]
    products = np.einsum("id,id->d", dense(U), by_cosine @ V)
    return 2 * products + by_left @ (U * U) + by_right @ (V * V)


def sum_over_blocks(n_rows: int, of_block: Callable[[slice], np.ndarray]) -> np.ndarray:
    blocks = spans(n_rows, max(32, BLOCK_VALUES // n_rows))
    return np.sum(map_blocks(of_block, blocks, brief=n_rows < 2000), axis=0)


def profile_slopes(
    rows: Directions,
    factors: np.ndarray,
    W: np.ndarray,
    tabulated: tuple[Profile, np.ndarray],
    *,
    grows: bool,
    columns: bool,
) -> np.ndarray:
    """The slopes of Σ W_ij factors_i factors_j g(θ_ij) in the columns' log scales, the bias last.

    If it `grows`, the factors are in proportion to the rows' lengths. Otherwise they are constant.
    """
    profile, table = tabulated
    units = unit_rows(rows)
    near = -1.0 if profile.relu else _NEAR  # which has no cusp

    def of_block(span: slice) -> np.ndarray:
        U, V, left = units[span], units[span.start :], factors[span]
        right = np.concatenate([left, 2 * factors[span.stop :]])  # for the other triangle too
        cosines = tile_product(U, V)
        far = table_slopes(cosines, W[span], left, right, table, float(grows), near)
        slopes = column_slopes(U, V, *far, columns=columns)
        for pairs in near_pairs(U, V, cosines, near) if near > 0 else ():
            weights = W[span, span.start :][pairs.down, pairs.across]
            weights *= left[pairs.down] * right[pairs.across] * _by_log_angle(profile, pairs)
            slopes += near_slopes(U, V, pairs, weights)[-slopes.size :]
        return slopes

    return sum_over_blocks(rows.shape[0], of_block)


def _by_log_angle(profile: Profile, pairs: NearPairs) -> np.ndarray:
    """The table ends before these angles, and the profile is smooth in their logarithm."""
    step = 1e-4

    def at(factor: float) -> np.ndarray:
        t = pairs.angles * factor / np.pi
        return profile_values(np.where(pairs.opposite, 1 - t, t), *profile)

    return (at(np.exp(step)) - at(np.exp(-step))) / (2 * step)
