"""Running text as sentences of words, a batch at a time, wherever its lines break."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .tokeniser import Tokeniser, sentences_in
from .tokens import Cut, Words, whole_tokens

BATCH = 2**16  # characters
_LOOK_AHEAD = 100  # characters after a sentence's end that may bear on it


@dataclass
class _Paragraph:
    parts: list[str] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)  # of each part in the text
    lines: list[int] = field(default_factory=list)
    size: int = 0

    def add(self, part: str, line: int) -> None:
        self.parts.append(part)
        self.offsets.append(self.size)
        self.lines.append(line)
        self.size += len(part)

    def line_at(self, offset: int) -> int:
        return self.lines[bisect_right(self.offsets, offset) - 1]

    def after(self, offset: int) -> "_Paragraph":
        rest = _Paragraph()
        for part, start, line in zip(self.parts, self.offsets, self.lines, strict=True):
            if start + len(part) > offset:
                rest.add(part[max(offset - start, 0) :], line)
        return rest


def _sentences(
    paragraphs: list[_Paragraph], tokeniser: Tokeniser, at_spaces: bool, *, goes_on: bool
) -> tuple[list[tuple[int, Words]], _Paragraph]:
    """If the last paragraph goes on, the sentences near its end are given back, to wait for more."""
    texts = ["".join(paragraph.parts).rstrip(" ") for paragraph in paragraphs]
    all_ends = tokeniser.sentence_ends(texts)
    rest = _Paragraph()
    if goes_on:
        all_ends[-1] = [end for end in all_ends[-1] if end < len(texts[-1]) - _LOOK_AHEAD]
        done = max(all_ends[-1], default=0)
        rest = paragraphs[-1].after(done + texts[-1].startswith(" ", done))
    found, lines = [], []
    for paragraph, text, ends in zip(paragraphs, texts, all_ends, strict=True):
        for end, (sentence, space_after) in zip(ends, sentences_in(text, ends), strict=True):
            found.append((sentence, space_after))
            lines.append(paragraph.line_at(end - len(sentence)))
    if at_spaces:
        sentences = [Words.of(whole_tokens(text.split()), Cut.GIVEN) for text, _ in found]
    else:
        sentences = tokeniser.split([text for text, _ in found], Cut.SENTENCES)
    for words, (_, space_after) in zip(sentences, found, strict=True):
        if not space_after:
            words.tokens = [*words.tokens[:-1], words.tokens[-1]._replace(space_after=False)]
    return list(zip(lines, sentences, strict=True)), rest


def split_paragraphs(
    lines: Iterable[tuple[int, str]], tokeniser: Tokeniser, *, at_spaces: bool = False
) -> Iterator[tuple[int, Words]]:
    """Each sentence, with the number of its first line. A blank line ends a sentence too."""
    waiting = [_Paragraph()]
    n_new = n_kept = 0
    for number, line in lines:
        text = " ".join([*line.split(), ""])
        if not text and waiting[-1].size:
            waiting.append(_Paragraph())
        for start in range(0, len(text), BATCH):
            part = text[start : start + BATCH]
            waiting[-1].add(part, number)
            n_new += len(part)
            if n_new >= max(BATCH, n_kept):
                found, rest = _sentences(waiting, tokeniser, at_spaces, goes_on=True)
                yield from found
                waiting, n_new, n_kept = [rest], 0, rest.size
    if waiting := [paragraph for paragraph in waiting if paragraph.size]:
        yield from _sentences(waiting, tokeniser, at_spaces, goes_on=False)[0]
