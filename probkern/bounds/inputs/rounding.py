"""What publishing does to a table: its cells are rounded, and totals are added."""

import re

import numpy as np

_TOTAL_LIKE = re.compile(
    r"((grand|row|column|col|sub)[ -]?)?(total[es]?|totaal|(ins)?gesamt|overall|all|sum|both|base|n)\b.*",
    re.IGNORECASE,
)


def may_be_total(label: object) -> bool:
    """Whether a label could name a total. Only its numbers can show that it does."""
    return isinstance(label, str) and _TOTAL_LIKE.fullmatch(label.strip()) is not None


def last_is_sum(cells: np.ndarray, axis: int) -> bool:
    """Whether the last slice along an axis sums the others, to the digits that the cells have."""
    *parts, last = np.moveaxis(cells, axis, 0)
    slack = len(parts) * _last_digit(cells) / 2 if len(parts) > 1 else 0
    return bool(parts) and np.allclose(
        np.sum(parts, axis=0), last, rtol=1e-6, atol=slack * (1 + 1e-6)
    )


def _last_digit(cells: np.ndarray) -> float:
    """The coarsest power of ten, up to 1, of which every cell is a multiple; 0 if none is."""
    error = 4 * np.finfo(np.result_type(cells.dtype, np.float32)).eps
    for decimals in range(13):
        if np.allclose(np.round(cells.astype(float), decimals), cells, rtol=error, atol=1e-15):
            return 10.0**-decimals
    return 0.0


def rounding_steps(cells: np.ndarray, step: float, digits: int) -> np.ndarray:
    """The step to which each cell may have been rounded: by decimals, or by significant digits."""
    with np.errstate(divide="ignore"):
        return np.maximum(step, 10.0 ** (np.floor(np.log10(cells) + 1e-7) + 1 - digits))


def apparent_steps(cells: np.ndarray) -> np.ndarray:
    """`rounding_steps`, for the fewest decimals and digits that spell every cell."""
    step = _last_digit(cells)
    if step in (0, 1):
        return np.full(cells.shape, step)
    digits = max(len(f"{value / step:.0f}".rstrip("0")) for value in np.unique(cells).tolist())
    return rounding_steps(cells.astype(float), step, digits)


def widened(cells: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every value that rounds to each cell."""
    return (np.maximum(cells - steps / 2, 0), cells + steps / 2) if steps.any() else (cells, cells)
