"""Read a gold file in step with the text, and score the tags against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...io.corpora.conllu import Block
from ...io.corpora.corpus import CorpusFile
from ...io.corpora.misc_items import History
from ...tagging.decisions import Decisions
from ...tagging.fitting import Fitted
from ...tagging.gold import GoldCounts, matching, may_be_one_sentence
from ...tagging.tokenisation.rules import Rules
from ...tagging.tokenisation.tokens import Cut, Token, n_letters, word_keys, words_in

_MOST_WORDS_APART = 20_000  # with no sentence end in common


@dataclass
class _Stretch:
    """Sentences of one file, since the last end that both files have."""

    line: int = 0
    tokens: list[Token] = field(default_factory=list)
    tags: list[str | None] = field(default_factory=list)
    n_letters: int = 0

    def add(self, block: Block, tags: Sequence[str | None]) -> None:
        tokens = block.written().tokens
        self.line = self.line or block.line
        self.tokens += tokens
        self.tags += tags
        self.n_letters += sum(n_letters(token.surface) for token in tokens)


def _shared_words(ours: _Stretch, gold: _Stretch) -> list[tuple[int, int]] | None:
    """By their spans, if the two spell one text. None if they are plainly different texts."""
    our_text, gold_text = (
        "".join("".join(token.surface for token in own.tokens).split()) for own in (ours, gold)
    )
    if our_text == gold_text:
        places = {key: j for j, key in enumerate(word_keys(gold.tokens))}
        return [(i, places[key]) for i, key in enumerate(word_keys(ours.tokens)) if key in places]
    words, gold_words = words_in(ours.tokens), words_in(gold.tokens)
    pairs = matching(words, gold_words)
    return pairs if may_be_one_sentence(words, gold_words, len(pairs)) else None


class GoldFile:
    def __init__(self, file: CorpusFile, text_name: str, fitted: Fitted) -> None:
        self.counts = GoldCounts(fitted.seen)
        self._file = file
        self._text_name = text_name
        self._is_learnt = not isinstance(fitted.tokeniser, Rules)
        self._blocks = (block for block in file if block.fields)
        self._ours, self._gold = _Stretch(), _Stretch()
        self._accepted: list[bool] = []

    def score(self, batch: list[Block], histories: list[History], decisions: Decisions) -> None:
        pieces = decisions.text.pieces
        guesses, accepted = pieces(decisions.guesses.tolist()), pieces(decisions.accepted.tolist())
        for s, (block, history) in enumerate(zip(batch, histories, strict=True)):
            if not block.fields:
                continue
            words = zip(guesses[s], history.tags, history.marks, strict=True)
            ours = [None if tag or mark else guess for guess, tag, mark in words]
            if self._is_learnt and block.cut is not Cut.GIVEN:
                self._score_raw(block, ours, accepted[s])
                continue
            gold = self._next(block.line)
            pairs = matching(block.words, gold.words)
            if not may_be_one_sentence(block.words, gold.words, len(pairs)):
                raise self._different(block.line, gold.line)
            truths = gold.tags(self._file.reading.column)
            self.counts.add(block.words, ours, accepted[s], truths, pairs, covers_cuts=False)

    def _score_raw(self, block: Block, guesses: list[str | None], accepted: list[bool]) -> None:
        """Sentences that were found in running text wait until the two files end one together."""
        ours, gold = self._ours, self._gold
        ours.add(block, guesses)
        self._accepted += accepted
        while not gold.tokens or (self._are_apart(block) and gold.n_letters < ours.n_letters):
            following = self._next(block.line)
            gold.add(following, following.tags(self._file.reading.column))
        if self._are_apart(block):
            if len(ours.tags) > _MOST_WORDS_APART:
                raise self._different(ours.line, gold.line)
            return
        pairs = _shared_words(ours, gold)
        if pairs is None:
            raise self._different(ours.line, gold.line)
        words = words_in(ours.tokens)
        self.counts.add(words, ours.tags, self._accepted, gold.tags, pairs, covers_cuts=True)
        self._ours, self._gold, self._accepted = _Stretch(), _Stretch(), []

    def _are_apart(self, block: Block) -> bool:
        ours, gold = self._ours, self._gold
        if block.cut is not Cut.SENTENCES:
            return False
        # Only CoNLL-U records that "à le" was written "au", so another format's lengths are rough.
        is_rough = self._file.format != "conllu" and ours.tokens[-1].words == gold.tokens[-1].words
        slack = 0.15 * ours.n_letters if is_rough else 0
        return abs(ours.n_letters - gold.n_letters) > slack

    def _next(self, line: int) -> Block:
        gold = next(self._blocks, None)
        if gold is None:
            raise ValueError(
                f"{self._text_name}, line {line}: {self._file.name} ends before this sentence."
            )
        return gold

    def _different(self, line: int, gold_line: int) -> ValueError:
        return ValueError(
            f"{self._text_name}, line {line}, and {self._file.name}, line {gold_line}, are different "
            "sentences. A gold file needs the same sentences in the same order."
        )

    def check_end(self) -> None:
        if self._ours.tokens:
            raise self._different(self._ours.line, self._gold.line)
        extra = next(self._blocks, None)
        if extra is not None:
            raise ValueError(
                f"{self._file.name}, line {extra.line}: {self._text_name} ends before this sentence."
            )
