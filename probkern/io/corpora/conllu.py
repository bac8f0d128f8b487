"""CoNLL-U, kept as its raw lines, so that all but the tags and our own items comes back as it was."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from ...tagging.sentences import MAX_SENTENCE_WORDS
from ...tagging.tokenisation import Token, Words

NumberedLines = Iterable[tuple[int, str]]

COLUMNS = {"upos": 3, "xpos": 4}
_FORM, _MISC = 1, 9
_RANGE = re.compile(r"([1-9]\d{0,8})-([1-9]\d{0,8})", re.ASCII)
_EMPTY_NODE = re.compile(r"\d+\.[1-9]\d*", re.ASCII)
UNIVERSAL_TAGS = frozenset(
    ["ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"]
) | {"PUNCT", "SCONJ", "SYM", "VERB", "X"}
_ITEMS = ("", "Score", "Candidates", "Bound", "CandidateBounds", "Status")
_ESCAPES = {ord(c): f"%{ord(c):02X}" for c in "%|,="}


@dataclass
class Block:
    """A sentence with the comments and blank lines before it. The last block may have no words."""

    line: int = 0  # of its first word, in the file that was read
    lines: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # of the words' lines
    fields: list[list[str]] = field(default_factory=list)  # of the words

    @property
    def words(self) -> list[str]:
        return [fields[_FORM] for fields in self.fields]

    def tags(self, column: str) -> list[str | None]:
        at = COLUMNS[column]
        tags = [fields[at].strip() for fields in self.fields]
        return [None if tag in ("", "_") else tag for tag in tags]

    def written(self) -> Words:
        """The words, with the tokens and the spaces that the file records."""
        words = self.words
        tokens = []
        covered = 0
        for text in self.lines:
            fields = text.rstrip("\r\n").split("\t")
            first, _, last = fields[0].partition("-")
            if first.isdecimal() and int(first) > covered:
                covered = int(last or first)
                own = tuple(words[int(first) - 1 : covered])
                tokens.append(Token(fields[_FORM], own, "SpaceAfter=No" not in fields[_MISC]))
        return Words(words, tokens)


def check_length(n_words: int, name: str, line: int) -> None:
    """Readers call this as a sentence grows, so that one with no end is never held whole."""
    if n_words > MAX_SENTENCE_WORDS:
        raise ValueError(
            f"{name}, line {line}: this sentence runs past the limit of {MAX_SENTENCE_WORDS:,} words."
        )


def read_blocks(lines: NumberedLines, name: str) -> Iterator[Block]:
    block = Block()
    range_end = range_line = 0  # of the sentence's last multiword token

    def check_range() -> None:
        if range_end > len(block.fields):
            raise ValueError(
                f"{name}, line {range_line}: this range runs past the end of its sentence."
            )

    for number, text in lines:
        block.lines.append(text)
        if text.isspace():
            if block.fields:
                check_range()
                yield block
                block = Block()
                range_end = 0
        elif text and text[0] != "#":
            fields = text.rstrip("\r\n").split("\t")
            expected = len(block.fields) + 1
            if len(fields) == 10 and fields[0] == str(expected) and fields[_FORM]:
                block.line = block.line or number
                check_length(expected, name, block.line)
                block.places.append(len(block.lines) - 1)
                block.fields.append(fields)
            elif fault := _fault(fields, expected):
                raise ValueError(f"{name}, line {number}: {fault}")
            elif span := _RANGE.fullmatch(fields[0]):
                range_end, range_line = int(span[2]), number
    if block.lines:
        check_range()
        yield block


def _fault(fields: list[str], expected: int) -> str | None:
    """What is wrong with a line that is not the next word; None for a range or an empty node."""
    word_id = fields[0]
    if len(fields) < 10 <= len(" ".join(fields).split()) and (len(fields) < 6 or " " in word_id):
        return "its columns are separated by spaces, but CoNLL-U needs tabs."
    if len(fields) != 10:
        columns = "1 column" if len(fields) == 1 else f"{len(fields)} columns"
        return f"{columns}, but CoNLL-U has 10."
    if not fields[_FORM]:
        return "the word is empty."
    if span := _RANGE.fullmatch(word_id):
        if int(span[1]) == expected <= int(span[2]):
            return None
        return f"the range {word_id} should start at word {expected}, and run forwards."
    if word_id.isdecimal():
        hint = " Is a blank line missing before it?" if word_id == "1" else ""
        return f"the ID is {word_id}, where {expected} comes next.{hint}"
    if _EMPTY_NODE.fullmatch(word_id):
        return None
    return f"{word_id!r} is not an ID, such as 3, 3-4 or 3.1."


def new_block(
    line: int, tokens: Sequence[Token], tags: Sequence[str | None], column: str, comments: list[str]
) -> Block:
    """CoNLL-U for a sentence from another format. `tags` is empty if it has none."""
    block = Block(line, [f"{comment}\n" for comment in comments])
    unknown = ["_"] * 7  # the columns between FORM and MISC
    for surface, words, space_after in tokens:
        misc = "_" if space_after else "SpaceAfter=No"
        first = len(block.fields) + 1
        if len(words) > 1:
            span = f"{first}-{first + len(words) - 1}"
            block.lines.append("\t".join([span, surface, *unknown, misc]) + "\n")
            misc = "_"
        for number, word in enumerate(words, first):
            fields = [str(number), word, *unknown, misc]
            if tags:
                fields[COLUMNS[column]] = tags[number - 1] or "_"
            block.places.append(len(block.lines))
            block.fields.append(fields)
            block.lines.append("\t".join(fields) + "\n")
    block.lines.append("\n")
    return block


def item_name(column: str) -> str:
    """The start of the name of every item that a run adds to MISC."""
    return f"Pk{column.capitalize()}"


def _is_ours(item: str, name: str) -> bool:
    return item.startswith(name) and item[len(name) :].partition("=")[0] in _ITEMS


def escaped(tag: str) -> str:
    return tag.translate(_ESCAPES)


class History(NamedTuple):
    """A sentence's tags, told apart from those that an earlier run wrote."""

    tags: list[str | None]  # by a person
    marks: list[str | None]  # "chosen" for a tag given after a run, "cleared" for one taken off
    touched: bool  # whether a run has been over the sentence, which is then no random sample


def read_history(block: Block, column: str) -> History:
    tags, name = block.tags(column), item_name(column)
    marks: list[str | None] = [None] * len(tags)
    touched = [
        i
        for i, fields in enumerate(block.fields)
        if name in fields[9] and any(_is_ours(item, name) for item in fields[9].strip().split("|"))
    ]
    for i in touched:
        items = dict(item.partition("=")[::2] for item in block.fields[i][9].strip().split("|"))
        if name in items and unquote(items[name]) == tags[i]:
            tags[i] = None
        elif tags[i] is not None:
            marks[i] = "chosen"
        elif name in items or items.get(f"{name}Status") == "cleared":
            marks[i] = "cleared"
    return History(tags, marks, bool(touched))


def rewritten(block: Block, column: str, changes: Iterable[tuple[str, str] | None]) -> str:
    """The block with each word's (tag, items) put in, in place of an earlier run's."""
    at, name, lines = COLUMNS[column], item_name(column), block.lines.copy()
    for place, fields, change in zip(block.places, block.fields, changes, strict=True):
        if change is None:
            continue
        misc = "" if fields[9].strip() == "_" else fields[9]
        if name in misc:
            misc = "|".join(item for item in misc.split("|") if not _is_ours(item, name))
        end, misc = (
            lines[place][len(lines[place].rstrip("\r\n")) :],
            "|".join(filter(None, (misc, change[1]))),
        )
        lines[place] = "\t".join([*fields[:at], change[0], *fields[at + 1 : 9], misc or "_"]) + end
    return "".join(lines)
