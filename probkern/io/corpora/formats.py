"""Tell a corpus's format from its first lines."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from ...tagging.tokenisation import UNSPACED, Splitter
from .plain_text import END, chunks_of, sentences_in
from .word_lists import fields_of

FORMATS = ("conllu", "two_columns", "slash", "lines", "prose")
_ID = re.compile(r"\d+([-.]\d+)?")
_COMMENT = re.compile(r"#( |$|\w+ ?=)")


def _most(flags: Iterable[object], share: float, least: int = 1) -> bool:
    found = [*map(bool, flags)]
    return sum(found) >= max(share * len(found), least)


def _content(head: list[str]) -> list[str]:
    return [line.strip() for line in head if line.strip() and not _COMMENT.match(line)]


def _is_word_line(line: str) -> bool:
    fields = line.split()
    wide = line.count("\t") > 2 or (len(fields) > 8 and "_" in fields)
    return wide and bool(_ID.fullmatch(fields[0]))


def _is_tag(text: str, known: Collection[str]) -> bool:
    return text == "_" or text in known or (text.isascii() and text.isupper())


def find_separator(head: list[str], known: Collection[str]) -> str | None:
    """What stands between word and tag, if the lines are two columns with some tags."""
    lines = _content(head)
    if any("\t" in line for line in lines):
        return "\t" if _most((len(line.split()) <= 4 for line in lines), 0.8) else None
    for separator in " ;,":
        rows = [fields_of(line, separator) for line in lines]
        tags = [row[1] for row in rows if len(row) == 2]
        # Tags of an unknown set give themselves away by being few.
        few = len(tags) >= 20 and len(set(tags)) <= 0.35 * len(tags)
        narrow = _most((len(row) <= 2 and " " not in "".join(row) for row in rows), 0.9)
        if narrow and (
            few or _most((_is_tag(tag, known) for tag in tags), 0.6, len(rows) // 10 + 1)
        ):
            return separator
    return None


def find_format(head: list[str], name: str, splitter: Splitter, known: Collection[str]) -> str:
    """`known` holds the tags that are expected, if any are."""
    lines = _content(head)
    if (
        _most(map(_is_word_line, lines), 0.5)
        or re.search(r"(?i)\.conllu(\.gz)?$", name)
        or not lines
    ):
        return "conllu"
    if (separator := find_separator(head, known)) == "\t":
        return "two_columns"
    tokens = [token.rpartition("/") for line in lines for token in line.split()]
    tags = [tag if word and "//" not in f"{word}/" else "" for word, _, tag in tokens]
    if _most(tags, 0.6) or _most((len(tag) > 1 and _is_tag(tag, known) for tag in tags), 0.15, 2):
        return "slash"
    if separator:
        return "two_columns"
    upright = _most(
        (len(line.split()) == 1 and not UNSPACED.search(line[4:]) for line in lines), 0.98, 3
    )
    if (
        upright
        and len(head) < 2 * len(lines) - 1
        and not _most((END.search(line[1:]) for line in lines), 0.5)
    ):
        return "two_columns"
    several = (len(list(sentences_in(chunks_of(line), splitter))) > 1 for line in lines)
    # A line that was wrapped is long, has no final stop, and goes on in lower case.
    wrapped = (
        len(a) > 40 and not END.search(a.rstrip()) and b.lstrip()[:1].islower()
        for a, b in pairwise(head)
        if a.strip() and b.strip()
    )
    capitals = any(c.isupper() for line in lines[:50] for c in line)
    return "prose" if _most(several, 0.3) or (capitals and _most(wrapped, 0.4)) else "lines"
