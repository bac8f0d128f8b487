"""Filters made from the whitened patches of unlabelled data (Coates, Lee and Ng, 2011)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from ..._run.blas import with_one_blas_thread
from ..._run.blocks import map_blocks, spans
from ...priors import uniform
from ..parameters import same

_MOST_VALUES = 2**23  # of the patches that give the covariance
_KEPT = 2**14
_DAMPING = 0.1  # added to the covariance's eigenvalues, as a share of their mean
_FLOOR = 0.01  # added to a patch's variance, as a share of the mean variance
_STREAM = 2**32  # of the random places of patches
_ROUNDS = 10  # of k-means, each on fresh patches
_PER_CENTROID = 64  # patches in a round
_MOST_IN_A_ROUND = 2**16


@dataclass(frozen=True, eq=False, repr=False)
class Patches:
    bank: np.ndarray  # filters that whiten as they match; the last column removes the mean patch
    patch: tuple[int, int]
    floor: float  # 0 if patches keep their contrast

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and same(vars(self), vars(other))

    def __repr__(self) -> str:
        return f"<{len(self.bank):,} patches>"

    def sample(self, draws: range, channels: int, random_state: int) -> np.ndarray:
        u = uniform(draws, (channels, 2), random_state, 0)
        chosen = self.bank[self._choose(draws, u[..., 0])]
        return np.where(u[..., 1:] < 0.5, chosen, -chosen)

    def _choose(self, draws: range, u: np.ndarray) -> np.ndarray:
        return (u * len(self.bank)).astype(int)


class Centroids(Patches):
    """The centres of clusters of patches. They are taken in turn, so that none is left out."""

    def __repr__(self) -> str:
        return f"<{len(self.bank):,} centroids>"

    def _choose(self, draws: range, u: np.ndarray) -> np.ndarray:
        channels = u.shape[1]
        return (np.array(draws)[:, None] * channels + np.arange(channels)) % len(self.bank)


class _Whitening(NamedTuple):
    floor: float
    mean: np.ndarray
    matrix: np.ndarray

    def bank(self, white: np.ndarray) -> np.ndarray:
        """Filters that match these whitened patches."""
        filters = _unit(white) @ self.matrix
        return np.c_[filters, -filters @ self.mean].astype(np.float32)


def _unit(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def _windows(images: np.ndarray, patch: tuple[int, int]) -> np.ndarray:
    """A view of shape (images, down, across, *patch, channels)."""
    return sliding_window_view(images, (*patch, images.shape[3]), axis=(1, 2, 3))[:, :, :, 0]


def _pick(windows: np.ndarray, draws: range, seed: int) -> np.ndarray:
    places = (uniform(draws, (3,), seed, _STREAM) * windows.shape[:3]).astype(int)
    return windows[tuple(places.T)].reshape(len(draws), -1).astype(float)


def _normalise(patches: np.ndarray, floor: float) -> None:
    if floor > 0:
        patches -= patches.mean(axis=1, keepdims=True)
        patches /= np.sqrt(np.mean(patches**2, axis=1, keepdims=True) + floor)


def _whitening(windows: np.ndarray, contrast: bool, seed: int) -> tuple[_Whitening, np.ndarray]:
    """It is fitted on a sample of the patches, some of which come back whitened."""
    size = math.prod(windows.shape[3:])
    chosen = _pick(windows, range(max(1024, min(2**17, _MOST_VALUES // size))), seed)
    floor = _FLOOR * float(chosen.var(axis=1).mean()) if contrast else 0.0
    if contrast:
        _normalise(chosen, floor or 1.0)
    mean = chosen.mean(axis=0)
    chosen -= mean
    values, vectors = np.linalg.eigh(chosen.T @ chosen / len(chosen))
    if not values.mean() > 1e-24 * np.mean(mean**2):
        hint = " once each loses its own mean: try contrast=False" if contrast else ""
        raise ValueError(f"No filters can be made, since the patches of X are all alike{hint}.")
    matrix = vectors / np.sqrt(values + _DAMPING * values.mean()) @ vectors.T
    return _Whitening(floor, mean, matrix), chosen[:_KEPT] @ matrix


def whiten(images: np.ndarray, patch: tuple[int, int], contrast: bool, seed: int) -> Patches:
    whitening, white = _whitening(_windows(images, patch), contrast, seed)
    return Patches(whitening.bank(white), patch, whitening.floor)


def centroids(
    images: np.ndarray, patch: tuple[int, int], contrast: bool, seed: int, count: int
) -> Centroids:
    """Spherical k-means on whitened patches, where a patch and its negative share a cluster."""
    windows = _windows(images, patch)
    batch = min(_PER_CENTROID * count, _MOST_IN_A_ROUND, math.prod(windows.shape[:3]))

    def fit() -> Centroids:
        whitening, _ = _whitening(windows, contrast, seed)
        white = _centred(windows, range(count), seed, whitening) @ whitening.matrix
        for first in range(count, count + _ROUNDS * batch, batch):
            white = _moved(_unit(white), windows, range(first, first + batch), seed, whitening)
        return Centroids(whitening.bank(white), patch, whitening.floor)

    return with_one_blas_thread(fit)  # any other rounding could move a patch to another cluster


def _centred(windows: np.ndarray, draws: range, seed: int, whitening: _Whitening) -> np.ndarray:
    patches = _pick(windows, draws, seed)
    _normalise(patches, whitening.floor)
    return patches - whitening.mean


def _moved(
    white: np.ndarray, windows: np.ndarray, draws: range, seed: int, whitening: _Whitening
) -> np.ndarray:
    """Each centroid plus the patches that match it best, weighted by their responses."""
    filters = whitening.matrix @ white.T

    def pull(span: slice) -> np.ndarray:
        patches = _centred(windows, draws[span], seed, whitening)
        responses = patches @ filters
        best, each = abs(responses).argmax(axis=1), np.arange(len(patches))
        return sparse.csr_array((responses[each, best], (best, each)), responses.T.shape) @ patches

    return white + sum(map_blocks(pull, spans(len(draws), 2048))) @ whitening.matrix
