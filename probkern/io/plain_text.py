"""Plain text as sentences: one on each line, or cut from running prose."""

import re
from collections.abc import Iterable, Iterator

from ..labelling.tagging.splitting import Splitter, Token
from .conllu import Block, new_block

END = re.compile(r"[.!?…؟۔।॥։።៕။。！？][\"'”’»)\]」』）]*\0?$")
_UNSPACED_END = re.compile(r"[。！？]+[”’」』）]*(?=[\w“「『（])")
_LONGEST_SENTENCE = 1_000  # stretches between spaces, at which prose is cut whatever it says
_OPENING = "\"'“‘«„([¿¡「『（"


def chunks_of(line: str) -> list[str]:
    """The stretches between spaces. One that ends a sentence with no space after it ends in NUL."""
    return _UNSPACED_END.sub(lambda end: f"{end[0]}\0 ", line).split()


def _ends_sentence(chunk: str, following: str, splitter: Splitter) -> bool:
    start = following.lstrip(_OPENING)[:1]
    # Georgian's letters count as lower case, but its sentences take no capital.
    if not (start.isalpha() and start.title() == start and END.search(chunk)):
        return chunk.endswith("\0")
    return not (
        chunk.endswith(".") and chunk != "." and splitter.is_abbreviation(chunk.lstrip(_OPENING))
    )


def sentences_in(chunks: list[str], splitter: Splitter) -> Iterator[slice]:
    start = 0
    for i in range(1, len(chunks)):
        if _ends_sentence(chunks[i - 1], chunks[i], splitter) or i - start == _LONGEST_SENTENCE:
            yield slice(start, i)
            start = i
    yield slice(start, len(chunks))


def _prose(lines: Iterable[tuple[int, str]], splitter: Splitter) -> Iterator[tuple[int, list[str]]]:
    """Sentences, wherever the lines break. A blank line ends one too."""
    waiting, first = list[str](), 0
    for number, text in lines:
        first, chunks = first if waiting else number, chunks_of(text)
        if waiting and not chunks:
            yield first, waiting
            waiting = []
        elif chunks:
            waiting += chunks
            *whole, rest = sentences_in(waiting, splitter)
            for span in whole:
                yield first, [chunk.rstrip("\0") for chunk in waiting[span]]
                first = number
            waiting = waiting[rest]
    if waiting:
        yield first, waiting


def read_plain(
    lines: Iterable[tuple[int, str]],
    column: str,
    splitter: Splitter,
    prose: bool,
    pretokenized: bool,
) -> Iterator[Block]:
    sentences = _prose(lines, splitter) if prose else ((n, text.split()) for n, text in lines)
    for count, (number, chunks) in enumerate((pair for pair in sentences if pair[1]), 1):
        text = " ".join(chunks)
        tokens = (
            [Token(chunk, (chunk,)) for chunk in chunks] if pretokenized else splitter.split(text)
        )
        yield new_block(number, tokens, (), column, [f"# sent_id = {count}", f"# text = {text}"])
