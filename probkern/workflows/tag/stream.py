"""Tag a corpus file a batch at a time, and keep only running totals."""

import codecs
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..._run.progress import progress
from ...io.corpora.conllu import Block, mark_cut, seems_cut_by_rules
from ...io.corpora.corpus import CorpusFile
from ...io.corpora.misc_items import (
    Change,
    History,
    Mark,
    Status,
    accepted_earlier,
    changes_of,
    check_tags,
    check_writable,
    read_history,
    rewritten,
)
from ...selective.report import Report
from ...tagging.calibration.shift import Difference, more_unseen
from ...tagging.calibration.thresholds import punctuation_in
from ...tagging.decisions import BATCH_WORDS, Decisions, decide
from ...tagging.gold import GoldFigures
from ...tagging.tagger import Tagger, calibration_for, fitted_parts, report_for
from ...tagging.tokenisation.rules import Rules
from ...tagging.tokenisation.tokens import Cut, furthest
from .gold import GoldFile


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


class TagStream:
    def __init__(
        self,
        tagger: Tagger,
        text: CorpusFile,
        gold: CorpusFile | None,
        n_suggestions: int,
        drawn: Collection[int],
        *,
        retag: bool,
        guess_all: bool,
    ) -> None:
        """`drawn` holds the numbers of the blocks that join the audit."""
        check_tags(tagger.classes_)
        self._tagger = tagger
        self._fitted = fitted_parts(tagger)
        self._text = text
        self._column = text.reading.column
        self._gold = None if gold is None else GoldFile(gold, text.name, self._fitted)
        self._n_suggestions = n_suggestions
        self._profile = np.zeros_like(self._fitted.profile)
        self._drawn = drawn
        self._retag = retag
        self.guess_all = guess_all
        self._n_blocks = self._n_lines = 0  # written so far
        self.cut = Cut.GIVEN
        self.has_unmarked_cuts = False  # whether an earlier run seems to have cut the text by rules
        self.to_audit: list[int] = []  # the first line of each sentence that waits for a person
        self.without_punctuation: Counter[Status] = Counter()
        self.counts: Counter[Status] = Counter()
        self.n_withdrawn = 0  # words that had a tag, and are now left blank
        self.unknown_tags: dict[str, int] = {}  # and the line of the first sentence with each
        self.suggestions: list[Suggestion] = []

    @property
    def report_(self) -> Report:
        return report_for(self._tagger, self.cut, self._profile)

    @property
    def more_unseen(self) -> Difference | None:
        tested = calibration_for(self._tagger, self.cut)
        return more_unseen(tested.profile, self._profile, self._fitted.lexicon)

    @property
    def gold_figures(self) -> GoldFigures | None:
        return None if self._gold is None else self._gold.counts.figures()

    def run(self, write: Callable[[bytes], object]) -> None:
        if self._text.format == "conllu" and self._text.lines.mark == codecs.BOM_UTF8:
            write(codecs.BOM_UTF8)
        for batch in _batches(progress(self._text, "Tagging sentences")):
            write(self._tag(batch).encode())
        if self._gold is not None:
            self._gold.check_end()

    def _history(self, block: Block, number: int) -> History:
        blank = History.blank(len(block.fields))
        history = blank if self._retag else read_history(block, self._column)
        return history.as_audit() if number in self._drawn else history

    def _tag(self, batch: list[Block]) -> str:
        for block in batch:
            check_writable(block, self._column, self._text.name)
        histories = [self._history(block, i) for i, block in enumerate(batch, self._n_blocks)]
        self._n_blocks += len(batch)
        decisions = decide(
            self._fitted,
            self._tagger.classes_,
            sentences=[block.sentence() for block in batch],
            tags=[history.tags for history in histories],
        )
        self._profile += decisions.profile()
        self.cut = furthest([self.cut, *decisions.cuts])
        self.has_unmarked_cuts = self.has_unmarked_cuts or any(
            history.touched and not all(history.tags) and seems_cut_by_rules(block)
            for block, history in zip(batch, histories, strict=True)
        )
        # An audit covers the cuts of the rules too, if the next run knows of them.
        if self._drawn or not isinstance(self._fitted.tokeniser, Rules):
            for block in batch:
                mark_cut(block)
        self._list_sentences(batch, histories, decisions)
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
        had_tags = (had for block in batch for had in accepted_earlier(block, self._column))
        outcomes = changes_of(decisions, self._column, marks, guess_all=self.guess_all)
        statuses, changes = [], []
        for had_tag, (status, change) in zip(had_tags, outcomes, strict=True):
            if had_tag and status is Status.ABSTAINED:
                self.n_withdrawn += 1
            statuses.append(status)
            changes.append(change)
        others = list(compress(statuses, (~punctuation_in(decisions.text)).tolist()))
        for status in Status:
            self.counts[status] += statuses.count(status)
            self.without_punctuation[status] += others.count(status)
        return changes

    def _note_unknown_tags(self, batch: list[Block], histories: list[History]) -> None:
        known = set(self._tagger.classes_)
        for block, history in zip(batch, histories, strict=True):
            for tag in set(history.tags) - known:
                if tag is not None:
                    self.unknown_tags.setdefault(tag, block.line)

    def _list_sentences(
        self, batch: list[Block], histories: list[History], decisions: Decisions
    ) -> None:
        """Keep the best suggestions so far, and the lines of the sentences that wait for the audit."""
        waiting = {s for s, history in enumerate(histories) if Mark.AUDIT in history.marks}
        chosen = set(decisions.suggestions(self._n_suggestions, waiting))
        earlier = {suggestion.text for suggestion in self.suggestions}
        for s, block in enumerate(batch):
            if s in waiting:
                self.to_audit.append(self._n_lines + block.places[0] + 1)
            if s in chosen and " ".join(block.words) not in earlier:
                line = self._n_lines + block.places[0] + 1
                self.suggestions.append(Suggestion(decisions.worth[s], line, " ".join(block.words)))
            self._n_lines += len(block.lines)
        self.suggestions.sort(key=lambda suggestion: (-suggestion.worth, suggestion.line))
        del self.suggestions[self._n_suggestions :]
