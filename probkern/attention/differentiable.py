"""The soft top K in torch or JAX.

Which scores are capped at 1 is found outside the graph. The rest are a plain soft-max, so the
library's own gradients are exact, to any order, in the scores, K and β.
"""

import math

from .libraries import Library
from .tensors import Tensor

_CAPPED = 60  # an exponent past which a weight is 1, however small the part of K that is left


def _caps(
    library: Library, u: Tensor, k: Tensor, beta: Tensor | None, most: float | None
) -> tuple[Tensor, Tensor, Tensor]:
    """Each row's ⌈K⌉-th largest score, the least score that is capped, and whether all are."""
    xp = library.xp
    rows = {"axis": -1, "keepdims": True}
    top = library.largest(u, None if most is None or most == math.inf else math.ceil(most) + 1)
    rank = xp.cumsum(xp.ones_like(top), -1)
    everything = k >= xp.sum(top > -math.inf, **rows)
    pivot = xp.where(everything, 0, xp.amax(xp.where(rank >= k, top, -math.inf), **rows))
    capped = top > pivot
    if beta is not None:
        tail = xp.sum(xp.exp(xp.where(u > pivot, -math.inf, beta * (u - pivot))), **rows)
        own = xp.where(capped, xp.exp(xp.clip(beta * (top - pivot), None, _CAPPED)), 0)
        # The r-th largest is capped if (K − r) times its exponential passes the sum of those after it.
        rising = xp.flip(xp.concatenate([own, tail], -1), (-1,))
        after = xp.flip(xp.cumsum(rising, -1), (-1,))[..., 1:]
        capped = capped & ((k - rank) * own > after)
    least = xp.amin(xp.where(capped, top, math.inf), **rows)
    return pivot, xp.where(everything, xp.finfo(u.dtype).min, least), everything


def attend(
    library: Library, u: Tensor, k: Tensor, beta: Tensor | None, most: float | None, *, value: bool
) -> Tensor:
    """Along the last axis, where k has length 1. `most` bounds K, if known. No β is the hard top K."""
    xp = library.xp
    plain = library.detach(u)
    plain_beta = None if beta is None else library.detach(beta)
    pivot, least, everything = _caps(library, plain, library.detach(k), plain_beta, most)
    capped = plain >= least
    rest = xp.where(everything, 1, k - xp.sum(capped, axis=-1, keepdims=True))

    # The soft-max leaves these out. In the hard top K, only the pivot's ties share the rest.
    left_out = plain != pivot if beta is None else xp.logical_or(capped, plain - pivot == -math.inf)
    # Infinities are put in after the arithmetic, where they would make the gradient NaN.
    gaps = xp.where(left_out, pivot, u) - pivot
    nothing = xp.where(everything, xp.zeros_like(pivot), -math.inf)
    logits = xp.where(left_out, nothing, gaps * (0 if beta is None else beta))
    if value and beta is not None:
        level = pivot + (library.logsumexp(logits, -1)[..., None] - xp.log(rest)) / beta
        of_capped = xp.sum(xp.where(capped, u, 0), axis=-1)
        return of_capped + xp.where(everything, 0, rest * level)[..., 0]
    weights = xp.where(capped, 1, xp.where(everything, 0, rest) * library.softmax(logits, -1))
    return xp.sum(weights * xp.where(weights == 0, 0, u), axis=-1) if value else weights
