"""A text's audit: draw sentences at random for a person to tag, and read them in a later run."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...io.corpora.corpus import CorpusFile
from ...io.corpora.misc_items import Mark, read_history
from ...selective.audit import draw
from ...tagging.tokenisation.tokens import Cut, Words, furthest


@dataclass
class Audit:
    """The sentences that earlier runs drew."""

    sentences: list[Words] = field(default_factory=list)
    # A tag that was given before the draw is None.
    tags: list[list[str | None]] = field(default_factory=list)
    is_waiting: bool = False  # whether a word has yet to be tagged


def read_audit(text: CorpusFile) -> Audit:
    audit = Audit()
    if text.format != "conllu" or not any(f"Status={Mark.AUDIT}" in line for _, line in text.lines):
        return audit
    cut = Cut.GIVEN
    for block in text:
        history = read_history(block, text.reading.column)
        cut = furthest([cut, block.cut])
        if history.is_audit:
            audit.sentences.append(block.written())
            marked = zip(history.tags, history.marks, strict=True)
            audit.tags.append([tag if mark is Mark.AUDITED else None for tag, mark in marked])
            audit.is_waiting |= Mark.AUDIT in history.marks
    # The audit stands for the rest of the text, even where a person has checked its cuts and said so.
    for words in audit.sentences:
        words.cut = cut
    return audit


def draw_sentences(text: CorpusFile, n: int, seed: int, *, retag: bool) -> set[int]:
    """The numbers of n more blocks, from those with a word that no person has tagged."""

    def is_eligible() -> Iterator[bool]:
        for block in text:
            history = read_history(block, text.reading.column)
            yield bool(block.fields) and (retag or not (all(history.tags) or history.is_audit))

    if n <= 0:
        return set()
    return set(np.flatnonzero(draw(np.fromiter(is_eligible(), bool), n, seed)).tolist())
