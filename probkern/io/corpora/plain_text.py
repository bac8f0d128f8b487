"""Plain text as sentences: one on each line, or cut from running prose."""

import re
from collections.abc import Iterator

from ...tagging.tokenisation import Tokeniser, whole_tokens
from .conllu import Block, NumberedLines, check_length, new_block

END = re.compile(r"[.!?…؟۔।॥։።៕။。！？][\"'”’»)\]」』）]*\0?$")
_UNSPACED_END = re.compile(r"(?<![。！？])[。！？]+[”’」』）]*(?=[\w“「『（])")
_LONGEST_SENTENCE = 1_000  # stretches between spaces, at which prose is cut whatever it says
_PIECE = 2**16  # characters
_OPENING = "\"'“‘«„([¿¡「『（"


def chunks_of(line: str) -> list[str]:
    """The stretches between spaces. One that ends a sentence with no space after it ends in NUL."""
    return _UNSPACED_END.sub(lambda end: f"{end[0]}\0 ", line).split()


def _ends_sentence(chunk: str, following: str, tokeniser: Tokeniser) -> bool:
    initial = following.lstrip(_OPENING)[:1]
    # Georgian's letters count as lower case, but its sentences take no capital.
    may_start = initial.isalpha() and initial.title() == initial
    if not (may_start and END.search(chunk)):
        return chunk.endswith("\0")
    if chunk.endswith(".") and chunk != ".":
        return not tokeniser.is_abbreviation(chunk.lstrip(_OPENING))
    return True


def sentences_in(chunks: list[str], tokeniser: Tokeniser, settled: int = 0) -> Iterator[slice]:
    """The first `settled` chunks are known to be in one sentence."""
    start = 0
    for i in range(max(settled, 1), len(chunks)):
        if _ends_sentence(chunks[i - 1], chunks[i], tokeniser) or i - start == _LONGEST_SENTENCE:
            yield slice(start, i)
            start = i
    yield slice(start, len(chunks))


def _prose(lines: NumberedLines, tokeniser: Tokeniser) -> Iterator[tuple[int, list[str]]]:
    """Sentences, wherever the lines break. A blank line ends one too."""
    waiting: list[str] = []
    first = 0  # the line on which they start
    for number, text in lines:
        chunks = chunks_of(text)
        if not waiting:
            first = number
        if waiting and not chunks:
            yield first, waiting
            waiting = []
        elif chunks:
            settled = len(waiting)
            waiting += chunks
            *whole, rest = sentences_in(waiting, tokeniser, settled)
            for span in whole:
                yield first, [chunk.rstrip("\0") for chunk in waiting[span]]
                first = number
            waiting = waiting[rest]
    if waiting:
        yield first, waiting


def split_lines(lines: NumberedLines) -> Iterator[tuple[int, list[str]]]:
    """The stretches of each line that is not blank. A word processor's line breaks count too."""
    for number, text in lines:
        for line in text.splitlines():
            if chunks := line.split():
                yield number, chunks


def _check_in_pieces(text: str, tokeniser: Tokeniser, name: str, line: int) -> None:
    """Refuse a line of millions of words after its first few pieces."""
    n_words = 0
    for start in range(0, len(text), _PIECE):
        n_words += len(tokeniser.split(text[start : start + _PIECE])) - 2  # a cut may part a word
        check_length(n_words, name, line)


def read_plain(
    lines: NumberedLines,
    name: str,
    column: str,
    tokeniser: Tokeniser,
    *,
    prose: bool,
    pretokenized: bool,
) -> Iterator[Block]:
    sentences = _prose(lines, tokeniser) if prose else split_lines(lines)
    for count, (number, chunks) in enumerate(sentences, 1):
        check_length(len(chunks), name, number)
        text = " ".join(chunks)
        if pretokenized:
            tokens = whole_tokens(chunks)
        else:
            if len(text) > 4 * _PIECE:
                _check_in_pieces(text, tokeniser, name, number)
            tokens = tokeniser.split(text)
        check_length(sum(len(token.words) for token in tokens), name, number)
        yield new_block(number, tokens, (), column, [f"# sent_id = {count}", f"# text = {text}"])
