"""CoNLL-U, kept as its raw lines, so that all but the tags and our own items comes back as it was."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...tagging.sentences import MAX_SENTENCE_WORDS
from ...tagging.tokenisation.tokens import (
    Cut,
    Token,
    Words,
    is_cut_at_spaces,
    spaced_as,
    text_of,
    tokens_of,
)

NumberedLines = Iterable[tuple[int, str]]

COLUMNS = ("upos", "xpos")  # that hold tags
METADATA = re.compile(r"#\s*([\w.]+\s*=|new(doc|par)\b)")
GLOBAL_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")  # of CoNLL-U Plus
_TEXT = re.compile(r"#\s*text\s*=(.*)")
# The comment on a sentence whose words a tokeniser guessed. It is a format, and keeps its words.
_CUT_COMMENTS = {Cut.WORDS: "# pk_cut = words", Cut.SENTENCES: "# pk_cut = sentences and words"}
_CUTS = {comment: cut for cut, comment in _CUT_COMMENTS.items()}
_NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_STANDARD = {name: at for at, name in enumerate(_NAMES)}
_RANGE = re.compile(r"([1-9]\d{0,8})-([1-9]\d{0,8})", re.ASCII)
_EMPTY_NODE = re.compile(r"\d+\.[1-9]\d*", re.ASCII)
UNIVERSAL_TAGS = frozenset(
    ["ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"]
) | {"PUNCT", "SCONJ", "SYM", "VERB", "X"}


@dataclass
class Block:
    """A sentence with the comments and blank lines before it. The last block may have no words."""

    line: int = 0  # of its first word, in the file that was read
    lines: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # of the words' lines
    fields: list[list[str]] = field(default_factory=list)  # of the words
    columns: Mapping[str, int] = field(default_factory=lambda: _STANDARD)  # their places, by name
    source: Words | None = None  # the words as they were cut from plain text

    def values(self, column: str) -> list[str]:
        """Each word's value, which is _ if the file has no such column."""
        at = self.columns.get(column)
        if at is None:
            return ["_"] * len(self.fields)
        return [fields[at] for fields in self.fields]

    @property
    def words(self) -> list[str]:
        return self.values("form")

    def tags(self, column: str) -> list[str | None]:
        return [None if tag in ("", "_") else tag for tag in map(str.strip, self.values(column))]

    def comments(self) -> Iterator[str]:
        return (
            line.strip() for line in self.lines[: min(self.places, default=0)] if line[0] == "#"
        )

    @property
    def cut(self) -> Cut:
        if self.source is not None:
            return self.source.cut
        return next((_CUTS[line] for line in self.comments() if line in _CUTS), Cut.GIVEN)

    def sentence(self) -> list[str]:
        """The words, as a tagger needs them: with their tokens, if those are a guess."""
        return self.words if self.cut is Cut.GIVEN else self.written()

    def written(self) -> Words:
        """The words, with the tokens and the spaces that the file records. Its # text comes first."""
        if self.source is not None:
            return self.source
        tokens = self._tokens()
        text = next(filter(None, map(_TEXT.match, self.comments())), None)
        spaced = spaced_as(tokens, text[1]) if text else None
        return Words(self.words, spaced or tokens, self.cut, shows_spaces=bool(spaced))

    def _tokens(self) -> list[Token]:
        words = self.words
        form, misc = self.columns["form"], self.columns.get("misc")
        tokens = []
        covered = 0
        for text in self.lines:
            fields = text.rstrip("\r\n").split("\t")
            first, _, last = fields[0].partition("-")
            if first.isdecimal() and int(first) > covered:
                covered = int(last or first)
                spaced = misc is None or "SpaceAfter=No" not in fields[misc]
                tokens.append(Token(fields[form], tuple(words[int(first) - 1 : covered]), spaced))
        return tokens


def check_length(n_words: int, name: str, line: int) -> None:
    """Readers call this as a sentence grows, so that one with no end is never held whole."""
    if n_words > MAX_SENTENCE_WORDS:
        raise ValueError(
            f"{name}, line {line}: this sentence runs past the limit of {MAX_SENTENCE_WORDS:,} words."
        )


def read_blocks(lines: NumberedLines, name: str) -> Iterator[Block]:
    block = Block()
    width, form = len(_STANDARD), _STANDARD["form"]
    range_end = range_line = 0  # of the sentence's last multiword token

    def check_range() -> None:
        if range_end > len(block.fields):
            raise ValueError(
                f"{name}, line {range_line}: this range runs past the end of its sentence."
            )

    for number, text in lines:
        block.lines.append(text)
        if not text or text.isspace():
            check_range()
            if block.fields:
                yield block
                block = Block(columns=block.columns)
                range_end = 0
        elif text[0] != "#":
            fields = text.rstrip("\r\n").split("\t")
            expected = len(block.fields) + 1
            if len(fields) == width and fields[0] == str(expected) and fields[form]:
                block.line = block.line or number
                check_length(expected, name, block.line)
                block.places.append(len(block.lines) - 1)
                block.fields.append(fields)
            elif fault := _fault(fields, expected, block.columns):
                raise ValueError(f"{name}, line {number}: {fault}")
            elif span := _RANGE.fullmatch(fields[0]):
                range_end, range_line = int(span[2]), number
        elif declared := GLOBAL_COLUMNS.match(text):
            block.columns = _declared_columns(declared[1], block, f"{name}, line {number}")
            width, form = len(block.columns), block.columns["form"]
    if block.lines:
        check_range()
        yield block


def _declared_columns(declaration: str, block: Block, place: str) -> dict[str, int]:
    names = declaration.lower().split()
    if any(line.strip() and line[0] != "#" for line in block.lines):
        raise ValueError(f"{place}: global.columns stands inside a sentence.")
    if names[:1] != ["id"] or "form" not in names or len(set(names)) < len(names):
        raise ValueError(
            f"{place}: global.columns must begin with ID, include FORM, and name no column twice."
        )
    return {name: at for at, name in enumerate(names)}


def _fault(fields: list[str], expected: int, columns: Mapping[str, int]) -> str | None:
    """What is wrong with a line that is not the next word; None for a range or an empty node."""
    word_id = fields[0]
    width = len(columns)
    spaces_fill_it = len(fields) < width <= len(" ".join(fields).split())
    if spaces_fill_it and (len(fields) <= width / 2 or " " in word_id):
        return "its columns are separated by spaces, but CoNLL-U needs tabs."
    if len(fields) != width:
        found = "1 column" if len(fields) == 1 else f"{len(fields)} columns"
        return (
            f"{found}, but {'CoNLL-U' if columns is _STANDARD else 'global.columns'} has {width}."
        )
    if not fields[columns["form"]]:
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
                fields[_STANDARD[column]] = tags[number - 1] or "_"
            block.places.append(len(block.lines))
            block.fields.append(fields)
            block.lines.append("\t".join(fields) + "\n")
    block.lines.append("\n")
    return block


def sentence_block(
    line: int, number: int, words: Sequence[str], tags: Sequence[str | None], column: str
) -> Block:
    """A numbered sentence with its text."""
    tokens = tokens_of(words)
    comments = [f"# sent_id = {number}", f"# text = {text_of(tokens)}"]
    block = new_block(line, tokens, tags, column, comments)
    block.source = words if isinstance(words, Words) else None
    return block


def mark_cut(block: Block) -> None:
    """Note in a new block that its words are a guess, so that a later run knows it too."""
    if block.source is not None and block.cut is not Cut.GIVEN:
        block.lines.insert(len([*block.comments()]), f"{_CUT_COMMENTS[block.cut]}\n")
        block.places = [place + 1 for place in block.places]


def seems_cut_by_rules(block: Block) -> bool:
    """Whether it is as `sentence_block` writes raw text, with no comment on who cut it."""
    names = [comment.partition(" = ")[0] for comment in block.comments()]
    return (
        names == ["# sent_id", "# text"]
        and {*block.values("lemma"), *block.values("head")} == {"_"}
        and not is_cut_at_spaces(block.written().tokens)
    )
