"""The formats other than CoNLL-U, and how to tell which one a file is in."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ..labelling.tagging.splitting import Splitter, Token
from .conllu import Block, new_block

FORMATS = ("conllu", "two_columns", "slash", "lines", "prose")
Numbered = Iterable[tuple[int, str]]
_ID = re.compile(r"\d+([-.]\d+)?")
_END = re.compile(r"[.!?…؟।。！？][\"'”’»)\]]*$")
_LONGEST_SENTENCE = 1_000  # stretches between spaces, at which prose is cut whatever it says


def find_format(head: list[str], name: str, splitter: Splitter) -> str:
    """Judge from the first lines."""
    filled = [line.strip("\r\n") for line in head if line.strip()]
    lines = [line for line in filled if line[0] != "#" or line.startswith("#\t")]

    def most(flags: Iterable[bool], share: float = 0.8) -> bool:
        found = list(flags)
        return sum(found) >= max(share * len(found), 1)

    def is_word_line(line: str) -> bool:
        fields = line.split()
        return bool(_ID.fullmatch(fields[0])) and (
            line.count("\t") > 2 or (len(fields) > 8 and "_" in fields)
        )

    if most(map(is_word_line, lines), 0.5) or re.search(r"(?i)\.conllu(\.gz)?$", name) or not lines:
        return "conllu"
    pieces = [line.split() for line in lines]
    if most(
        ("\t" in line and len(words) <= 4 for line, words in zip(lines, pieces, strict=True)), 0.5
    ):
        return "two_columns"
    if most((0 < token.rfind("/") < len(token) - 1 for words in pieces for token in words), 0.6):
        return "slash"
    tags = [words[1] for words in pieces if len(words) == 2]
    upright = most((len(words) == 1 for words in pieces), 0.98) and len(head) < 2 * len(filled) - 1
    repeated = most((len(words) == 2 for words in pieces), 0.9) and most(
        map(str.isupper, tags), 0.6
    )
    if repeated or (upright and sum(map(len, lines)) < 12 * len(lines) and len(lines) > 2):
        return "two_columns"
    several = (len(list(_sentences(words, splitter))) > 1 for words in pieces)
    # A line that was wrapped is long, has no final stop, and goes on in lower case.
    wrapped = (
        len(a) > 40 and not _END.search(a.rstrip()) and b.lstrip()[:1].islower()
        for a, b in pairwise(head)
        if a.strip() and b.strip()
    )
    capitals = any(c.isupper() for line in lines[:50] for c in line)
    return "prose" if most(several, 0.3) or (capitals and most(wrapped, 0.4)) else "lines"


def _tagged(
    line: int, pairs: list[tuple[str, str | None]], column: str, comments: list[str]
) -> Block:
    tokens = [Token(word, (word,)) for word, _ in pairs]
    return new_block(line, tokens, [tag for _, tag in pairs], column, comments)


def read_two_columns(lines: Numbered, name: str, column: str) -> Iterator[Block]:
    """A word and its tag on each line, and a blank line after each sentence."""
    pairs: list[tuple[str, str | None]] = []
    comments, first, tabs = list[str](), 0, False
    for number, text in lines:
        text, tabs = text.rstrip("\r\n"), tabs or "\t" in text
        fields = [field.strip() for field in text.rstrip().split("\t")] if tabs else text.split()
        if not text.strip():
            if pairs:
                yield _tagged(first, pairs, column, comments)
                pairs, comments = [], []
        elif text[0] == "#" and "\t" not in text and not pairs and len(text.split()) > 2 - tabs:
            comments.append(text)
        elif len(fields) > 2 or not fields[0]:
            fault = f"{len(fields)} columns" if fields[0] else "no word"
            raise ValueError(f"{name}, line {number}: {fault}, where a word and its tag should be.")
        elif " " in fields[-1] and not ("\t" in text and len(fields) == 1):
            raise ValueError(
                f"{name}, line {number}: {fields[-1]!r} has a space where a tab should be."
            )
        else:
            first = first if pairs else number
            pairs.append((fields[0], fields[1] if len(fields) == 2 else None))
    if pairs:
        yield _tagged(first, pairs, column, comments)


def read_slash(lines: Numbered, name: str, column: str) -> Iterator[Block]:
    """A sentence on each line, as word/TAG. The tag follows the last slash."""
    for number, text in lines:
        pairs: list[tuple[str, str | None]] = []
        for token in text.split():
            word, _, tag = token.rpartition("/")
            if not word:
                raise ValueError(
                    f"{name}, line {number}: {token!r} is not of the form word/TAG. For a word with "
                    "no tag, write word/_."
                )
            pairs.append((word, tag))
        if pairs:
            yield _tagged(number, pairs, column, [])


def _ends_sentence(chunk: str, following: str, splitter: Splitter) -> bool:
    start = following.lstrip("\"'“‘«([¿¡")[:1]
    if not (start.isalpha() and not start.islower() and _END.search(chunk)):
        return False
    return not (
        chunk.endswith(".") and chunk != "." and splitter.is_abbreviation(chunk.lstrip("\"'“‘«(["))
    )


def _sentences(chunks: list[str], splitter: Splitter) -> Iterator[slice]:
    start = 0
    for i in range(1, len(chunks)):
        if _ends_sentence(chunks[i - 1], chunks[i], splitter) or i - start == _LONGEST_SENTENCE:
            yield slice(start, i)
            start = i
    yield slice(start, len(chunks))


def _prose(lines: Numbered, splitter: Splitter) -> Iterator[tuple[int, list[str]]]:
    """Sentences, wherever the lines break. A blank line ends one too."""
    waiting, first = list[str](), 0
    for number, text in lines:
        first, chunks = (
            first if waiting else number,
            re.sub(r"(?<=[。！？])(?=\w)", " ", text).split(),
        )
        if waiting and not chunks:
            yield first, waiting
            waiting = []
        elif chunks:
            waiting += chunks
            *whole, rest = _sentences(waiting, splitter)
            for span in whole:
                yield first, waiting[span]
                first = number
            waiting = waiting[rest]
    if waiting:
        yield first, waiting


def read_plain(
    lines: Numbered, column: str, splitter: Splitter, prose: bool, pretokenized: bool
) -> Iterator[Block]:
    sentences = _prose(lines, splitter) if prose else ((n, text.split()) for n, text in lines)
    for count, (number, chunks) in enumerate((pair for pair in sentences if pair[1]), 1):
        text = " ".join(chunks)
        tokens = (
            [Token(chunk, (chunk,)) for chunk in chunks] if pretokenized else splitter.split(text)
        )
        yield new_block(number, tokens, (), column, [f"# sent_id = {count}", f"# text = {text}"])
