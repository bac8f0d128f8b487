"""The standard error of a sampled kernel."""

from collections.abc import Iterable

import numpy as np


def standard_error(blocks: Iterable[tuple[np.ndarray, np.ndarray]], normalize: bool) -> np.ndarray:
    """From f on both sides, in blocks of shape (rows, draws, outputs).

    One draw gives t = f(x)·f(y), a = f(x)·f(x) and b = f(y)·f(y), whose means are T, A and B. The
    normalised ρ = T / √(AB) moves with t / √(AB) − ρ (a / A + b / B) / 2, whose mean is 0.
    """
    n = 0
    sums: dict[str, np.ndarray] = {}
    for f, g in blocks:
        n += f.shape[1]
        terms = _sums_over_draws(
            f.astype(float, copy=False), g.astype(float, copy=False), normalize
        )
        for name, term in terms.items():
            sums[name] = sums.get(name, 0) + term
    E = {name: total / n for name, total in sums.items()}
    if normalize:
        A, B = (np.where(E[name] > 0, E[name], 1) for name in ("a", "b"))
        root = np.sqrt(A * B)
        rho = E["t"] / root
        variance = E["tt"] / root**2 - rho / root * (E["ta"] / A + E["tb"] / B)
        variance += rho**2 / 4 * (E["aa"] / A**2 + 2 * E["ab"] / root**2 + E["bb"] / B**2)
    else:
        variance = E["tt"] - E["t"] ** 2
    degrees_of_freedom = n - 1 if n > 1 else np.nan
    return np.sqrt(np.maximum(variance, 0) / degrees_of_freedom)


def _sums_over_draws(f: np.ndarray, g: np.ndarray, normalize: bool) -> dict[str, np.ndarray]:
    """Each is named for its factors: "ta" is the sum of t · a."""
    a, b = (np.einsum("ijk,ijk->ij", side, side) for side in (f, g))
    if f.shape[2] == 1:
        squares = a @ b.T
    else:
        squares = sum((f[:, draw] @ g[:, draw].T) ** 2 for draw in range(f.shape[1]))
    terms = {"t": _product(f, g), "tt": squares}
    if normalize:
        terms |= {
            "ta": _product(f * a[..., None], g),
            "tb": _product(f, g * b[..., None]),
            "a": a.sum(axis=1)[:, None],
            "b": b.sum(axis=1),
            "aa": (a * a).sum(axis=1)[:, None],
            "bb": (b * b).sum(axis=1),
            "ab": a @ b.T,
        }
    return terms


def _product(f: np.ndarray, g: np.ndarray) -> np.ndarray:
    return f.reshape(len(f), -1) @ g.reshape(len(g), -1).T
