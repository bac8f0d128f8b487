"""The few operations that torch and JAX spell differently. Neither is imported unless it is in use."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

import numpy as np

from .tensors import Tensor


class Library(NamedTuple):
    xp: ModuleType
    like: Callable[[object, Tensor], Tensor]  # values as an array on the device of another
    cast: Callable[[Tensor, object], Tensor]
    is_dense: Callable[[Tensor], bool]
    is_real: Callable[[Tensor], bool]  # floating, and not complex
    detach: Callable[[Tensor], Tensor]
    largest: Callable[[Tensor, int], Tensor]  # along the last axis, in falling order
    moveaxis: Callable[[Tensor, int, int], Tensor]
    softmax: Callable[[Tensor, int], Tensor]
    logsumexp: Callable[[Tensor, int], Tensor]


def library_of(array: object) -> Library | None:
    if isinstance(array, int | float | np.ndarray):
        return None
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    if torch is not None and isinstance(array, torch.Tensor):
        return Library(
            xp=torch,
            like=lambda values, other: torch.as_tensor(values, device=other.device),
            cast=torch.Tensor.to,
            is_dense=lambda x: x.layout == torch.strided,
            is_real=torch.is_floating_point,
            detach=torch.Tensor.detach,
            largest=lambda x, count: torch.topk(x, count).values,
            moveaxis=torch.movedim,  # its alias moveaxis fails under vmap
            softmax=torch.softmax,
            logsumexp=torch.logsumexp,
        )
    if jax is not None and isinstance(array, jax.Array):
        xp = jax.numpy
        return Library(
            xp=xp,
            like=lambda values, _: xp.asarray(values),
            cast=xp.astype,
            is_dense=lambda _: True,
            is_real=lambda x: xp.issubdtype(x.dtype, xp.floating),
            detach=jax.lax.stop_gradient,
            largest=lambda x, count: jax.lax.top_k(x, count)[0],
            moveaxis=xp.moveaxis,
            softmax=jax.nn.softmax,
            logsumexp=jax.nn.logsumexp,
        )
    return None


def known(scalar: Tensor | float) -> float | None:
    """Its value as a Python number, or None while it is being traced."""
    try:
        return scalar.item() if hasattr(scalar, "item") else scalar
    except (TypeError, RuntimeError):
        return None
