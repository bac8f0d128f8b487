"""Tagged text in two columns, or as word/TAG."""

import csv
import re
from collections.abc import Iterable, Iterator

from ...tagging.tokenisation import Token
from .conllu import Block, check_length, new_block

Numbered = Iterable[tuple[int, str]]
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def fields_of(line: str, separator: str) -> list[str]:
    """Without empty fields at the end, or the quotation marks that a spreadsheet adds."""
    if separator == " ":
        return line.split()
    if separator == "\t":  # a lone quotation mark is a word here
        parts = (field.strip() for field in line.split("\t"))
        fields = [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(f)) else f for f in parts]
    else:
        fields = [
            field.strip() for field in next(csv.reader([line[:100_000]], delimiter=separator), [])
        ]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _tagged(
    line: int, pairs: list[tuple[str, str | None]], column: str, comments: list[str]
) -> Block:
    tokens = [Token(word, (word,)) for word, _ in pairs]
    return new_block(line, tokens, [tag for _, tag in pairs], column, comments)


def read_two_columns(lines: Numbered, name: str, column: str, separator: str) -> Iterator[Block]:
    """A word and its tag on each line, and a blank line after each sentence."""
    pairs: list[tuple[str, str | None]] = []
    comments, first = list[str](), 0
    for number, text in lines:
        text = text.rstrip("\r\n")
        fields = fields_of(text, separator)
        remark = len(fields) > 2 if separator == " " else separator not in text and len(text) > 1
        if not fields:
            if pairs:
                yield _tagged(first, pairs, column, comments)
                pairs, comments = [], []
        elif text[0] == "#" and remark and not pairs:
            comments.append(text)
        elif len(fields) > 2 or not fields[0]:
            fault = f"{len(fields)} columns" if fields[0] else "no word"
            raise ValueError(f"{name}, line {number}: {fault}, where a word and its tag should be.")
        elif " " in fields[-1] and not (separator in text and len(fields) == 1):
            raise ValueError(
                f"{name}, line {number}: {fields[-1]!r} has a space where a tab should be."
            )
        else:
            first = first if pairs else number
            pairs.append((fields[0], fields[1] if len(fields) == 2 else None))
            check_length(len(pairs), name, first)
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
            check_length(len(pairs), name, number)
        if pairs:
            yield _tagged(number, pairs, column, [])
