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
    r"(?i)(words?|tokens?|forms?|lemmas?)\W+(lemmas?\W+)?(tags?|labels?|[ux]?pos([ _]?tags?)?)(\W.*)?"
)
_SEPARATORS = ";,:=|/"  # after the word, other than tabs and spaces
_BETWEEN_TAGS = re.compile(r"""[,;|/\[\]{}"']|:[\d.]+""")  # the last is a count, as in NOUN:12
_JSON = re.compile(r'[\[\s]*\{\s*"[^"]*"\s*:')
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_HEAD_LINES = 400


def _tags_in(fields: list[str], known: Collection[str]) -> list[str]:
    """A tag of the sample stays whole, whatever signs it has, and may be written in lower case."""
    parts: list[str] = []
    for part in " ".join(fields).split():
        parts += [part] if part in known else filter(None, _BETWEEN_TAGS.split(part))
    tags = (tag.upper() if tag not in known and tag.upper() in known else tag for tag in parts)
    return [tag for tag in tags if tag != "_" and (tag in known or not _NUMBER.fullmatch(tag))]


def _has_known(fields: list[str], known: Collection[str]) -> bool:
    return any(tag in known for tag in _tags_in(fields, known))


def _separator(lines: list[str], known: Collection[str]) -> str:
    """What stands after the word on the most lines."""
    if any("\t" in line.strip() for line in lines):
        return "\t"

    def n_parted(separator: str) -> int:
        # In "run NOUN,VERB" the comma is between tags.
        rows = (fields_of(line, separator) for line in lines)
        return sum(len(row) > 1 and not set(row[0].split()[1:]) & set(known) for row in rows)

    best = max(_SEPARATORS, key=n_parted)
    has_word = any(" " not in fields_of(line, best)[0] for line in lines if best in line)
    return best if has_word and n_parted(best) > 0.6 * len(lines) else " "


def _starts_tags(field: str, known: Collection[str]) -> bool:
    return field in known or any(part in known for part in _BETWEEN_TAGS.split(field))


def _fields(line: str, separator: str, known: Collection[str]) -> list[str]:
    if separator != " " and separator in line:
        return fields_of(line, separator)
    # The word runs up to the first tag: one of the sample's, or else one in capitals.
    fields = fields_of(line, " ")
    tags = (i for i, field in enumerate(fields) if i and _starts_tags(field, known))
    capitals = (i for i, field in enumerate(fields) if i and field.isupper())
    size = next(tags, None) or next(capitals, 1)
    return [" ".join(fields[:size]), " ".join(fields[size:])]


def _other_columns(rows: list[list[str]], known: Collection[str]) -> set[int]:
    """Those of lemmas or remarks: most rows fill them, and only another column has the sample's tags."""
    others = set()
    has_tags = False
    for column in range(1, max(map(len, rows), default=0)):
        cells = [row[column] for row in rows if len(row) > column and row[column]]
        if sum(_has_known([cell], known) for cell in cells) > 0.2 * len(cells):
            has_tags = True
        elif 2 * len(cells) > len(rows):
            others.add(column)
    return others if has_tags else set()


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
    head = [text for _, text in lines[:_HEAD_LINES]]
    separator = _separator(head, known)
    skipped = _other_columns([_fields(text, separator, known) for text in head], known)
    entries: dict[str, list[str]] = defaultdict(list)
    for number, text in lines:
        word, *others = _fields(text, separator, known)
        if not word:
            raise ValueError(
                f"{name}, line {number}: no word, where a word and its tags should be."
            )
        if len(others) == 9 and word.isdecimal():
            raise ValueError(
                f"{name} looks like CoNLL-U. A lexicon has a word and its possible tags on each "
                "line. Tagged sentences go in `train`."
            )
        kept = [field for column, field in enumerate(others, 1) if column not in skipped]
        entries[word] += _tags_in(kept, known)
    if len(entries) > 1 and all(map(str.isdecimal, entries)):
        raise ValueError(f"{name} has a number before each word. Put the word first on each line.")
    n_with_known = sum(any(tag in known for tag in tags) for tags in entries.values())
    if 2 * sum(word in known for word in entries) > len(entries) > 2 * n_with_known:
        raise ValueError(f"{name} has each tag before its word. Put the word first on each line.")
    if not any(entries.values()):
        raise ValueError(f"{name} has no tags. Give a word and its possible tags on each line.")
    return dict(entries), source.notes


def _is_comment(text: str, known: Collection[str]) -> bool:
    """As against the word "#" with its tags."""
    return text.startswith("# ") and not set(text.split()[1:]) <= set(known)
