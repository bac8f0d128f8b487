"""Pictures of an entity linker's decisions."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from ..linking.decisions import Decision
from .canvas import MOST_NAMES, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def attention(decisions: Iterable[Decision], *, ax: "Axes | None" = None) -> "Axes":
    """Draw how much each decision attended to each mention that supports it.

    Parameters
    ----------
    decisions : list of Decision
        What ``EntityLinker.explain`` returned. Repeated mentions are drawn once, and up to 60 fit.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import probkern as pk
    >>> document = {"mentions": [{"text": "Bo", "gold": 7, "candidates": [{"id": 7}]}]}
    >>> ax = pk.plot.attention(pk.EntityLinker().fit([document]).explain(document))
    >>> ax.get_yticklabels()[0].get_text()
    'Bo → 7'
    """
    decisions = list(decisions) if np.iterable(decisions) else [decisions]
    if not all(isinstance(decision, Decision) for decision in decisions):
        raise TypeError("Pass the list that EntityLinker.explain returns.")
    foci: dict[int, str] = {}
    for decision in decisions:
        for focus in decision.attended:
            if foci.setdefault(focus.mention, focus.text) != focus.text:
                raise ValueError("These decisions are of several documents. Draw one at a time.")
    rows = list(dict.fromkeys(decisions))
    columns = sorted(foci)
    if not 0 < len(rows) <= MOST_NAMES:
        raise ValueError(
            f"A plot takes from 1 to {MOST_NAMES} decisions, got {len(rows):,}. Pass a slice."
        )
    weights = np.zeros((len(rows), max(len(columns), 1)))
    for row, decision in zip(weights, rows, strict=True):
        for focus in decision.attended:
            row[columns.index(focus.mention)] = focus.weight
    ax = axes(ax, (5 + 0.35 * len(columns), 1.8 + 0.35 * len(rows)))
    shaded = ax.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks(
        range(len(columns)), [literal(foci[j] or j) for j in columns], rotation=45, ha="right"
    )
    ax.set_yticks(range(len(rows)), [literal(f"{d.text} → {d.title or d.entity}") for d in rows])
    ax.figure.colorbar(shaded, ax=ax, label="attention")
    return ax
