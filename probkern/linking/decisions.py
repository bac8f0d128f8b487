"""What the linker chose for a mention, and why."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .documents import Document
from .scoring import Scored


class Focus(NamedTuple):
    mention: int
    text: str
    entity: Any
    weight: float
    support: float


@dataclass(frozen=True)
class Decision:
    """One mention's entity, with the other mentions that the linker attended to.

    Attributes
    ----------
    text : str
    entity : int, str or None
        The chosen candidate's id, or None if there were no candidates.
    title : str
    local_entity : int, str or None
        The choice by local features alone.
    margin : float
        Its score's lead over the next candidate, which is infinite if there is none.
    attended : tuple
        The mentions that support the choice, the most telling first. Each has ``mention`` (its first
        position in the document), ``text``, ``entity`` (its candidate that gives the support),
        ``weight`` (the attention, from 0 to 1) and ``support``.

    Examples
    --------
    >>> import probkern as pk
    >>> document = {"mentions": [{"text": "Bo", "gold": 7, "candidates": [{"id": 7, "title": "Bo_Li"}]}]}
    >>> print(pk.EntityLinker().fit([document]).explain(document)[0])
    Bo → Bo_Li
    """

    text: str
    entity: Any = None
    title: str = ""
    local_entity: Any = None
    margin: float = np.inf
    attended: tuple[Focus, ...] = ()

    def __str__(self) -> str:
        foci = ", ".join(f"{f.text or f.mention} ({f.weight:.2f})" for f in self.attended[:5])
        return f"{self.text} → {self.title or self.entity}" + (
            f", attending to {foci}" if foci else ""
        )


def decisions(document: Document, scored: Scored, explain: bool) -> list[Decision]:
    """One for each of the document's distinct mentions."""
    doc, mentions = scored.doc, document.mentions
    candidates, chosen = [c for m in mentions for c in m.candidates], doc.best(scored.scores)
    first = {place: i for i, place in reversed(list(enumerate(document.places)))}

    def attended(c: int) -> tuple[Focus, ...]:
        z, q, via = (
            scored.attention(np.array([c]))[0],
            scored.support[c],
            scored.via[doc.entities[c]],
        )
        some = np.flatnonzero((z > 0) & (q > 0))
        return tuple(
            Focus(first[j], mentions[j].text, candidates[via[j]].id, float(z[j]), float(q[j]))
            for j in some[np.argsort(-z[some] * q[some], kind="stable")]
        )

    def decision(i: int, c: int) -> Decision:
        rivals = np.delete(scored.scores[doc.starts[i] : doc.starts[i + 1]], c - doc.starts[i])
        margin = float(scored.scores[c] - rivals.max(initial=-np.inf))
        own, local = candidates[c], candidates[scored.favourites[i]]
        return Decision(
            mentions[i].text,
            own.id,
            own.title,
            local.id,
            margin,
            attended(c) if explain and scored.k else (),
        )

    return [decision(i, c) for i, c in enumerate(chosen)]
