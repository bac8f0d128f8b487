"""Random functions whose second moments are a given kernel."""

import numpy as np

from .._run.blas import with_one_blas_thread
from .._run.interrupts import interruptible
from .._run.memory import require_memory
from ..priors import Normal

_STREAM = 2**48  # far from those that models use


def output_weights(draws: range, size: int, random_state: int) -> np.ndarray:
    """Standard normal numbers of shape (draws, size), independent of the model's weights."""
    return Normal(shape=(size,)).sample(draws, random_state=random_state, stream=_STREAM)


def read_out(values: np.ndarray, draws: range, random_state: int) -> np.ndarray:
    """The sum of each draw's outputs under normal weights, from shape (rows, draws, outputs)."""
    return np.einsum("ijk,jk->ij", values, output_weights(draws, values.shape[2], random_state))


def gaussian_functions(K: np.ndarray, n_samples: int, random_state: int) -> np.ndarray:
    """Draws from N(0, K), as columns.

    The symmetric root is unique even where K is singular, so equal rows get equal values and the
    draws do not depend on the machine's choice of pivots or signs.
    """
    require_memory(32 * K.size, f"A Gaussian process on {len(K):,} rows", "Use fewer rows.")
    deviations = np.sqrt(K.diagonal())
    inverse = np.divide(1, deviations, out=np.zeros(len(K)), where=deviations > 0)
    correlations = K * inverse[:, None] * inverse

    def draw() -> np.ndarray:
        values, vectors = interruptible(np.linalg.eigh, correlations)
        values[values < values[-1] * len(K) * np.finfo(float).eps] = 0
        noise = output_weights(range(n_samples), len(K), random_state).T
        return deviations[:, None] * ((vectors * np.sqrt(values)) @ (vectors.T @ noise))

    return with_one_blas_thread(draw)
