"""Tell a corpus's format from its first lines, and refuse the formats that no reader takes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Literal

from ...tagging.sentences import is_punctuation
from ...tagging.tokenisation.rules import END, UNSPACED, Rules
from ...tagging.tokenisation.tokeniser import Tokeniser
from .conllu import GLOBAL_COLUMNS, METADATA, UNIVERSAL_TAGS
from .word_lists import fields_of

Format = Literal["conllu", "two_columns", "slash", "lines", "prose"]
DESCRIPTIONS: dict[Format, str] = {
    "conllu": "CoNLL-U",
    "two_columns": "a word on each line",
    "slash": "word/TAG",
    "lines": "plain text, a sentence on each line",
    "prose": "plain text, cut into sentences",
}
FORMATS = tuple(DESCRIPTIONS)
HEAD_LINES = 400

_ID = re.compile(r"\d+([-.]\d+)?")
_COMMENT = re.compile(r"#( |$|[\w.]+ ?=)")
_CONLLU_NAME = re.compile(r"(?i)\.conllu(\.gz)?$")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_QUOTED = r"""("[^"\n]*"|'[^'\n]*')"""
# Formats that are known by how they begin.
_BEGINNINGS = {
    "JSON": re.compile(
        rf"[\[\s]*\{{\s*{_QUOTED}\s*:|\[[\[\s(]*{_QUOTED}\s*(\]|,\s*[\"'])",
    ),
    "XML or HTML": re.compile(
        r"""(?s)<[?!][\w-]|<[\w:.-]+\s+[\w:.-]+=["']|<[\w:.-]+>(?!\t).*</[\w:.-]+>"""
    ),
    "PDF": re.compile(r"%PDF-"),
    "RTF": re.compile(r"\{\\rtf"),
    "LaTeX": re.compile(r"(%.*\s+)?\\documentclass"),
    "subtitles": re.compile(r"WEBVTT|\d+\s+[\d:,.]+ --> "),
    "bracketed trees": re.compile(r"(\(\s*)?\([A-Z][\w=-]*\s+\([A-Z][\w$=-]*\s"),
    "CoNLL-2003": re.compile(r"-DOCSTART-[ \t]+\S+[ \t]+\S"),
}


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


def _are_tags(texts: list[str], known: Collection[str]) -> bool:
    """Whether most of these look like tags, and not like one word, such as "I", again and again."""
    tags = [text for text in texts if _is_tag(text, known)]
    return len(tags) >= 0.6 * len(texts) and len(set(tags)) > 1


def _count_tagged(lines: list[str], separator: str, known: Collection[str]) -> int:
    """How many lines this separator cuts into a word and a tag, or 0 if they are no two columns."""
    rows = [fields_of(line, separator) for line in lines]
    pairs = [row for row in rows if len(row) == 2]
    if separator == "\t":
        return len(pairs)
    tags = [tag for _, tag in pairs]
    # Tags of an unknown set give themselves away by being few.
    few = len(tags) >= 20 and len(set(tags)) <= 0.35 * len(tags)
    tagged = (_is_tag(tag, known) or word in UNIVERSAL_TAGS for word, tag in pairs)
    if not (few or _most(tagged, 0.6, len(rows) // 10 + 1)):
        return 0
    narrow = _most((len(row) <= 2 and " " not in "".join(row[-1:]) for row in rows), 0.9)
    has_words = _most((word.count(" ") < 3 for word, _ in pairs), 0.9)
    return len(pairs) if narrow and has_words else 0


def find_separator(head: list[str], known: Collection[str]) -> str | None:
    """What stands between word and tag, if the lines are two columns with some tags."""
    lines = _content(head)
    has_tabs = any("\t" in line for line in lines)
    # A tie goes to the first, so that "The, DET" is cut at its comma.
    separators = "\t;," if has_tabs else ";, "
    counts = {separator: _count_tagged(lines, separator, known) for separator in separators}
    best = max(counts, key=counts.__getitem__)
    if best == "\t":
        return best if _most((len(line.split()) <= 4 for line in lines), 0.8) else None
    return best if counts[best] else None


def _is_conllu(head: list[str], lines: list[str], name: str) -> bool:
    if _CONLLU_NAME.search(name) or any(map(GLOBAL_COLUMNS.match, head)):
        return True
    if lines:
        return _most(map(_is_word_line, lines), 0.5)
    # With nothing but comments, they are the text unless they are CoNLL-U's, or more may follow.
    comments = [line for line in head if line.strip()]
    if not comments:  # blank lines would be written back as they are, and are no valid CoNLL-U
        return not head or len(head) == HEAD_LINES
    return len(head) == HEAD_LINES or any(map(METADATA.match, comments))


def _is_slash(lines: list[str], known: Collection[str]) -> bool:
    tags = []
    for token in " ".join(lines).split():
        word, _, tag = token.rpartition("/")
        is_address = "//" in f"{word}/"
        tags.append(tag if word and not is_address else "")
    return _most(tags, 0.6) or _most(
        (len(tag) > 1 and _is_tag(tag, known) for tag in tags), 0.15, 2
    )


def _is_word_list(head: list[str], lines: list[str]) -> bool:
    """A word on each line with no tags, as against short sentences or a blank line after each."""
    single = (len(line.split()) == 1 and not UNSPACED.search(line[4:]) for line in lines)
    return (
        _most(single, 0.98, 3)
        and len(head) < 2 * len(lines) - 1
        and not _most((END.search(line[1:]) for line in lines), 0.5)
    )


def _fills_a_width(head: list[str]) -> bool:
    """Whether lines break, mostly at no sign, just where the next stretch would not have fitted."""
    lines = [line.rstrip() for line in head]
    width = max(map(len, lines), default=0)
    pairs = [
        (line, following.split()[0]) for line, following in pairwise(lines) if line and following
    ]
    is_full = (len(line) + 1 + len(stretch) > 0.9 * width for line, stretch in pairs)
    is_open = (not is_punctuation(line[-1]) for line, _ in pairs)
    return 20 <= width <= 132 and _most(is_full, 0.8, 8) and _most(is_open, 0.5)


def _is_prose(head: list[str], lines: list[str], tokeniser: Tokeniser) -> bool:
    if not isinstance(tokeniser, Rules) and _fills_a_width(head):  # the rules go by capitals
        return True
    several = tokeniser.holds_several([" ".join(line.split()) for line in lines])
    # A line that was wrapped is long, has no final stop, and goes on in lower case.
    wrapped = (
        len(line) > 40 and not END.search(line.rstrip()) and following.lstrip()[:1].islower()
        for line, following in pairwise(head)
        if line.strip() and following.strip()
    )
    has_capitals = any(character.isupper() for line in lines[:50] for character in line)
    return _most(several, 0.3) or (has_capitals and _most(wrapped, 0.4))


def likeliest_format(
    head: list[str], name: str, tokeniser: Tokeniser, known: Collection[str]
) -> Format:
    """`known` holds the tags that are expected, if any are."""
    lines = _content(head)
    if _is_conllu(head, lines, name):
        return "conllu"
    separator = find_separator(head, known)
    if separator == "\t":
        return "two_columns"
    if _is_slash(lines, known):
        return "slash"
    if separator or _is_word_list(head, lines):
        return "two_columns"
    return "prose" if _is_prose(head, lines, tokeniser) else "lines"


def _is_table(lines: list[str], known: Collection[str]) -> bool:
    """Whether nearly every line has the same columns, as no text does."""
    if _most(("\t" in line for line in lines), 0.8, 2):
        return True
    for separator in ",;| ":
        # In text a comma has a space after it, or stands in a number.
        bare = (_THOUSANDS.sub("", line).replace(f"{separator} ", " ") for line in lines)
        rows = [fields_of(line, separator) for line in bare]
        for width, count in Counter(map(len, rows)).most_common(1):
            if width < 2 or count < max(0.9 * len(rows), 3):
                continue
            if separator != " ":
                # Text in a script without spaces has none after its commas either.
                return width > 2 or not UNSPACED.search(lines[0])
            columns = zip(*(row for row in rows if len(row) == width), strict=True)
            tagged = [_are_tags(list(column), known) for column in columns]
            return any(tagged) and not all(tagged)
    return False


def _joins_tags(tokens: list[str], mark: str, known: Collection[str]) -> bool:
    """Whether most tokens are a word, this mark, and a tag."""
    parts = (token.rpartition(mark) for token in tokens)
    return _are_tags([tag if word else "" for word, _, tag in parts], known)


def unsupported_format(head: list[str], likeliest: Format, known: Collection[str]) -> str | None:
    """The name of a format that the file is plainly in, and that no reader takes."""
    lines = _content(head)
    beginning = "\n".join(lines)
    for name, pattern in _BEGINNINGS.items():
        if pattern.match(beginning):
            return name
    if likeliest == "conllu":
        rows = [line.split("\t") for line in lines]
        # Where CoNLL-U has DEPS and MISC, CoNLL-X has a second head and its relation.
        has_heads = _most((len(row) == 10 and row[8].isdecimal() for row in rows), 0.9)
        return "CoNLL-X" if has_heads and not any(map(GLOBAL_COLUMNS.match, head)) else None
    tokens = beginning.split()
    if likeliest == "two_columns":
        separator = find_separator(head, known) or " "
        pairs = [row for line in lines if len(row := fields_of(line, separator)) == 2]
        tags_first = _most((a in UNIVERSAL_TAGS and b not in UNIVERSAL_TAGS for a, b in pairs), 0.7)
        if tags_first:
            return "a list with each tag before its word"
        firsts = [first for first, _ in pairs]
        counts_up = (a.isdecimal() and b in ("1", str(int(a[:9]) + 1)) for a, b in pairwise(firsts))
        if _most(counts_up, 0.9, 2) and not _are_tags([second for _, second in pairs], known):
            return "a numbered list"
        if pairs:
            return None
    if likeliest == "slash":
        several = _most((token.count("/") > 1 for token in tokens), 0.9, 3)
        return "text with several fields to a word" if several else None
    for mark in "_|\\":
        if _joins_tags(tokens, mark, known):
            return f"word{mark}TAG"
    return "a table" if _is_table(lines, known) else None
