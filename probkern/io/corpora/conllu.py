"""CoNLL-U, kept as its raw lines, so that all but the tags and our own items comes back as it was."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from ...tagging.sentences import MAX_SENTENCE_WORDS
from ...tagging.tokenisation import Token, Words

COLUMNS = {"upos": 3, "xpos": 4}
_RANGE, _EMPTY_NODE = (
    re.compile(r"([1-9]\d{0,8})-([1-9]\d{0,8})", re.ASCII),
    re.compile(r"\d+\.[1-9]\d*", re.ASCII),
)
UNIVERSAL_TAGS = frozenset(
    ["ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"]
) | {"PUNCT", "SCONJ", "SYM", "VERB", "X"}
_ITEMS = ("", "Score", "Candidates", "Bound", "CandidateBounds", "Status")
_ESCAPES = {ord(c): f"%{ord(c):02X}" for c in "%|,="}


@dataclass
class Block:
    """A sentence with the comments and blank lines before it. The last block may have no words."""

    line: int  # of its first word, in the file that was read
    lines: list[str]
    places: list[int]  # of the words' lines
    fields: list[list[str]]  # of the words

    @property
    def words(self) -> list[str]:
        return [fields[1] for fields in self.fields]

    def tags(self, column: str) -> list[str | None]:
        at = COLUMNS[column]
        return [None if (tag := fields[at].strip()) in ("", "_") else tag for fields in self.fields]

    def written(self) -> Words:
        """The words, with the tokens and the spaces that the file records."""
        words, tokens, last = Words(self.words), [], 0
        for text in self.lines[max(self.places[0] - 1, 0) :] if self.places else ():
            fields = text.rstrip("\r\n").split("\t")
            first, _, end = fields[0].partition("-")
            if first.isdecimal() and int(first) > last:
                last, spaced = int(end or first), "SpaceAfter=No" not in fields[9]
                tokens.append(Token(fields[1], tuple(words[int(first) - 1 : last]), spaced))
        words._tokens = tokens
        return words


def check_length(n_words: int, name: str, line: int) -> None:
    """Readers call this as a sentence grows, so that one with no end is never held whole."""
    if n_words > MAX_SENTENCE_WORDS:
        raise ValueError(
            f"{name}, line {line}: this sentence runs past the limit of {MAX_SENTENCE_WORDS:,} words."
        )


def read_blocks(lines: Iterable[tuple[int, str]], name: str) -> Iterator[Block]:
    block, reach = Block(0, [], [], []), (0, 0)
    for number, text in lines:
        if text.isspace() and block.fields:
            _check_range(reach, block, name)
            block.lines.append(text)
            yield block
            block, reach = Block(0, [], [], []), (0, 0)
            continue
        if text and not text.isspace() and text[0] != "#":
            fields, expected = text.rstrip("\r\n").split("\t"), len(block.fields) + 1
            if len(fields) == 10 and fields[0] == str(expected) and fields[1]:
                block.line = block.line or number
                check_length(expected, name, block.line)
                block.places.append(len(block.lines))
                block.fields.append(fields)
            elif fault := _fault(fields, expected):
                raise ValueError(f"{name}, line {number}: {fault}")
            elif found := _RANGE.fullmatch(fields[0]):
                reach = int(found[2]), number
        block.lines.append(text)
    if block.lines:
        _check_range(reach, block, name)
        yield block


def _check_range(reach: tuple[int, int], block: Block, name: str) -> None:
    if reach[0] > len(block.fields):
        raise ValueError(f"{name}, line {reach[1]}: this range runs past the end of its sentence.")


def _fault(fields: list[str], expected: int) -> str | None:
    """What is wrong with a line that is not the next word; None for a range or an empty node."""
    if len(fields) < 10 <= len(" ".join(fields).split()) and (len(fields) < 6 or " " in fields[0]):
        return "its columns are separated by spaces, but CoNLL-U needs tabs."
    if len(fields) != 10:
        return f"{len(fields)} column{'s' * (len(fields) > 1)}, but CoNLL-U has 10."
    if not fields[1]:
        return "the word is empty."
    if found := _RANGE.fullmatch(fields[0]):
        fits = int(found[1]) == expected <= int(found[2])
        return (
            None
            if fits
            else f"the range {fields[0]} should start at word {expected}, and run forwards."
        )
    if fields[0].isdecimal():
        hint = " Is a blank line missing before it?" * (fields[0] == "1")
        return f"the ID is {fields[0]}, where {expected} comes next.{hint}"
    return (
        None
        if _EMPTY_NODE.fullmatch(fields[0])
        else f"{fields[0]!r} is not an ID, such as 3, 3-4 or 3.1."
    )


def new_block(
    line: int, tokens: Sequence[Token], tags: Sequence[str | None], column: str, comments: list[str]
) -> Block:
    """CoNLL-U for a sentence from another format."""
    block = Block(line, [f"{comment}\n" for comment in comments], [], [])
    for surface, words, space_after in tokens:
        misc, first = "_" if space_after else "SpaceAfter=No", len(block.fields) + 1
        if len(words) > 1:
            block.lines.append(
                "\t".join([f"{first}-{first + len(words) - 1}", surface, *"_______", misc]) + "\n"
            )
        for i, word in enumerate(words, first):
            fields = [str(i), word, *"_______", misc if len(words) == 1 else "_"]
            fields[COLUMNS[column]] = tags[i - 1] or "_" if tags else "_"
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
