"""Filters made from the whitened patches of unlabelled data (Coates, Lee and Ng, 2011)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...priors import uniform
from ..parameters import same

_MOST_VALUES = 2**23  # of the patches that give the covariance
_KEPT = 2**14
_DAMPING = 0.1  # added to the covariance's eigenvalues, as a share of their mean
_FLOOR = 0.01  # added to a patch's variance, as a share of the mean variance


@dataclass(frozen=True, eq=False, repr=False)
class Patches:
    bank: np.ndarray  # filters that whiten as they match; the last column removes the mean patch
    patch: tuple[int, int]
    floor: float  # 0 if patches keep their contrast

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Patches) and same(vars(self), vars(other))

    def __repr__(self) -> str:
        return f"<{len(self.bank):,} patches>"

    def sample(self, draws: range, channels: int, random_state: int) -> np.ndarray:
        u = uniform(draws, (channels, 2), random_state, 0)
        chosen = self.bank[(u[..., 0] * len(self.bank)).astype(int)]
        return np.where(u[..., 1:] < 0.5, chosen, -chosen)


def whiten(images: np.ndarray, patch: tuple[int, int], contrast: bool, seed: int) -> Patches:
    windows = sliding_window_view(images, (*patch, images.shape[3]), axis=(1, 2, 3))[:, :, :, 0]
    size = int(np.prod(windows.shape[3:]))
    u = uniform(range(max(1024, min(2**17, _MOST_VALUES // size))), (3,), seed, 2**32)
    chosen = windows[tuple((u * windows.shape[:3]).astype(int).T)].reshape(-1, size).astype(float)
    floor = 0.0
    if contrast:
        chosen -= chosen.mean(axis=1, keepdims=True)
        variance = np.mean(chosen**2, axis=1, keepdims=True)
        floor = _FLOOR * float(variance.mean())
        chosen /= np.sqrt(variance + (floor if floor > 0 else 1))
    mean = chosen.mean(axis=0)
    chosen -= mean
    values, vectors = np.linalg.eigh(chosen.T @ chosen / len(chosen))
    if not values.mean() > 1e-24 * np.mean(mean**2):
        hint = " once each loses its own mean: try contrast=False" if contrast else ""
        raise ValueError(f"No filters can be made, since the patches of X are all alike{hint}.")
    whitener = vectors / np.sqrt(values + _DAMPING * values.mean()) @ vectors.T
    white = chosen[:_KEPT] @ whitener
    lengths = np.linalg.norm(white, axis=1, keepdims=True)
    bank = (white / np.where(lengths > 0, lengths, 1)) @ whitener
    return Patches(np.c_[bank, -bank @ mean].astype(np.float32), patch, floor)
