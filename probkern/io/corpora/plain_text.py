"""Plain text as sentences: one on each line, or cut from running prose."""

from collections.abc import Iterator

from ...tagging.tokenisation.running_text import BATCH, split_paragraphs
from ...tagging.tokenisation.tokeniser import Tokeniser
from ...tagging.tokenisation.tokens import Cut, Words, whole_tokens
from .conllu import Block, NumberedLines, check_length, sentence_block


def split_lines(lines: NumberedLines) -> Iterator[tuple[int, list[str]]]:
    """The stretches of each line that is not blank. A word processor's line breaks count too."""
    for number, text in lines:
        for line in text.splitlines():
            if chunks := line.split():
                yield number, chunks


def _check_in_pieces(text: str, tokeniser: Tokeniser, name: str, line: int) -> None:
    """Refuse a line of millions of words after its first few pieces."""
    n_words = 0
    for start in range(0, len(text), BATCH):
        (words,) = tokeniser.split([text[start : start + BATCH].strip()], Cut.WORDS)
        n_words += len(words) - 2  # a cut may part a word
        check_length(n_words, name, line)


def _split_each_line(
    lines: NumberedLines, name: str, tokeniser: Tokeniser, pretokenized: bool
) -> Iterator[tuple[int, Words]]:
    numbers: list[int] = []
    texts: list[str] = []
    size = 0
    for number, chunks in split_lines(lines):
        check_length(len(chunks), name, number)
        if pretokenized:
            yield number, Words.of(whole_tokens(chunks), Cut.GIVEN)
            continue
        text = " ".join(chunks)
        if len(text) > 4 * BATCH:
            _check_in_pieces(text, tokeniser, name, number)
        numbers.append(number)
        texts.append(text)
        size += len(text)
        if size >= BATCH:
            yield from zip(numbers, tokeniser.split(texts, Cut.WORDS), strict=True)
            numbers, texts, size = [], [], 0
    yield from zip(numbers, tokeniser.split(texts, Cut.WORDS), strict=True)


def read_plain(
    lines: NumberedLines,
    name: str,
    column: str,
    tokeniser: Tokeniser,
    *,
    prose: bool,
    pretokenized: bool,
) -> Iterator[Block]:
    if prose:
        sentences = split_paragraphs(lines, tokeniser, at_spaces=pretokenized)
    else:
        sentences = _split_each_line(lines, name, tokeniser, pretokenized)
    for count, (number, words) in enumerate(sentences, 1):
        check_length(len(words), name, number)
        yield sentence_block(number, count, words, (), column)
