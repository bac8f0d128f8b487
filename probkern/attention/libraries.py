"""The few operations that torch and JAX spell differently. Neither is imported unless it is in use."""

import math
import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import NamedTuple

import numpy as np

from .tensors import Tensor

_MOST_PADDING = 256


class Library(NamedTuple):
    xp: ModuleType
    is_torch: bool
    is_compiling: bool  # under torch.compile or torch.export
    has_sizes: bool  # False under torch.jit.trace, where sizes are traced values too
    full: Callable[[float, Tensor], Tensor]  # one number, of the type and on the device of an array
    like: Callable[[object, Tensor], Tensor]  # values as an array on the device of another
    cast: Callable[[Tensor, object], Tensor]
    is_dense: Callable[[Tensor], bool]
    is_real: Callable[[Tensor], bool]  # floating, and not complex
    detach: Callable[[Tensor], Tensor]
    largest: Callable[[Tensor, int | None], Tensor]  # along the last axis, falling; None for all
    moveaxis: Callable[[Tensor, int, int], Tensor]
    softmax: Callable[[Tensor, int], Tensor]
    logsumexp: Callable[[Tensor, int], Tensor]


def _largest_in_torch(torch: ModuleType, x: Tensor, count: int | None) -> Tensor:
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        # The graph must serve rows of any length, so they are padded, and not measured.
        if count is None or count > _MOST_PADDING:
            return torch.sort(x, descending=True).values
        x = torch.nn.functional.pad(x, (0, count), value=-math.inf)
    elif count is None or count > x.shape[-1]:
        count = x.shape[-1]
    return torch.topk(x, count).values


def library_of(array: object) -> Library | None:
    if isinstance(array, int | float | np.ndarray):
        return None
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    if torch is not None and isinstance(array, torch.Tensor):
        return Library(
            xp=torch,
            is_torch=True,
            is_compiling=torch.compiler.is_compiling(),
            has_sizes=not torch.jit.is_tracing(),
            full=lambda number, x: torch.ones((), dtype=x.dtype, device=x.device) * number,
            like=lambda values, other: (
                values.to(other.device)
                if isinstance(values, torch.Tensor)
                else torch.as_tensor(values, device=other.device)
            ),
            cast=torch.Tensor.to,
            is_dense=lambda x: x.layout == torch.strided,
            is_real=torch.is_floating_point,
            detach=torch.Tensor.detach,
            largest=partial(_largest_in_torch, torch),
            moveaxis=torch.movedim,  # its alias moveaxis fails under vmap
            softmax=torch.softmax,
            logsumexp=torch.logsumexp,
        )
    if jax is not None and isinstance(array, jax.Array):
        xp = jax.numpy
        return Library(
            xp=xp,
            is_torch=False,
            is_compiling=False,
            has_sizes=True,
            full=lambda number, x: xp.full((), number, x.dtype),
            like=lambda values, _: xp.asarray(values),
            cast=xp.astype,
            is_dense=lambda _: True,
            is_real=lambda x: xp.issubdtype(x.dtype, xp.floating),
            detach=jax.lax.stop_gradient,
            largest=lambda x, count: jax.lax.top_k(x, min(count or math.inf, x.shape[-1]))[0],
            moveaxis=xp.moveaxis,
            softmax=jax.nn.softmax,
            logsumexp=jax.nn.logsumexp,
        )
    return None


def known(scalar: Tensor | np.generic) -> float | None:
    """Its value as a Python number, or None while it is traced or is on another device of torch's."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(scalar, torch.Tensor):
        is_traced = torch.compiler.is_compiling() or torch.jit.is_tracing()
        if is_traced or not scalar.is_cpu:
            return None
    try:
        number = scalar.item() if hasattr(scalar, "item") else scalar
    except (TypeError, RuntimeError):
        return None
    return number if isinstance(number, int | float) else None
