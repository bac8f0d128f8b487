"""The public functions: their checks, axes and masks."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._run.arrays import as_array
from . import compiled, in_library
from .libraries import Library, known, library_of
from .tensors import Tensor


def multifocal_attention(
    scores: ArrayLike,
    k: ArrayLike = 1,
    *,
    beta: ArrayLike = 1.0,
    axis: int = -1,
    mask: ArrayLike | None = None,
) -> Any:
    """Spread a total weight of K over each row of scores, with at most 1 on any of them.

    The weights z maximise z·u − Σ z log z / β, so they are min(1, e^(β(u − τ))) for one τ in each
    row (Globerson et al., 2016). K = 1 is soft-max, and β = ∞ picks the top K.

    Parameters
    ----------
    scores : array-like, torch tensor or JAX array
        A score of −inf gets weight 0. A finite one, even −1e9, gets what is left of K once all higher
        ones have 1. NaN and +inf are errors, unless they are masked.
    k : float or array, default=1
        Positive, and not necessarily whole. An array gives each row its own, and broadcasts to the
        shape of `scores` without `axis`. If K is at least a row's live scores, each of them gets 1.
    beta : float, default=1.0
        Positive, or ``math.inf``, where tied scores share equally.
    axis : int, default=-1
    mask : array of bool, optional
        True where a score takes part, as in torch's ``scaled_dot_product_attention``. It broadcasts
        to `scores`. A fully masked row gets zeros.

    Returns
    -------
    weights
        Of the shape, floating type and library of `scores`. In torch and JAX they are differentiable.

    Examples
    --------
    >>> import probkern as pk
    >>> pk.multifocal_attention([5.0, 1.0, 1.0, 0.0], k=2).round(2)
    array([1.  , 0.42, 0.42, 0.16])
    """
    return _attend(scores, k, beta, axis, mask, value=False)


def soft_top_k(
    scores: ArrayLike,
    k: ArrayLike = 1,
    *,
    beta: ArrayLike = 1.0,
    axis: int = -1,
    mask: ArrayLike | None = None,
) -> Any:
    """Give a smooth sum of the K largest scores in each row: the greatest z·u − Σ z log z / β.

    Its gradient is `multifocal_attention`. K = 1 is log-sum-exp, and β = ∞ the plain sum of the top K.

    Parameters
    ----------
    scores, k, beta, axis, mask
        As for `multifocal_attention`.

    Returns
    -------
    values
        Of the shape of `scores` without `axis`. A fully masked row gets 0.

    Examples
    --------
    >>> import probkern as pk
    >>> pk.soft_top_k([[5.0, 1.0, 2.0]], k=2, beta=100.0)
    array([7.])
    """
    return _attend(scores, k, beta, axis, mask, value=True)


def multifocal_attention_vjp(
    weights: ArrayLike, cotangent: ArrayLike, *, beta: float = 1.0, axis: int = -1
) -> np.ndarray:
    """Carry a gradient in the weights back to the scores, for numpy arrays.

    Parameters
    ----------
    weights : ndarray
        What `multifocal_attention` returned. They already reflect K and the mask.
    cotangent : array-like
        The gradient of a loss in those weights.
    beta, axis
        As they were for the weights.

    Returns
    -------
    ndarray
        The gradient of that loss in the scores. It is 0 at a weight of 0 or 1, and where β is infinite.

    Examples
    --------
    >>> import probkern as pk
    >>> weights = pk.multifocal_attention([9.0, 0.0, 0.0], k=2)
    >>> pk.multifocal_attention_vjp(weights, [0.0, 1.0, 0.0])
    array([ 0.  ,  0.25, -0.25])
    """
    if library_of(weights):
        raise TypeError("This is for numpy arrays: torch and JAX find the gradient themselves.")
    _check_labels(weights, cotangent, "cotangent")
    weights = _real_array(weights, "weights", masked=0)
    cotangent = _real_array(cotangent, "cotangent", masked=0)
    check_shape(cotangent.shape, "cotangent", weights.shape)
    if not 0 <= weights.min(initial=0) <= weights.max(initial=0) <= 1:
        raise ValueError(
            "weights must be from 0 to 1: pass the attention's output, not the scores."
        )
    axis = _check_axis(axis, weights.ndim)
    z = np.moveaxis(weights, axis, -1)
    g = np.moveaxis(np.broadcast_to(cotangent, weights.shape), axis, -1)
    return np.moveaxis(compiled.pull_back(z, g, _check_beta(_one_beta(beta)))[0], -1, axis)


def _check_axis(axis: object, ndim: int) -> int:
    if not isinstance(axis, int | Integral) or not -ndim <= int(axis) < ndim:
        raise ValueError(f"axis is {axis!r}, but the scores have {ndim} dimensions.")
    return int(axis) % ndim


def _one_beta(beta: object) -> object:
    shape = tuple(getattr(beta, "shape", ()))
    if math.prod(shape) != 1:
        raise ValueError(f"beta must be one number, got shape {shape}. Scale the scores instead.")
    return beta.item() if isinstance(beta, np.ndarray) else beta


def _check_beta(beta: object) -> float:
    if isinstance(beta, bool) or not isinstance(beta, Real) or not float(beta) > 0:
        raise ValueError(f"beta must be a positive number or math.inf, got {beta!r}.")
    return float(beta)


def check_shape(given: tuple[int, ...], name: str, shape: tuple[int, ...]) -> None:
    pairs = zip(given[::-1], shape[::-1], strict=False)
    if len(given) > len(shape) or any(own != size and own != 1 for own, size in pairs):
        raise ValueError(f"{name} has shape {tuple(given)}, which does not broadcast to {shape}.")


def _real_array(values: object, name: str, *, masked: float = math.nan) -> np.ndarray:
    if isinstance(values, int | float):
        return np.array(values, float)
    if isinstance(values, str | bytes):
        raise TypeError(f"{name} must be real numbers, got {values!r:.40}.")
    array = as_array(values, name, masked=masked)
    if (
        array.dtype.kind in "iu"
        and array.size > 1
        and max(-int(array.min()), int(array.max())) > 2**53
    ):
        distinct = np.unique(array).astype(float)
        if (np.diff(distinct) == 0).any():
            raise ValueError(
                f"{name} has integers past 2**53 that would be tied as floats. Subtract an offset."
            )
    if array.dtype.kind == "c":
        raise TypeError(f"{name} must be real numbers, got {array.dtype}.")
    return array if array.dtype.kind == "f" else array.astype(float)


def _real_scores(library: Library | None, scores: Any) -> np.ndarray | Tensor:
    if library is None:
        return _real_array(scores, "scores", masked=-math.inf)
    if not library.is_dense(scores):
        raise TypeError("scores must be a dense tensor. Leave scores out with -inf or mask.")
    if not library.is_real(scores):
        scores = scores * 1.0
    if not library.is_real(scores):
        raise TypeError(f"scores must be real numbers, got {scores.dtype}.")
    return scores


def _check_labels(labelled: object, other: object, name: str, along: int | None = None) -> None:
    """pandas would align two frames by their labels, but here they meet by position."""
    axes, other_axes = (list(getattr(x, "axes", ())) for x in (labelled, other))
    if along is not None and len(other_axes) < len(axes):
        del axes[along]
    for own, theirs in zip(axes[::-1], other_axes[::-1], strict=False):
        if not own.equals(theirs) and set(own) == set(theirs):
            raise ValueError(f"{name} has the same labels in another order. Reindex it to match.")


def _check_library(library: Library | None, **others: object) -> None:
    """Taken through numpy or the other library, K or β would lose its gradient."""
    for name, other in others.items():
        theirs = library_of(other)
        if theirs and library and theirs.xp is not library.xp:
            raise TypeError(f"{name} and scores must be of one library, not torch and JAX.")
        if theirs and not library and getattr(other, "requires_grad", False):
            raise TypeError(f"{name} needs a gradient, so scores must be a torch tensor too.")


def _boolean_mask(library: Library | None, mask: Any, scores: Any) -> np.ndarray | Tensor:
    if library is None:
        mask = np.asarray(np.ma.filled(mask, False) if np.ma.isMaskedArray(mask) else mask)
    elif library_of(mask) or library.is_compiling:
        mask = library.like(mask, scores)
    else:
        if isinstance(mask, np.ma.MaskedArray):
            mask = mask.filled(False)
        if isinstance(mask, np.ndarray) or hasattr(mask, "to_numpy"):
            mask = np.array(mask)  # torch takes no frame, and no reversed or read-only view
        mask = library.like(mask, scores)
    if mask.dtype != (np if library is None else library.xp).bool:
        raise TypeError(f"mask must be boolean, True where a score takes part, got {mask.dtype}.")
    if library is None or library.has_sizes:
        check_shape(mask.shape, "mask", tuple(scores.shape))
    return mask


def _k_by_row(library: Library | None, k: Any, shape: tuple[int, ...], axis: int) -> Any:
    """A K of plain numbers stays plain, so that it is known even while the scores are traced."""
    if isinstance(k, int | float):
        if not k > 0:
            raise ValueError(f"k must be positive, got {float(k)}.")
        return k
    if library and library.is_compiling and not library_of(k):  # it cannot follow numpy's checks
        k = library.xp.as_tensor(k, dtype=library.xp.float64)
    elif not (library and library_of(k)):
        k = _real_array(k, "k")
    if k.ndim == len(shape) and k.shape[axis] == 1:
        k = k.squeeze(axis)
    if library is None or library.has_sizes:
        check_shape(k.shape, "k", shape[:axis] + shape[axis + 1 :])
    if known((k > 0).all()) is False:
        raise ValueError(f"k must be positive, got {known(k.min())}.")
    return k


def _plain_or_learnt_beta(library: Library | None, beta: Any) -> float | Tensor:
    """An array of the scores' library stays one, for its gradient, unless it is known to be infinite."""
    if isinstance(beta, int | float):
        return _check_beta(beta)
    if library and library.is_compiling and not library_of(beta):
        beta = library.xp.as_tensor(beta, dtype=library.xp.float64)
    if library is None or library.has_sizes or not library_of(beta):
        beta = _one_beta(beta)
    if not library_of(beta):
        return _check_beta(beta)
    if library is None:
        return _check_beta(beta.item())
    number = known(library.detach(beta))
    return math.inf if number is not None and _check_beta(number) == math.inf else beta.reshape(())


def _attend(scores: Any, k: object, beta: Any, axis: int, mask: Any, *, value: bool) -> object:
    library = library_of(scores)
    xp = np if library is None else library.xp
    given = scores
    scores = _real_scores(library, scores)
    shape = tuple(scores.shape)
    axis = _check_axis(axis, len(shape))
    _check_library(library, k=k, beta=beta)
    if hasattr(given, "axes"):
        _check_labels(given, mask, "mask")
        _check_labels(given, k, "k", along=axis)
    if mask is not None:
        scores = xp.where(_boolean_mask(library, mask, scores), scores, -math.inf)
    counts = _k_by_row(library, k, shape, axis)
    beta = _plain_or_learnt_beta(library, beta)

    moveaxis: Callable = np.moveaxis if library is None else library.moveaxis
    is_last = axis == len(shape) - 1
    rows: Any = scores if is_last else moveaxis(scores, axis, -1)
    result: np.ndarray | Tensor
    if library is None:
        result, valid = compiled.attend(rows, counts, beta, value=value)
    else:
        result, valid = in_library.attend(library, rows, counts, beta, value=value)
    if not valid:
        place = tuple(xp.argwhere(~(scores < math.inf))[0].tolist())
        kind = "+inf" if scores[place] > 0 else "NaN"
        raise ValueError(
            f"scores contains {kind} at {place}. Use -inf or mask to leave a score out."
        )
    if value:
        return result[()] if library is None else result
    return result if is_last else moveaxis(result, -1, axis)
