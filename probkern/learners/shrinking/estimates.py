"""Unbiased estimates of g(x) = Σ_j γ_j K(x_j, x), from fresh draws of the weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Generic

import numpy as np

from ..._run.blocks import map_blocks, spans
from ...kernels.base import PriorKernel
from ...kernels.hooks import RowsT, WeightsT
from ...kernels.products import tile_product
from ...kernels.view import KernelView
from ...priors import uniform

_ROWS = 4096  # whose features are held at a time
_PAIRED = 64  # f is computed for all pairs of rows and draws, and double sampling needs a diagonal


@dataclass(frozen=True)
class Sample(Generic[RowsT, WeightsT]):
    """Prepared rows, each with the factor on its f, under a kernel that has `n_draws`."""

    kernel: PriorKernel[RowsT, WeightsT]
    rows: RowsT
    factors: np.ndarray

    @property
    def view(self) -> KernelView[RowsT, WeightsT]:
        return KernelView(self.kernel)

    @property
    def n_draws(self) -> int:
        """0 if the kernel is exact."""
        return self.view.n_draws or 0

    def alpha(self, gamma: np.ndarray, weights: WeightsT) -> np.ndarray:
        """Σ_j γ_j times the features of row j, for the first rows."""
        terms = (
            (gamma[span] * self.factors[span]) @ self.view.features(self.rows[span], weights)
            for span in spans(gamma.size, _ROWS)
        )
        return reduce(np.add, terms)

    def batch(
        self, span: slice, weights: WeightsT, alpha: np.ndarray | None
    ) -> tuple[np.ndarray, ...]:
        """One block of draws' share of the batch's predictions and Gram matrix, and its features."""
        Z = self.view.features(self.rows[span], weights)
        factors = self.factors[span]
        predictions = np.zeros(factors.size) if alpha is None else factors * (Z @ alpha)
        return predictions, factors[:, None] * tile_product(Z, Z) * factors, Z

    def summed(self, gamma: np.ndarray, span: slice, first: int) -> tuple[np.ndarray, np.ndarray]:
        """The predictions and the Gram matrix of a batch, on the draws from `first` on."""

        def of_block(draws: range) -> tuple[np.ndarray, ...]:
            weights = self.view.draw(self.rows, draws)
            return self.batch(span, weights, self.alpha(gamma, weights) if gamma.size else None)[:2]

        blocks = self.view.draw_blocks(self.rows, first=first)
        brief = gamma.size * self.n_draws < 1e6 or not self.view.thread_safe
        predictions, grams = zip(*map_blocks(of_block, blocks, brief=brief), strict=True)
        return np.sum(predictions, axis=0), np.sum(grams, axis=0)

    def doubly_sampled(self, gamma: np.ndarray, row: int, first: int) -> float:
        """(‖γ‖₁ / m) Σ_k sign(γ_j) f(x_j, w_k) f(x, w_k), where each k has its own j, drawn ∝ |γ_j|."""
        m = self.n_draws
        ends = np.cumsum(abs(gamma))
        if not gamma.any():
            return 0.0
        u = uniform(range(first, first + m), (), self.kernel.random_state, 2**40)
        chosen = np.searchsorted(ends, u * ends[-1])

        def terms() -> Iterator[float]:
            for span in spans(m, _PAIRED):
                some = chosen[span]
                draws = range(first + span.start, first + span.stop)
                f = self.view.by_draw(self.rows[np.r_[some, row]], draws)
                paired = np.einsum("kko,ko->k", f[:-1], f[-1])
                yield paired @ (np.sign(gamma[some]) * self.factors[some])

        return float(sum(terms()) * self.factors[row] * ends[-1] / m)
