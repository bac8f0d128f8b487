"""Read a corpus in any of its formats."""

import os
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from ..._run.checks import check_choice, check_flag
from ..._run.types import FilePath
from ...tagging.tokenisation.learning import learn_tokeniser
from ...tagging.tokenisation.rules import PLAIN_RULES
from ...tagging.tokenisation.tokeniser import Tokeniser
from ...tagging.tokenisation.tokens import Cut, Words
from ..lines import Lines
from ..opening import rereadable
from .conllu import COLUMNS, Block, read_blocks
from .formats import (
    FORMATS,
    HEAD_LINES,
    Format,
    find_separator,
    likeliest_format,
    unsupported_format,
)
from .misc_items import History, read_history
from .notes import Choice, ReadingNote
from .plain_text import read_plain
from .word_lists import read_slash, read_two_columns

if TYPE_CHECKING:  # reading a corpus does not load the tagger
    from ...tagging.tagger import Tagger

_HEAD_CHARACTERS = 2**18


@dataclass(frozen=True)
class Reading:
    """How a corpus is to be read."""

    column: str = "upos"
    format: Format | None = None
    encoding: str | None = None
    pretokenized: bool = False
    tokeniser: Tokeniser = PLAIN_RULES
    tags: frozenset[str] = frozenset()  # those that are expected, which help to tell the format
    takes_format: bool = True  # whether the user has an argument that names this file's format


def _head(lines: Lines) -> list[str]:
    """Enough to tell the format. A small gzip file can hold gigabytes in its first lines."""
    head = []
    room = _HEAD_CHARACTERS
    for _, text in islice(lines, HEAD_LINES):
        head.append(text[:room])
        room -= len(text)
        if room <= 0:
            break
    return head


class CorpusFile:
    """A file as CoNLL-U blocks in NFC, a sentence at a time."""

    def __init__(self, lines: Lines, reading: Reading) -> None:
        self.lines = lines
        self.name = lines.name
        self.reading = reading
        self._choices: dict[Choice, int] = {}  # and the first line of each
        head = _head(lines)
        self.format = reading.format or self._find_format(head)
        self._separator = find_separator(head, reading.tags)

    def _find_format(self, head: list[str]) -> Format:
        reading = self.reading
        found = likeliest_format(head, self.name, reading.tokeniser, reading.tags)
        if other := unsupported_format(head, found, reading.tags):
            advice = (
                " If it is one of those, say which with `format`." if reading.takes_format else ""
            )
            raise ValueError(
                f"{self.name} looks like {other}, which is not supported. Convert it to CoNLL-U, a "
                f"word and its tag on each line, word/TAG or plain text.{advice}"
            )
        return "lines" if found == "prose" and reading.pretokenized else found

    @property
    def notes(self) -> list[str]:
        """What to tell the user about the part that has been read."""
        choices = [ReadingNote(choice, self.name, line) for choice, line in self._choices.items()]
        return [*self.lines.notes, *map(str, choices)]

    def _tell(self, choice: Choice, line: int) -> None:
        self._choices.setdefault(choice, line)

    def _normal_lines(self) -> Iterator[tuple[int, str]]:
        for number, text in self.lines:
            if text.isascii():
                yield number, text
                continue
            normal = unicodedata.normalize("NFC", text)
            if normal != text and self.format == "conllu":  # which otherwise comes back as it was
                self._tell(Choice.NORMALISED, number)
            yield number, normal

    def __iter__(self) -> Iterator[Block]:
        lines = self._normal_lines()
        column = self.reading.column
        if self.format == "conllu":
            return read_blocks(lines, self.name)
        if self.format == "two_columns":
            return read_two_columns(lines, self.name, column, self._separator, self._tell)
        if self.format == "slash":
            return read_slash(lines, self.name, column)
        return read_plain(
            lines,
            self.name,
            column,
            self.reading.tokeniser,
            prose=self.format == "prose",
            pretokenized=self.reading.pretokenized,
        )


@contextmanager
def open_corpus(path: FilePath, reading: Reading) -> Iterator[CorpusFile]:
    with rereadable(path) as (file, name):
        yield CorpusFile(Lines(file, name, reading.encoding), reading)


@dataclass(frozen=True)
class Corpus:
    """Sentences and their tags, as `Tagger.fit` takes them.

    Attributes
    ----------
    sentences : list of list of str
        The words, in Unicode's normal form NFC. Multiword tokens and empty nodes are not words.
    tags : list of list
        None for a word with no tag, or with one that ``probkern tag`` wrote and no one changed.
    suggested : list of bool
        Whether ``probkern tag`` has been over each sentence, so that its tags are no random sample.
    lines : list of int
        The line of each sentence's first word.
    format : {"conllu", "two_columns", "slash", "lines", "prose"}
    encoding : str

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "tagged.txt")
    ...     _ = path.write_text("Add/VERB 1/2/NUM cup/_\\n")
    ...     corpus = pk.read_corpus(path)
    >>> corpus.sentences, corpus.tags
    ([['Add', '1/2', 'cup']], [['VERB', 'NUM', None]])
    """

    sentences: list[list[str]] = field(repr=False)
    tags: list[list[str | None]] = field(repr=False)
    suggested: list[bool] = field(repr=False)
    lines: list[int] = field(repr=False)
    format: str
    encoding: str

    def __len__(self) -> int:
        return len(self.sentences)


def _trust_recorded_spaces(sentences: list[Words]) -> None:
    """In a file that uses SpaceAfter=No, a token without it has a space after it."""
    without_text = [words for words in sentences if not words.shows_spaces]
    if any(not token.space_after for words in without_text for token in words.tokens[:-1]):
        for words in without_text:
            words.shows_spaces = True


def as_checked(block: Block, history: History) -> Words:
    """The words of CoNLL-U, for a tokeniser to learn from only if a person stands behind their cuts."""
    words = block.written()
    if all(history.tags):  # who tags every word accepts its cut
        words.cut = Cut.GIVEN
    elif history.touched:  # rules may have cut it, and they leave no comment
        words.is_checked = False
    return words


def read_whole(file: CorpusFile) -> Corpus:
    corpus = Corpus(
        sentences=[],
        tags=[],
        suggested=[],
        lines=[],
        format=file.format,
        encoding=file.lines.encoding,
    )
    for block in file:
        if block.fields:
            history = read_history(block, file.reading.column)
            is_conllu = file.format == "conllu"
            corpus.sentences.append(as_checked(block, history) if is_conllu else block.sentence())
            corpus.tags.append(history.tags)
            corpus.suggested.append(history.touched)
            corpus.lines.append(block.line)
    if file.format == "conllu":
        _trust_recorded_spaces([words for words in corpus.sentences if isinstance(words, Words)])
    return corpus


def check_path(path: FilePath) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"`path` must be the path of one file, got a {type(path).__name__}.")


def check_options(column: str, format: str | None, encoding: str | None) -> None:
    check_choice(column, "column", COLUMNS)
    if format is not None:
        check_choice(format, "format", FORMATS)
    if not isinstance(encoding, str | None):
        raise TypeError(f"`encoding` must be a name, such as 'cp1251', got {encoding!r}.")


def _tokeniser_like(like: "Corpus | Tagger | None") -> Tokeniser:
    if like is None:
        return PLAIN_RULES
    if isinstance(like, Corpus):
        return learn_tokeniser(like.sentences)
    from ...tagging.tagger import Tagger, fitted_parts

    if not isinstance(like, Tagger):
        raise TypeError(f"like must be a Corpus or a Tagger, got {type(like).__name__}.")
    return fitted_parts(like).tokeniser


def read_corpus(
    path: FilePath,
    *,
    column: str = "upos",
    format: Format | None = None,
    encoding: str | None = None,
    pretokenized: bool = False,
    like: "Corpus | Tagger | None" = None,
) -> Corpus:
    """Read CoNLL-U, two columns, word/TAG or plain text, gzipped or not.

    Parameters
    ----------
    path : path, or "-" for standard input
    column : {"upos", "xpos"}, default="upos"
        Which of CoNLL-U's tags to read.
    format : {"conllu", "two_columns", "slash", "lines", "prose"}, optional
        Found from the content by default. The last two are plain text: a sentence on each line, or
        running text.
    encoding : str, optional
        Needed only if the file is not in UTF-8, UTF-16, UTF-32 or Windows-1252.
    pretokenized : bool, default=False
        Split plain text at spaces only.
    like : Corpus or Tagger, optional
        Split plain text into sentences and words the way that this corpus is split, or as this fitted
        tagger has learnt to.

    Returns
    -------
    Corpus

    Raises
    ------
    ValueError
        If a line is malformed, with its number and the cause, or the file is in another format.

    Warns
    -----
    UserWarning
        If the encoding is a guess, or a line could be read in two ways.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "story.txt")
    ...     _ = path.write_text("John hit the ball. It flew!\\n")
    ...     pk.read_corpus(path).sentences
    [['John', 'hit', 'the', 'ball', '.'], ['It', 'flew', '!']]
    """
    check_path(path)
    check_options(column, format, encoding)
    if isinstance(pretokenized, str):  # "no" would count as true
        check_flag(pretokenized, "pretokenized")
    reading = Reading(
        column=column,
        format=format,
        encoding=encoding,
        pretokenized=pretokenized,
        tokeniser=_tokeniser_like(like),
    )
    with open_corpus(path, reading) as file:
        corpus = read_whole(file)
    for note in file.notes:
        warnings.warn(str(note), stacklevel=2)
    return corpus
