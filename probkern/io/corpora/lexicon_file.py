"""A lexicon in a file: on each line a word, and then its possible tags."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection

from ..._run.types import FilePath
from ..lines import Lines
from ..opening import rereadable
from .conllu import METADATA
from .word_lists import fields_of

_HEADER = re.compile(
    r"(?i)(words?|tokens?|forms?|lemmas?)\W+(tags?|labels?|[ux]?pos([ _]?tags?)?)\W*"
)
_BETWEEN_TAGS = re.compile(r"[,;|/]")
_JSON = re.compile(r'[\[\s]*\{\s*"[^"]*"\s*:')
_NUMBER = re.compile(r"\d+([.,]\d+)?")


def _tags_in(fields: list[str], known: Collection[str]) -> list[str]:
    """A tag of the sample stays whole, whatever signs it has."""
    tags: list[str] = []
    for part in " ".join(fields).split():
        tags += [part] if part in known else filter(None, _BETWEEN_TAGS.split(part))
    return [tag for tag in tags if tag != "_" and (tag in known or not _NUMBER.fullmatch(tag))]


def _separator(lines: list[str]) -> str:
    """What stands after the word on the most lines: a tab, a comma or semicolon, or else spaces."""
    if any("\t" in line.strip() for line in lines):
        return "\t"
    for separator in ";,":
        rows = [fields_of(line, separator) for line in lines]
        # In "run NOUN,VERB" the comma is between tags, and other lines have none.
        has_it = [row for row in rows if len(row) > 1]
        if len(has_it) > 0.9 * len(rows) and any(" " not in row[0] for row in has_it):
            return separator
    return " "


def _fields(line: str, separator: str, known: Collection[str]) -> list[str]:
    fields = fields_of(line, separator)
    if separator == " ":  # the word runs up to the first tag of the sample
        is_tag = (any(tag in known for tag in _tags_in([field], known)) for field in fields[1:])
        size = next((i for i, found in enumerate(is_tag, 1) if found), 1)
        return [" ".join(fields[:size]), *fields[size:]]
    return fields


def read_lexicon(
    path: FilePath, encoding: str | None, known: Collection[str]
) -> tuple[dict[str, list[str]], list[str]]:
    """The tags of each word, and notes on how the file was read. `known` has the sample's tags."""
    with rereadable(path) as (file, name):
        source = Lines(file, name, encoding)
        lines = [
            (number, unicodedata.normalize("NFC", text.rstrip("\r\n")))
            for number, text in source
            if text.strip(" \t\r\n;,") and not METADATA.match(text) and not _is_comment(text, known)
        ]
    if lines and _HEADER.fullmatch(lines[0][1].strip(' "')):
        del lines[0]
    if _JSON.match("".join(text for _, text in lines[:3])):
        raise ValueError(f"{name} looks like JSON. Give a word and its possible tags on each line.")
    separator = _separator([text for _, text in lines[:400]])
    entries: dict[str, list[str]] = defaultdict(list)
    for number, text in lines:
        word, *others = _fields(text, separator if separator in text else " ", known)
        if not word:
            raise ValueError(
                f"{name}, line {number}: no word, where a word and its tags should be."
            )
        if len(others) == 9 and word.isdecimal():
            raise ValueError(
                f"{name} looks like CoNLL-U. A lexicon has a word and its possible tags on each "
                "line. Tagged sentences go in `train`."
            )
        entries[word] += _tags_in(others, known)
    if 2 * sum(word in known for word in entries) > len(entries) and not any(
        tag in known for tags in entries.values() for tag in tags
    ):
        raise ValueError(f"{name} has each tag before its word. Put the word first on each line.")
    if not any(entries.values()):
        raise ValueError(f"{name} has no tags. Give a word and its possible tags on each line.")
    return dict(entries), source.notes


def _is_comment(text: str, known: Collection[str]) -> bool:
    """As against the word "#" with its tags."""
    return text.startswith("# ") and not set(text.split()[1:]) <= set(known)
