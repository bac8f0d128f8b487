"""What a learner asks of a kernel, which may be ours, scikit-learn's, or a sum or product of them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.gaussian_process import kernels

from .._run.checks import check_finite
from .._run.types import Matrix
from ..kernels.base import PriorKernel
from ..kernels.parameters import parts_of
from ..kernels.view import KernelView


class UnitGram(NamedTuple):
    """A Gram matrix, divided by its mean diagonal."""

    K: np.ndarray
    mean_diagonal: float


def built_from(kernel: kernels.Kernel, accepted: Callable[[kernels.Kernel], bool]) -> bool:
    """Whether the kernel is made of accepted ones by sums, products and whole powers."""
    if isinstance(kernel, kernels.KernelOperator):
        return built_from(kernel.k1, accepted) and built_from(kernel.k2, accepted)
    if isinstance(kernel, kernels.Exponentiation):
        return (
            kernel.exponent >= 0
            and kernel.exponent % 1 == 0
            and built_from(kernel.kernel, accepted)
        )
    return accepted(kernel)


def leaves(kernel: kernels.Kernel) -> list[kernels.Kernel]:
    """The kernels that a sum, product or power is made of."""
    parts = parts_of(kernel).values()
    return [leaf for part in parts for leaf in leaves(part)] if parts else [kernel]


def views(kernel: kernels.Kernel) -> list[KernelView]:
    """One for each of probkern's own kernels among the leaves."""
    return [KernelView(leaf) for leaf in leaves(kernel) if isinstance(leaf, PriorKernel)]


def takes_missing(kernel: kernels.Kernel) -> bool:
    return all(
        KernelView(leaf).takes_missing
        if isinstance(leaf, PriorKernel)
        else isinstance(leaf, kernels.ConstantKernel | kernels.WhiteKernel)
        for leaf in leaves(kernel)
    )


def takes_sparse(kernel: kernels.Kernel) -> bool:
    return isinstance(kernel, PriorKernel | kernels.ConstantKernel | kernels.WhiteKernel)


def has_white_noise(kernel: kernels.Kernel) -> bool:
    """Whether it has a `WhiteKernel` at any depth, and so tells equal rows apart."""
    parts = [kernel, *kernel.get_params().values()]
    return any(isinstance(part, kernels.WhiteKernel) for part in parts)


def sampled(kernel: kernels.Kernel, n_draws: int | None, default: int) -> PriorKernel:
    """A copy with that many draws; or else with its own, or the default if it is exact."""
    if not isinstance(kernel, PriorKernel):
        raise TypeError(
            f"Only one of probkern's own kernels can be sampled, and not a sum or product: got {kernel!r}."
        )
    view = KernelView(kernel)
    if n_draws is None:
        n_draws = view.n_draws or default
    return view.with_draws(n_draws)


def check_level(kernel: kernels.Kernel, level: float) -> float:
    if not 0 < level < math.inf:
        raise ValueError(
            f"{kernel!r} has mean diagonal {level} on X, so nothing can be learnt from it. "
            "Rescale X, or give the kernel a bias."
        )
    return float(level)


def unit_gram(kernel: kernels.Kernel, X: Matrix, weights: np.ndarray) -> UnitGram:
    """The mean is a weighted one. Outliers, whose diagonal may be huge, are given the weight 0."""
    K = kernel(X)
    check_finite(K, f"The Gram matrix of {kernel!r}")
    level = check_level(kernel, np.average(K.diagonal(), weights=weights))
    K /= level
    return UnitGram(K, level)
