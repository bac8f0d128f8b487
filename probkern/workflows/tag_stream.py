"""Tag a corpus file a batch at a time, and keep only running totals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from .._run.progress import progress
from ..io.corpora.conllu import Block, History, read_history, rewritten
from ..io.corpora.corpus import CorpusFile
from ..io.corpora.tag_items import Change, changes_of, check_tags
from ..tagging.gold import Scores
from ..tagging.tagger import BATCH_WORDS, Tagger
from ..tagging.tags import Tags


def _batches(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    batch, size = [], 0
    for block in blocks:
        batch.append(block)
        if (size := size + len(block.lines)) >= BATCH_WORDS:
            yield batch
            batch, size = [], 0
    yield batch


class TagStream:
    def __init__(
        self, tagger: Tagger, column: str, n_suggestions: int, gold: CorpusFile | None
    ) -> None:
        check_tags(tagger.classes_)
        self.tagger, self.column, self._most = tagger, column, n_suggestions
        self.counts, self.unknown = Counter[str](), dict[str, int]()  # tags, and their first lines
        self.profile: Any = 0
        self.best: list[tuple[float, int, str]] = []  # −worth, line of the output, text
        self.scores, self._gold = Scores(tagger._fitted.seen), gold
        self._gold_blocks = (block for block in gold or () if block.fields)
        self._written = 0

    def run(self, text: CorpusFile, file: IO[bytes], retag: bool) -> None:
        if text.format == "conllu" and text.lines.mark == "\ufeff".encode():
            file.write(text.lines.mark)
        for batch in _batches(progress(text, "Tagging sentences")):
            histories = [read_history(block, self.column) for block in batch]
            if retag:
                histories = [
                    History([None] * len(h.tags), [None] * len(h.tags), False) for h in histories
                ]
            result = self.tagger._tag(
                [b.words for b in batch], [h.tags for h in histories], self._most
            )
            self.profile = self.profile + self.tagger._profile(result)
            self._suggest(batch, result)
            changes = result._text.pieces(self._changes(batch, result, histories))
            file.write("".join(map(rewritten, batch, [self.column] * len(batch), changes)).encode())
            if self._gold is not None:
                self._score(batch, histories, result, text.name)
        if self._gold is not None and (extra := next(self._gold_blocks, None)):
            raise ValueError(
                f"{self._gold.name}, line {extra.line}: {text.name} ends before this sentence."
            )

    def _changes(self, batch: list[Block], result: Tags, histories: list[History]) -> list[Change]:
        marks = (mark for history in histories for mark in history.marks)
        olds, changes = (tag for block in batch for tag in block.tags(self.column)), []
        for old, (status, change) in zip(olds, changes_of(result, self.column, marks), strict=True):
            self.counts[status] += 1
            self.counts["withdrawn"] += status == "open" and old is not None
            changes.append(change)
        known = {None, *self.tagger.classes_}
        for block, history in zip(batch, histories, strict=True):
            for tag in set(history.tags) - known:
                self.unknown.setdefault(str(tag), block.line)
        return changes

    def _suggest(self, batch: list[Block], result: Tags) -> None:
        chosen = set(result.suggestions.tolist())
        for s, block in enumerate(batch):
            if s in chosen and all(" ".join(block.words) != text for *_, text in self.best):
                line = self._written + block.places[0] + 1
                self.best.append((-result._worth[s], line, " ".join(block.words)))
            self._written += len(block.lines)
        self.best = sorted(self.best)[: self._most]

    def _score(self, batch: list[Block], histories: list[History], result: Tags, name: str) -> None:
        assert self._gold is not None
        for block, history, guesses, accepted in zip(
            batch, histories, result.guesses, result.accepted, strict=True
        ):
            if not block.fields:
                continue
            if (gold := next(self._gold_blocks, None)) is None:
                raise ValueError(
                    f"{name}, line {block.line}: {self._gold.name} ends before this sentence."
                )
            mine = [
                None if tag or mark else g
                for g, tag, mark in zip(guesses, *history[:2], strict=True)
            ]
            truths = gold.tags(self.column)
            shared = self.scores.add(block.words, mine, accepted.tolist(), gold.words, truths)
            if shared >= 0.5:
                continue
            ours, theirs = Counter("".join(block.words)), Counter("".join(gold.words))
            if (ours & theirs).total() < 0.8 * max(ours.total(), theirs.total()):
                raise ValueError(
                    f"{name}, line {block.line}, and {self._gold.name}, line {gold.line}, are different "
                    "sentences. A gold file needs the same sentences in the same order."
                )
