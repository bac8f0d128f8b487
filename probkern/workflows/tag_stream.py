"""Tag a corpus file a batch at a time, and keep only running totals."""

import codecs
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._run.progress import progress
from ..io.corpora.conllu import Block
from ..io.corpora.corpus import CorpusFile
from ..io.corpora.misc_items import (
    Change,
    History,
    Status,
    changes_of,
    check_tags,
    check_writable,
    read_history,
    rewritten,
)
from ..selective.report import Report
from ..tagging.decisions import BATCH_WORDS, Decisions, decide
from ..tagging.gold import GoldCounts, GoldFigures
from ..tagging.tagger import Tagger, fitted_parts, report_for


class Suggestion(NamedTuple):
    worth: float
    line: int  # of the output
    text: str


def _batches(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    batch: list[Block] = []
    n_lines = 0
    for block in blocks:
        batch.append(block)
        n_lines += len(block.lines)
        if n_lines >= BATCH_WORDS:
            yield batch
            batch, n_lines = [], 0
    yield batch


class _GoldFile:
    """Read in step with the text."""

    def __init__(self, file: CorpusFile, text_name: str, counts: GoldCounts) -> None:
        self.counts = counts
        self._file = file
        self._text_name = text_name
        self._blocks = (block for block in file if block.fields)

    def score(self, batch: list[Block], histories: list[History], decisions: Decisions) -> None:
        pieces = decisions.text.pieces
        guesses, accepted = pieces(decisions.guesses.tolist()), pieces(decisions.accepted.tolist())
        for s, (block, history) in enumerate(zip(batch, histories, strict=True)):
            if not block.fields:
                continue
            place = f"{self._text_name}, line {block.line}"
            gold = next(self._blocks, None)
            if gold is None:
                raise ValueError(f"{place}: {self._file.name} ends before this sentence.")
            words = zip(guesses[s], history.tags, history.marks, strict=True)
            ours = [None if tag or mark else guess for guess, tag, mark in words]
            truths = gold.tags(self._file.reading.column)
            if not self.counts.add(block.words, ours, accepted[s], gold.words, truths):
                raise ValueError(
                    f"{place}, and {self._file.name}, line {gold.line}, are different sentences. A "
                    "gold file needs the same sentences in the same order."
                )

    def check_end(self) -> None:
        extra = next(self._blocks, None)
        if extra is not None:
            raise ValueError(
                f"{self._file.name}, line {extra.line}: {self._text_name} ends before this sentence."
            )


class TagStream:
    def __init__(
        self, tagger: Tagger, text: CorpusFile, gold: CorpusFile | None, n_suggestions: int
    ) -> None:
        check_tags(tagger.classes_)
        self._tagger = tagger
        self._fitted = fitted_parts(tagger)
        self._text = text
        self._column = text.reading.column
        self._gold: _GoldFile | None = None
        if gold is not None:
            self._gold = _GoldFile(gold, text.name, GoldCounts(self._fitted.seen))
        self._n_suggestions = n_suggestions
        self._profile = np.zeros_like(self._fitted.profile)
        self._n_lines = 0  # written so far
        self.counts: Counter[Status] = Counter()
        self.n_withdrawn = 0  # words that had a tag, and are now left blank
        self.unknown_tags: dict[str, int] = {}  # and the line of the first sentence with each
        self.suggestions: list[Suggestion] = []

    @property
    def report(self) -> Report:
        return report_for(self._tagger, self._profile)

    @property
    def gold_figures(self) -> GoldFigures | None:
        return None if self._gold is None else self._gold.counts.figures()

    def run(self, write: Callable[[bytes], object], *, retag: bool) -> None:
        if self._text.format == "conllu" and self._text.lines.mark == codecs.BOM_UTF8:
            write(codecs.BOM_UTF8)
        for batch in _batches(progress(self._text, "Tagging sentences")):
            write(self._tag(batch, retag).encode())
        if self._gold is not None:
            self._gold.check_end()

    def _tag(self, batch: list[Block], retag: bool) -> str:
        for block in batch:
            check_writable(block, self._column, self._text.name)
        if retag:
            histories = [History.blank(len(block.fields)) for block in batch]
        else:
            histories = [read_history(block, self._column) for block in batch]
        decisions = decide(
            self._fitted,
            self._tagger.classes_,
            sentences=[block.words for block in batch],
            tags=[history.tags for history in histories],
        )
        self._profile += decisions.profile()
        self._suggest(batch, decisions)
        self._note_unknown_tags(batch, histories)
        if self._gold is not None:
            self._gold.score(batch, histories, decisions)
        changes = decisions.text.pieces(self._changes(batch, histories, decisions))
        blocks = zip(batch, changes, strict=True)
        return "".join(rewritten(block, self._column, own) for block, own in blocks)

    def _changes(
        self, batch: list[Block], histories: list[History], decisions: Decisions
    ) -> list[Change]:
        marks = (mark for history in histories for mark in history.marks)
        old_tags = (tag for block in batch for tag in block.tags(self._column))
        outcomes = changes_of(decisions, self._column, marks)
        statuses, changes = [], []
        for old_tag, (status, change) in zip(old_tags, outcomes, strict=True):
            if old_tag is not None and status is Status.ABSTAINED:
                self.n_withdrawn += 1
            statuses.append(status)
            changes.append(change)
        self.counts.update({status: statuses.count(status) for status in Status})
        return changes

    def _note_unknown_tags(self, batch: list[Block], histories: list[History]) -> None:
        known = set(self._tagger.classes_)
        for block, history in zip(batch, histories, strict=True):
            for tag in set(history.tags) - known:
                if tag is not None:
                    self.unknown_tags.setdefault(tag, block.line)

    def _suggest(self, batch: list[Block], decisions: Decisions) -> None:
        chosen = set(decisions.suggestions(self._n_suggestions))
        earlier = {suggestion.text for suggestion in self.suggestions}
        for s, block in enumerate(batch):
            if s in chosen and " ".join(block.words) not in earlier:
                line = self._n_lines + block.places[0] + 1
                self.suggestions.append(Suggestion(decisions.worth[s], line, " ".join(block.words)))
            self._n_lines += len(block.lines)
        self.suggestions.sort(key=lambda suggestion: (-suggestion.worth, suggestion.line))
        del self.suggestions[self._n_suggestions :]
