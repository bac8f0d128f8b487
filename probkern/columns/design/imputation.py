"""Fill a missing number with its mean given the rest of its row, as if the features were normal."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

MOST_FEATURES_IMPUTED = 500  # past this, a missing number stays at its column's centre
_MOST_ROWS = 2_000
_ROUNDS = 5
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Imputer:
    means: np.ndarray
    precision: np.ndarray  # the inverse of the covariance

    @classmethod
    def fit(cls, X: np.ndarray) -> "Imputer":
        """By expectation-maximisation (Dempster, Laird and Rubin, 1977). A gap in X is NaN."""
        X = X[:: math.ceil(len(X) / _MOST_ROWS)]
        n, width = X.shape
        missing = np.isnan(X)
        filled, unexplained = np.where(missing, 0, X), np.diag(missing.sum(axis=0, dtype=float))
        ridge = (_RIDGE + width / n / 10) * np.eye(width)
        for _ in range(_ROUNDS):
            means = filled.mean(axis=0)
            covariance = ((filled - means).T @ (filled - means) + unexplained) / n
            imputer = cls(means, np.linalg.inv(covariance + ridge))
            if not missing.any():
                break
            filled, unexplained = imputer.filled(X), np.zeros((width, width))
            for rows, gaps in _patterns(missing):
                block = np.ix_(gaps, gaps)
                unexplained[block] += rows.size * np.linalg.inv(imputer.precision[block])
        return imputer

    def filled(self, X: np.ndarray) -> np.ndarray:
        missing = np.isnan(X)
        X = X.copy()
        for rows, gaps in _patterns(missing):
            pulls = np.nan_to_num(X[rows] - self.means) @ self.precision[:, gaps]
            shifts = np.linalg.solve(self.precision[np.ix_(gaps, gaps)], pulls.T).T
            X[np.ix_(rows, gaps)] = self.means[gaps] - shifts
        return X


def _patterns(missing: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows that lack the same features, and those features."""
    rows_by_pattern: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(missing.any(axis=1)).tolist():
        rows_by_pattern.setdefault(missing[row].tobytes(), []).append(row)
    for rows in rows_by_pattern.values():
        yield np.array(rows), np.flatnonzero(missing[rows[0]])
