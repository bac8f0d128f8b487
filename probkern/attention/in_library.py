"""The soft top K of a torch tensor or a JAX array, by the fastest way that is open to it."""

import math
from typing import cast

import numpy as np

from . import differentiable
from .libraries import Library, known, library_of
from .tensors import Tensor

Setting = float | np.ndarray | Tensor


def attend(
    library: Library, rows: Tensor, k: Setting, beta: float | Tensor, *, value: bool
) -> tuple[Tensor, bool]:
    """The weights or the values along the last axis, and False if a score is known to be invalid."""
    xp = library.xp
    if library.has_sizes and any(size == 0 for size in rows.shape):
        return xp.sum(rows, axis=-1) if value else rows, True
    u = rows if rows.dtype == xp.float64 else library.cast(rows, xp.float32)
    found = _by_compiled_code(library, u, k, beta, value=value) if library.is_torch else None
    result, valid = found or _by_array_operations(library, u, k, beta, value=value)
    return library.cast(result, rows.dtype), valid


def _is_hard(beta: float | Tensor) -> bool:
    return isinstance(beta, float) and beta == math.inf


def _by_compiled_code(
    library: Library, u: Tensor, k: Setting, beta: float | Tensor, *, value: bool
) -> tuple[Tensor, bool] | None:
    from . import torch_cpu  # it imports torch

    torch = library.xp
    if library_of(k) and (value or _is_hard(beta)):  # the weights alone do not give these gradients
        return None

    def as_tensor(setting: Setting) -> Tensor:
        if library_of(setting):
            return library.cast(cast(Tensor, setting), torch.float64)
        if isinstance(setting, np.ndarray):
            return torch.from_numpy(np.array(setting, float))
        # Given to `torch.full`, each new number would have the graph compiled again.
        return torch.ones((), dtype=torch.float64, device="cpu") * float(setting)

    if torch_cpu.readable(u, k, beta):
        result, valid = torch_cpu.Attend.apply(u, as_tensor(k), as_tensor(beta), value)
        return result, bool(valid)
    if library.is_compiling and not value:
        from . import torch_compile

        if torch_compile.can_serve(u, k, beta):
            return torch_compile.weights(u, as_tensor(k), as_tensor(beta)), True
    return None


def _by_array_operations(
    library: Library, u: Tensor, k: Setting, beta: float | Tensor, *, value: bool
) -> tuple[Tensor, bool]:
    xp = library.xp
    largest = float(xp.finfo(u.dtype).max)

    def converted(setting: Setting) -> Tensor:
        if isinstance(setting, int | float):
            return library.full(float(setting) if setting < largest else largest, u)
        if isinstance(setting, np.ndarray):
            dtype = np.float64 if u.dtype == xp.float64 else np.float32
            setting = np.array(np.minimum(setting, largest, dtype=float), dtype)
        return library.cast(library.like(setting, u), u.dtype)

    greatest_k = k if isinstance(k, int | float) else known(k.max())
    counts = converted(k)[..., None]
    rate = None if _is_hard(beta) else xp.clip(converted(beta), None, largest)
    result = differentiable.attend(library, u, counts, rate, greatest_k, value=value)

    # Values that cannot be read cannot raise an error, so a row that should have gets NaN.
    valid = xp.all(u < math.inf, axis=-1, keepdims=True)
    sound = valid & (counts > 0)
    if rate is not None:
        sound = sound & (rate > 0)
    result = xp.where(sound[..., 0] if value else sound, result, math.nan)
    return result, known(valid.all()) is not False
