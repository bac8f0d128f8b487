"""Why nothing can be accepted, and what would help."""

import math
from typing import Any

import numpy as np

from .held_out import HeldOut
from .report import percent
from .threshold import fewest_rows, more_needed, within_reach


def explain_nothing(
    held: HeldOut, precision: float, delta: float, per_class: bool, unit: str
) -> tuple[dict[str, Any], str]:
    """Why no cut passed, which precision would, and how many more labels would do."""
    n, least = held.scores.size, fewest_rows(precision, delta)
    groups: list[Any] = [held.guesses == c for c in np.unique(held.guesses)] if per_class else []
    groups = groups or [slice(None)]
    reach = max(within_reach(held.scores[g], held.right[g], precision, delta) or 0 for g in groups)
    needs = [
        math.ceil(more * n / held.scores[g].size)
        for g in groups
        if n and (more := more_needed(held.scores[g], held.right[g], precision, delta))
    ]
    if n < least:
        why = f"it takes at least {least:,} independent labelled {unit}, and there are {n:,}"
    elif needs:
        why = f"{n:,} held-out {unit} are too few to show it"
    else:
        why = f"even the surest predictions are less precise (of all, {held.right.mean():.0%} are right)"
    needed = min(needs) if needs else None
    text = f"Nothing can be accepted at {percent(precision)}{' for any class' * per_class}: {why}. "
    text += (
        f"A precision of {percent(reach)} is within reach. "
        if reach
        else "Not even 50% is within reach. "
    )
    if needed is None:
        needed = max(least, 2 * n) if n < least or reach else None
        text += (
            f"Try {needed:,} more {unit}, picked at random: that helps only if the ranking improves."
            if needed
            else "More labels are unlikely to help unless the labels can be told from the input."
        )
    else:
        text += f"About {needed:,} more labelled {unit}, picked at random, may do."
    return {"reachable": reach or None, "labels_needed": needed}, text


def explain_low_bounds(
    lower: np.ndarray, counts: np.ndarray, n: int, precision: float, unit: str
) -> tuple[dict[str, Any], str]:
    """The same for cells of counts, none of whose bounds reaches the target."""
    reach, sizes = math.floor(100 * lower.max(initial=0)) / 100, counts.sum(axis=1)
    shares = counts.max(axis=1) / np.maximum(sizes, 1)
    hopeful = (shares > precision) & (lower > 0.5)
    # The gap between a share and its bound closes as 1/n with no errors, and as 1/√n with many.
    gaps = (shares - lower)[hopeful] / (shares - precision)[hopeful]
    growth = (gaps ** np.where(shares[hopeful] == 1, 1, 2)).min(initial=math.inf)
    needed = 10 * math.ceil(n * (1.1 * growth - 1) / 10) if hopeful.any() else None
    text = f"Nothing can be accepted at {percent(precision)}: no bound reaches it. "
    text += f"A precision of {percent(reach)} is within reach. " * bool(reach)
    text += f"About {needed:,} more labelled {unit}, picked at random, may do. " if needed else ""
    return {
        "reachable": reach or None,
        "labels_needed": needed,
    }, text + "The calibrated method needs fewer."
