"""A column that is filled only on the labelled rows gives the label away, and is of no use."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Leak:
    column: Hashable

    def __str__(self) -> str:
        return f"Column {self.column!r} is set aside as a leak: it is filled only on labelled rows."


def is_leak(labelled: np.ndarray, others: np.ndarray) -> bool:
    """Whether the other rows are filled a twentieth as often or less, and not by chance."""
    filled = int(others.sum())
    total = filled + int(labelled.sum())
    if not others.size or not total or others.mean() > labelled.mean() / 20:
        return False
    return bool(special.bdtr(filled, total, others.size / (others.size + labelled.size)) < 1e-3)
