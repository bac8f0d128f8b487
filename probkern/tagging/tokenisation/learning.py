"""Learn a tokeniser from the sentences of a sample that show their raw text."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from ..chain.hashed import Trainer
from . import sentence_ends, word_ends
from .characters import Characters, Kind, kind_of
from .multiword import learn_expansions, learn_joins, rewrites_of
from .rules import learn_rules
from .sentence_ends import Gaps, joined, learn_endings
from .tokeniser import LearntTokeniser, Tokeniser, sentences_in
from .tokens import (
    Cut,
    Piece,
    Token,
    Words,
    as_written,
    is_cut_at_spaces,
    n_letters,
    pieces_of,
    text_of,
    tokens_of,
)
from .word_ends import Units, WordList, learn_writing

FEWEST_SENTENCES = 5
_SPACED_WORDS = 0.08  # the share of words with a space inside, past which that is the script's way
_CLOSING, _OPENING = ",.:;!?…)]”»", "([“«"
Written = tuple[Token, ...]


def _is_in_unspaced_script(sentences: Sequence[Sequence[str]]) -> bool:
    kinds = [kind_of(word[0]) for sentence in sentences[:200] for word in sentence]
    return sum(k <= Kind.UNSPACED for k in kinds) > 0.7 * sum(k <= Kind.CASELESS for k in kinds)


def _without_spaces(tokens: Sequence[Token]) -> Written:
    """As a script without spaces writes them: only other scripts' words and numbers keep one."""

    def needs_space(character: str) -> bool:
        return Kind.UNSPACED < kind_of(character) <= Kind.DIGIT

    inner = (
        token._replace(space_after=needs_space(token.surface[-1]) and needs_space(after.surface[0]))
        for token, after in pairwise(tokens)
    )
    return (*inner, tokens[-1])


def _has_spaces_in_words(sentences: Sequence[Sequence[str]]) -> bool:
    words = [word for sentence in sentences[:200] for word in sentence]
    return sum(" " in word for word in words) > _SPACED_WORDS * len(words)


def _with_spaces(tokens: Sequence[Token]) -> Written:
    """Half of all sentences are written as people do, and half with their signs set apart too."""
    if len(tokens) % 2:
        return tuple(tokens)
    inner = (
        token._replace(space_after=token.surface not in _OPENING and after.surface not in _CLOSING)
        for token, after in pairwise(tokens)
    )
    return (*inner, tokens[-1])


def _is_usable(sentence: Sequence[str]) -> bool:
    if isinstance(sentence, Words) and not (sentence.cut is Cut.GIVEN and sentence.is_checked):
        return False
    return len(sentence) > 0 and not any(map(str.isspace, sentence))


def raw_texts(sentences: Sequence[Sequence[str]]) -> dict[int, Written]:
    """The sentences whose raw text is known, by their places. Empty if they are too few to learn from."""
    usable = {s: sentence for s, sentence in enumerate(sentences) if _is_usable(sentence)}
    found = {
        s: tuple(written.tokens)
        for s, sentence in usable.items()
        if (written := as_written(sentence)) and written.shows_spaces
    }
    if all(map(is_cut_at_spaces, found.values())):
        found = {}
    # Rules cannot find the words of these scripts, but their raw text is plain from the words alone.
    others = {s: tokens_of(sentence) for s, sentence in usable.items() if s not in found}
    if others and _is_in_unspaced_script([*usable.values()]):
        found |= {s: _without_spaces(tokens) for s, tokens in others.items()}
    elif others and _has_spaces_in_words([*usable.values()]):
        found |= {s: _with_spaces(tokens) for s, tokens in others.items()}
    return found if len(set(map(text_of, found.values()))) >= FEWEST_SENTENCES else {}


def _merged(pieces: Iterable[Piece], is_start: np.ndarray) -> list[Piece]:
    """Join the pieces that meet inside a unit. Such a piece stands for several words."""
    found: list[Piece] = []
    for piece in pieces:
        if is_start[piece.start]:
            found.append(piece)
        else:
            found[-1] = found[-1]._replace(stop=piece.stop, words=found[-1].words + piece.words)
    return found


class RawSample:
    """Sentences with their raw text, from which a tokeniser is fitted on all or on a part."""

    def __init__(self, written: Iterable[Written], lexicon: Collection[str] = ()) -> None:
        # Each text once, in an order that owes nothing to the caller's.
        by_text = {text_of(tokens): tokens for tokens in sorted(written)}
        self.texts = sorted(by_text, key=lambda text: (zlib.crc32(ascii(text).encode()), text))
        self.numbers = {text: i for i, text in enumerate(self.texts)}
        characters = Characters(self.texts)
        pieces = [
            piece
            for text, start in zip(self.texts, characters.starts.tolist(), strict=True)
            for piece in pieces_of(by_text[text], start)
        ]
        is_boundary = characters.at_edge
        is_boundary[[piece.start for piece in pieces]] = True
        self._writing = learn_writing(characters, is_boundary)
        units = Units(characters, self._writing)
        is_start = np.zeros(characters.size, bool)
        is_start[units.starts] = True
        pieces = _merged(pieces, is_start)

        starts, stops = np.array([(piece.start, piece.stop) for piece in pieces]).T
        surfaces = characters.stretches(starts, stops)
        self._piece_owners = characters.text_at(starts)
        self._rewrites = rewrites_of(zip(surfaces, (piece.words for piece in pieces), strict=True))
        touching = np.flatnonzero(~(characters.spaced | characters.at_edge)[starts]).tolist()
        self._joins = learn_joins(
            (surfaces[i - 1], surfaces[i], pieces[i].continues) for i in touching
        )
        self._lists = [WordList.of(characters.hashes(starts, stops), self._piece_owners)]
        if lexicon:
            self._lists.append(WordList.listing(lexicon))

        owners = characters.text_at(np.arange(characters.size))
        self._unit_owners = owners[units.starts[units.open]]
        self._words = Trainer(
            units.positions(self._lists, owners),
            units.states(is_boundary),
            word_ends.STEPS,
            word_ends.PENALTY,
        )
        self._prepare_sentence_ends(characters.stops - characters.starts)

    def _prepare_sentence_ends(self, sizes: np.ndarray) -> None:
        self._sizes = sizes
        self._endings = learn_endings(self.texts)
        running = Characters([joined(self.texts, self._writing.is_unspaced)])
        gaps = Gaps(running, self._endings, self._writing.is_unspaced)
        stops = running.starts[0] + np.cumsum(sizes)
        # The sentences on the two sides of each gap.
        self._gap_owners = np.searchsorted(stops, [gaps.at - 1, gaps.at], "right")
        is_end = self._gap_owners[0] != self._gap_owners[1]
        self._ends = Trainer(
            gaps.positions(), is_end.astype(int), sentence_ends.STEPS, sentence_ends.PENALTY
        )

    def fit(self, held_out: Collection[str] = ()) -> LearntTokeniser:
        is_kept = np.ones(len(self.texts), bool)
        is_kept[[self.numbers[text] for text in held_out]] = False
        kept_pieces = np.flatnonzero(is_kept[self._piece_owners]).tolist()
        return LearntTokeniser(
            writing=self._writing,
            lists=self._lists,
            word_chain=self._words.fit(is_kept[self._unit_owners]),
            expansions=learn_expansions(map(self._rewrites.__getitem__, kept_pieces)),
            joins=self._joins,
            endings=self._endings,
            end_chain=self._ends.fit(is_kept[self._gap_owners[0]] & is_kept[self._gap_owners[1]]),
        )

    def split_held_out(self, groups: Sequence[Sequence[str]]) -> dict[Cut, list[list[Words]]]:
        """Tokenise each group of the sample's texts with a tokeniser that learnt from none of them.

        That is done twice: a sentence at a time, and with the group joined into running text.
        """
        texts = [text for group in groups for text in group]
        tokeniser = self.fit(texts)
        paragraphs = [joined(group, self._writing.is_unspaced) for group in groups]
        all_ends = tokeniser.sentence_ends(paragraphs)
        found = [
            [text for text, _ in sentences_in(paragraph, ends)]
            for paragraph, ends in zip(paragraphs, all_ends, strict=True)
        ]
        owners = self._owners_of(texts, [text for group in found for text in group])
        units = Units(Characters([*owners]), self._writing)
        of_characters = np.full(units.characters.size, -2)
        of_characters[units.characters.kinds != Kind.EDGE] = np.concatenate([*owners.values()])
        positions = units.positions(self._lists, of_characters)
        marginals = tokeniser.word_chain.marginals(positions, word_ends.STEPS)
        words = dict(
            zip(owners, tokeniser.sentences_from(units, marginals, Cut.WORDS), strict=True)
        )
        return {
            cut: [[words[text] for text in group] for group in own]
            for cut, own in ((Cut.WORDS, groups), (Cut.SENTENCES, found))
        }

    def _owners_of(self, texts: Sequence[str], found: Sequence[str]) -> dict[str, np.ndarray]:
        """The sample's sentence that has each letter of each text. `found` is `texts` cut anew."""
        numbers = [self.numbers[text] for text in texts]
        of_letters = np.repeat(numbers, self._sizes[numbers])
        owners: dict[str, np.ndarray] = {}
        for own in (texts, found):
            edges = pairwise(accumulate(map(n_letters, own), initial=0))
            for text, (start, stop) in zip(own, edges, strict=True):
                owners.setdefault(text, of_letters[start:stop])
        return owners


def learn_tokeniser(sentences: Sequence[Sequence[str]], lexicon: Collection[str] = ()) -> Tokeniser:
    """By rules if the sentences show no raw text."""
    written = raw_texts(sentences)
    return RawSample(written.values(), lexicon).fit() if written else learn_rules(sentences)
