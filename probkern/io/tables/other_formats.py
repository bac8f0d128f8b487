"""Refuse text that is no delimited table, though it could be split as one."""

import re

from ...columns.numbers import is_number

_SAMPLE_CHARACTERS = 2**14
_MOST_TITLES = 3
_FEWEST_LINES = 3
_OPENINGS = {
    "JSON": r"""[\s\[]*\{\s*(["'].*?["']\s*:|\})|\[\s*[\["]|\[ *[\r\n]|\[[-\d. ]+,[-\d., ]+\]""",
    "HTML or XML": r"<(\?xml|!doctype|!--|html\b|table\b)|<\w[^<>]*>[ \r\n]*<|MIME-Version:",
    "YAML": r"(---\s+)?- \w[\w ]*: |---\s+\w[\w ]*:\s",
    "RTF or LaTeX": r"\{\\rtf|\\(documentclass|begin)\b",
    "ARFF": r"(%.*\n\s*)*@relation\s",
    "SQL": r"(--.*\n\s*)*(create table |drop table |insert into |begin transaction;|pragma \w+=|/\*!)",
    "PDF": r"%PDF-",
    "Markdown or a drawn table": r"(.*\n){0,2}?(?=.*[|+])[-+|: ]*?---[-+|: ]*\r?\n|(.*\n)?[┌╔┏╭]",
}
_OTHER_SEPARATORS = " :~^¦"


def refuse_other_formats(text: str, name: str, delimiter: str) -> None:
    """`delimiter` is the one of the usual separators that suits the text best."""
    if found := _other_format(text, delimiter):
        raise ValueError(
            f"{name} looks like {found}. Save the table as CSV or, if it has a separator, name "
            "that with `delimiter`."
        )


def _other_format(text: str, delimiter: str) -> str | None:
    sample = text[:_SAMPLE_CHARACTERS]
    for name, opening in _OPENINGS.items():
        if re.match(opening, sample.lstrip(), re.IGNORECASE):
            return name
    lines = [line.rstrip() for line in sample.splitlines() if line.strip()]
    if len(text) > len(sample):
        lines = lines[:-1]
    for titles in range(min(_MOST_TITLES, len(lines) - _FEWEST_LINES) + 1):
        header, *rows = lines[titles:]
        if delimiter in header:
            break
        data = [row for row in rows if not row.startswith("#")] or rows
        if _are_aligned(header, rows, delimiter):
            return "columns of fixed width"
        for separator in _OTHER_SEPARATORS:
            if _are_split_by(separator, header, rows) and not all(delimiter in r for r in data):
                return f"columns with {separator!r} between them"
    return None


def _are_aligned(header: str, rows: list[str], delimiter: str) -> bool:
    """Whether a gap between the header's words runs down all the rows, and no separator is in it."""
    gaps = (at for gap in re.finditer(r"(?<=\S) +", header) for at in range(*gap.span()))
    for at in gaps:
        if any(row[at : at + 1].strip() for row in rows):
            continue
        sides = [(row[:at].strip(), row[at:].strip()) for row in rows]
        edges = [left[-1] + right[0] for left, right in sides if left and right]
        padded = any("  " in line[at - 1 : at + 2] for line in (header, *rows))
        if padded and 3 * len(edges) > len(rows) and delimiter not in "".join(edges):
            return True
    return False


def _are_split_by(separator: str, header: str, rows: list[str]) -> bool:
    """Two words on each line may well be one column, such as names, unless both are numbers."""
    names = header.split(separator)
    cells = [row.split(separator) for row in rows]
    # A row may leave off an empty last cell, and R writes a row's name before its cells.
    if len(names) < 2 or any(abs(len(row) - len(names)) > 1 for row in cells):
        return False
    if len(names) == 2:
        return separator == " " and all(len(row) == 2 and all(map(is_number, row)) for row in cells)
    has_numbers = any(map(is_number, cells[0]))
    return min(map(len, cells)) > 1 and (has_numbers or {*map(len, cells)} == {len(names)})
