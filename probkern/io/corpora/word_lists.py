"""Tagged text in two columns, or as word/TAG."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

from ...tagging.tokenisation.rules import END
from ...tagging.tokenisation.tokens import whole_tokens
from .conllu import METADATA, Block, NumberedLines, check_length, new_block
from .notes import Choice, Tell
from .plain_text import split_lines

_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_HASHTAG = re.compile(r"#.+")
_LONG_SENTENCE = 200  # words
_HEADER = re.compile(r"(?i)(words?|tokens?|forms?|text)\t(tags?|labels?|[ux]?pos([ _]?tags?)?)")


def fields_of(line: str, separator: str) -> list[str]:
    """Without empty fields at the end, or the quotation marks that a spreadsheet adds."""
    if separator == " ":
        return line.split()
    fields = line.split(separator)
    if '"' in line and separator == "\t":
        fields = [_unquoted(field.strip()) for field in fields]
    elif '"' in line:
        with suppress(csv.Error):  # a quotation mark that is never closed is a word
            fields = next(csv.reader([line.rstrip()], delimiter=separator, strict=True))
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _unquoted(field: str) -> str:
    quoted = _QUOTED.fullmatch(field)
    return quoted[1].replace('""', '"') if quoted else field


def _is_comment(fields: list[str], separator: str) -> bool:
    """Whether a line is plainly no word and tag. "#" and "#hashtag" can be words."""
    if not fields[0].startswith("#"):
        return False
    if separator == " ":
        return len(fields) > 2 or bool(METADATA.match(" ".join(fields)))
    if len(fields) == 1 or separator != "\t":
        return " " in fields[0] or bool(METADATA.match(fields[0]))
    return " " in fields[0] and bool(METADATA.match(fields[0]))


def _fault(fields: list[str], has_separator: bool) -> str | None:
    """What keeps a line from being a word with a tag or none."""
    if not fields[0]:
        return "no word, where a word and its tag should be."
    if len(fields) > 2:
        return f"{len(fields)} columns, where a word and its tag should be."
    if any("\t" in field for field in fields):
        return "a tab, where the other lines have another separator."
    is_whole_word = has_separator and len(fields) == 1
    if " " in fields[-1] and not is_whole_word:
        return f"{fields[-1]!r} has a space where a tab should be."
    return None


def _sentences(
    lines: NumberedLines, name: str, column: str, separator: str | None, tell: Tell
) -> Iterator[Block]:
    words: list[str] = []
    tags: list[str | None] = []
    comments: list[str] = []
    first = 0  # the line of the last sentence's first word
    for number, text in lines:
        text = text.rstrip("\r\n")
        between = separator or ("\t" if "\t" in text else " ")
        fields = fields_of(text, between)
        if not fields:
            if words:
                yield new_block(first, whole_tokens(words), tags, column, comments)
                words, tags, comments = [], [], []
        elif _is_comment(fields, between):
            if words:
                raise ValueError(
                    f"{name}, line {number}: a comment inside a sentence. Is a blank line missing "
                    "before it?"
                )
            comments.append(text if text[0] == "#" else " ".join(fields))
        elif not words and between != " " and _HASHTAG.fullmatch(text) and between not in text:
            tell(Choice.COMMENT, number)
            comments.append(text)
        elif not first and _HEADER.fullmatch("\t".join(fields)):
            tell(Choice.HEADER, number)
        elif fault := _fault(fields, between in text):
            raise ValueError(f"{name}, line {number}: {fault}")
        else:
            if not words:
                first = number
            words.append(fields[0])
            tags.append(fields[1] if len(fields) == 2 else None)
            check_length(len(words), name, first)
    if words:
        yield new_block(first, whole_tokens(words), tags, column, comments)


def read_two_columns(
    lines: NumberedLines, name: str, column: str, separator: str | None, tell: Tell
) -> Iterator[Block]:
    """A word and its tag on each line, and a blank line after each sentence.

    `separator` is None if the first lines have words alone.
    """
    count = n_untagged = 0
    title_line = None
    for block in _sentences(lines, name, column, separator, tell):
        tags = block.tags(column)
        if count == 0 and tags[0] is None:
            title_line = block.line
        count += 1
        n_untagged += tags.count(None)
        yield block
    if title_line and n_untagged <= 2 and separator:
        tell(Choice.UNTAGGED_WORD, title_line)
    if count == 1:
        words = block.words
        if len(words) > _LONG_SENTENCE or any(map(END.fullmatch, words[:-2])):
            tell(Choice.ONE_SENTENCE, block.line)


def read_slash(lines: NumberedLines, name: str, column: str) -> Iterator[Block]:
    """A sentence on each line, as word/TAG. The tag follows the last slash."""
    for number, tokens in split_lines(lines):
        check_length(len(tokens), name, number)
        words, tags = [], []
        for token in tokens:
            word, _, tag = token.rpartition("/")
            if not word:
                raise ValueError(
                    f"{name}, line {number}: {token!r} is not of the form word/TAG. For a word with "
                    "no tag, write word/_."
                )
            words.append(word)
            tags.append(tag)
        yield new_block(number, whole_tokens(words), tags, column, [])
