"""The function's normal distribution at each of some rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Normals(NamedTuple):
    means: np.ndarray  # a column for each output
    variances: np.ndarray  # which the outputs share

    def take(self, rows: np.ndarray) -> "Normals":
        return Normals(self.means[rows], self.variances[rows])

    def observing(self, targets: np.ndarray, precisions: np.ndarray) -> "Normals":
        """After one more observation at each row. A precision of 0 changes nothing."""
        kept = 1 / (1 + self.variances * precisions)
        return Normals(targets + kept[:, None] * (self.means - targets), kept * self.variances)


def concatenated(parts: Iterable[Normals]) -> Normals:
    means, variances = zip(*parts, strict=True)
    return Normals(np.concatenate(means), np.concatenate(variances))


def left_out(
    targets: np.ndarray, variances: np.ndarray, coefficients: np.ndarray, precisions: np.ndarray
) -> Normals:
    """At each row, given all the others, from C⁻¹y and the diagonal of C⁻¹."""
    errors = coefficients / precisions[:, None]
    return Normals(targets - errors, np.maximum(1 / precisions - variances, 0))
