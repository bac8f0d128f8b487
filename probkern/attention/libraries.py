"""The few operations that torch and JAX spell differently. Neither is imported unless it is in use."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple


class Library(NamedTuple):
    xp: Any
    like: Callable[[Any, Any], Any]  # values as an array on the device of another
    cast: Callable[[Any, Any], Any]
    is_real: Callable[[Any], bool]  # floating, and not complex
    detach: Callable[[Any], Any]
    largest: Callable[[Any, int], Any]  # along the last axis, in falling order
    moveaxis: Callable[[Any, int, int], Any]
    softmax: Callable[[Any, int], Any]
    logsumexp: Callable[[Any, int], Any]


def library_of(array: Any) -> Library | None:
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    if torch is not None and isinstance(array, torch.Tensor):
        return Library(
            torch,
            lambda values, other: torch.as_tensor(values, device=other.device),
            torch.Tensor.to,
            torch.is_floating_point,
            torch.Tensor.detach,
            lambda x, count: torch.topk(x, count).values,
            torch.movedim,  # its alias moveaxis fails under vmap
            torch.softmax,
            torch.logsumexp,
        )
    if jax is not None and isinstance(array, jax.Array):
        xp = jax.numpy
        return Library(
            xp,
            lambda values, _: xp.asarray(values),
            xp.astype,
            lambda x: xp.issubdtype(x.dtype, xp.floating),
            jax.lax.stop_gradient,
            lambda x, count: jax.lax.top_k(x, count)[0],
            xp.moveaxis,
            jax.nn.softmax,
            jax.nn.logsumexp,
        )
    return None


def known(scalar: Any) -> Any:
    """Its value as a Python number, or None while it is being traced."""
    try:
        return scalar.item() if hasattr(scalar, "item") else scalar
    except (TypeError, RuntimeError):
        return None
