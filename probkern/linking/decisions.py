"""What the linker chose for a mention, and why."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .documents import Document, EntityId
from .scoring import Scored


class Focus(NamedTuple):
    mention: int
    text: str
    entity: EntityId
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
    entity: EntityId | None = None
    title: str = ""
    local_entity: EntityId | None = None
    margin: float = np.inf
    attended: tuple[Focus, ...] = ()

    def __str__(self) -> str:
        choice = f"{self.text} → {self.title or self.entity}"
        foci = ", ".join(f"{f.text or f.mention} ({f.weight:.2f})" for f in self.attended[:5])
        return f"{choice}, attending to {foci}" if foci else choice


def decisions(document: Document, scored: Scored, *, explain: bool) -> list[Decision]:
    """One for each of the document's distinct mentions."""
    encoded = scored.encoded
    candidates = [candidate for mention in document.mentions for candidate in mention.candidates]
    first_places: dict[int | None, int] = {}
    for position, distinct in enumerate(document.places):
        first_places.setdefault(distinct, position)

    def attended(chosen: int) -> tuple[Focus, ...]:
        weights = scored.attention(np.array([chosen]))[0]
        supports = scored.support[chosen]
        supporters = scored.supporters[encoded.entities[chosen]]
        telling = np.flatnonzero((weights > 0) & (supports > 0))
        order = np.argsort(-weights[telling] * supports[telling], kind="stable")
        return tuple(
            Focus(
                mention=first_places[j],
                text=document.mentions[j].text,
                entity=candidates[supporters[j]].id,
                weight=float(weights[j]),
                support=float(supports[j]),
            )
            for j in telling[order].tolist()
        )

    def decision(i: int, chosen: int) -> Decision:
        start, stop = encoded.starts[i], encoded.starts[i + 1]
        rivals = np.delete(scored.scores[start:stop], chosen - start)
        return Decision(
            text=document.mentions[i].text,
            entity=candidates[chosen].id,
            title=candidates[chosen].title,
            local_entity=candidates[scored.favourites[i]].id,
            margin=float(scored.scores[chosen] - rivals.max(initial=-np.inf)),
            attended=attended(chosen) if explain and scored.k else (),
        )

    return [decision(i, chosen) for i, chosen in enumerate(encoded.best(scored.scores))]
