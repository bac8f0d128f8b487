"""The exact kernel and spread after one step.

Given p, nodes are reached independently of each other. With q the chance of reaching v and C the
chance that both sets do, the node kernel is Σ C, and the count kernel is σ_A σ_B + Σ (C − q_A q_B).
"""

import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse, special

from ..._core.cascades.one_step import Csr, empty_scratch, shared_arcs
from ...priors import Beta
from ..products import row_products, tile_product
from .diffusion import Diffusion

Pair: TypeAlias = tuple[sparse.csr_array, sparse.csr_array]  # one for each side of a tile


def beta_rule(prior: Beta, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Jacobi points and weights. scipy's weights overflow once a + b passes about 1,000."""
    a, b = float(prior.a), float(prior.b)
    k = np.arange(1, size)
    s = a + b + 2 * k
    # The continued fraction of the Beta distribution gives its recurrence (Golub and Welsch, 1969).
    odd = np.r_[a / (a + b), (a + k) / s * (a + b + k - 1) / (s - 1)]
    even = k / (s - 2) * (b + k - 1) / (s - 1)
    points, vectors = linalg.eigh_tridiagonal(odd + np.r_[0, even], np.sqrt(odd[:-1] * even))
    return np.clip(points, 0, 1), vectors[0] ** 2


def _logit_rule(prior: Beta) -> tuple[np.ndarray, np.ndarray]:
    """The trapezoid rule in log p / (1 − p), for log(1 + Np), which bends sharply near p = 0."""
    a, b = float(prior.a), float(prior.b)
    step = min(0.3, math.sqrt(1 / a + 1 / b) / 4)
    t = np.clip(math.log(a / b), -40, 40) + step * np.arange(-400, 401)
    t = t[abs(t) < 45]
    weights = special.softmax(a * special.log_expit(t) + b * special.log_expit(-t))
    weights[[0, -1]] /= -np.expm1(-step * np.array([a, b]))  # the tails beyond are geometric
    kept = weights > 1e-17
    return special.expit(t[kept]), weights[kept] / weights.sum()


class OneStep:
    """The closed forms of one model on one graph."""

    def __init__(self, diffusion: Diffusion) -> None:
        self.diffusion = diffusion
        self.arcs = diffusion.cached_loads

    def _loads(self, rows: sparse.csr_array) -> sparse.csr_array:
        infinite = sparse.csr_array(
            (np.full(rows.nnz, np.inf), rows.indices, rows.indptr), rows.shape
        )
        return rows @ self.arcs + infinite

    def _rule(
        self, *loads: sparse.csr_array, smooth: bool = False
    ) -> Iterator[tuple[float, float]]:
        """The weight of each value of p, and the factor that it puts on the loads."""
        prior = self.diffusion.prior
        if not isinstance(prior, Beta):
            return iter([(1.0, 1.0)])
        # With up to d arcs from a set to a node, the integrand is a polynomial of degree 2d, and is
        # one of degree 12√d to within rounding.
        d = max(side.data[side.data < np.inf].max(initial=1) for side in loads)
        size = min(math.ceil(d) + 1, 8 + math.ceil(6 * math.sqrt(d)))
        points, weights = _logit_rule(prior) if smooth else beta_rule(prior, size)
        return zip(weights, np.maximum(self.diffusion.load_of(points), 1e-300), strict=True)

    def _chances(self, loads: sparse.csr_array, factor: float) -> sparse.csr_array:
        chances = self.diffusion.chance_of(factor * loads.data)
        return sparse.csr_array((chances, loads.indices, loads.indptr), loads.shape)

    def reach(self, rows: sparse.csr_array) -> sparse.csr_array:
        loads = self._loads(rows)
        mean = sum(
            weight * self.diffusion.chance_of(factor * loads.data)
            for weight, factor in self._rule(loads)
        )
        mean = np.where(loads.data == np.inf, 1, np.minimum(mean, 1))
        return sparse.csr_array((mean, loads.indices, loads.indptr), loads.shape)

    def kernel(
        self,
        rows: sparse.csr_array,
        others: sparse.csr_array | None,
        *,
        nodes: bool,
        shared_samples: bool,
        log1p: bool,
    ) -> np.ndarray:
        """One tile, or without `others` the diagonal."""
        product = row_products if others is None else tile_product
        sets = rows, rows if others is None else others
        loads = self._loads(sets[0]), self._loads(sets[1])
        total = np.zeros(())
        for weight, factor in self._rule(*loads, smooth=log1p):
            chances = [self._chances(side, factor) for side in loads]
            q = chances if nodes else [side.sum(axis=1)[:, None] for side in chances]
            if log1p:
                q = [np.log1p(side) for side in q]
            K = product(q[0], q[1])
            if shared_samples:
                K += self._common(sets, loads, factor, diagonal=others is None)
                if self.diffusion.threshold:
                    K -= product(chances[0] - sets[0], chances[1] - sets[1])
            total = total + weight * K
        return total

    def _common(self, sets: Pair, loads: Pair, factor: float, diagonal: bool) -> np.ndarray:
        """What the arcs of their common seeds add to each pair of sets."""
        threshold = self.diffusion.threshold
        if diagonal:
            pairs = sparse.eye_array(sets[0].shape[0], format="csr")
        else:
            pairs = sparse.csr_array(sets[0] @ sets[1].T)
        pairs.data = np.zeros(pairs.data.size)

        def misses(side: sparse.csr_array) -> Csr:
            load, nodes, starts = _parts(side)
            chances = np.isfinite(load).astype(float) if threshold else np.exp(-factor * load)
            return chances, nodes, starts

        sides = (_parts(sets[0]), _parts(sets[1])), (misses(loads[0]), misses(loads[1]))
        arrays = _parts(self.arcs), *sides, _parts(pairs)
        scratch = empty_scratch(self.arcs.shape[0], self.arcs.nnz)
        row = 0
        while row < pairs.shape[0]:
            row = shared_arcs(row, *arrays, factor, threshold, scratch)
        return pairs.diagonal() if diagonal else pairs.toarray()


def _parts(matrix: sparse.csr_array) -> Csr:
    """With the same types every time, so that one compiled function serves."""
    data = matrix.data.astype(float, copy=False)
    indices = matrix.indices.astype(np.int32, copy=False)
    return data, indices, matrix.indptr.astype(np.int64)
