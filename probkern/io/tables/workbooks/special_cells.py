"""What the parser does not tell about a sheet's cells: errors, formulas and per cent formats."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import unescape

from .addresses import Area, column_of, read_area
from .plain_xml import PREFIX, attribute

Place = tuple[int, int]  # a row, from 1, and a column, from 0

FORMULA = re.compile(rf"<{PREFIX}f((?: [^<>]*?)?)(?:/>|>([^<]*))")
_VALUE = re.compile(rf"<{PREFIX}v(?: [^<>]*?)?(?:/>|>([^<]*))")
_FORMULA_TAG = r"f(?<=[<:]f)[ />]"
_ADDRESS = r'c r="(?<=[<:]c r=")([A-Z]{1,3})(\d{1,7})"'
_CONTENT = rf"(?<!/)>(.*?)</{PREFIX}c>"
_ERROR_CELL = re.compile(rf'{_ADDRESS}([^<>]* t="e"[^<>]*+){_CONTENT}', re.DOTALL)
_FORMULA_CELL = rf"{_ADDRESS}([^<>]*+)(?=>\s*<{PREFIX}f[ />]%s){_CONTENT}"
_ANY_FORMULA_CELL = re.compile(_FORMULA_CELL % "", re.DOTALL)
_WITHOUT_VALUE = re.compile(
    _FORMULA_CELL % rf"(?![^<]*+(?:</{PREFIX}f>\s*)?<{PREFIX}v>[^<])", re.DOTALL
)
_AREA_FORMULA = re.compile(r'f (?<=[<:]f )(?:[^<>]* )?t="(?:array|dataTable)"[^<>]*>')
# XlsxWriter and openpyxl calculate nothing. The first stores 0 for each formula.
_NEVER_CALCULATED = ('calcId="124519"', 'fullCalcOnLoad="1"')
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


def stored_value(content: str) -> str | None:
    """What a cell's XML holds as its value, if it has a place for one."""
    found = _VALUE.search(content)
    return (found[1] or "") if found else None


def formula_areas(xml: str) -> list[Area]:
    """The areas that array formulas fill. Only the first cell of each holds the formula."""
    areas = (read_area(attribute(tag, "ref")) for tag in _AREA_FORMULA.findall(xml))
    return [area for area in areas if area]


def cells_without_value(xml: str, workbook_xml: str, height: int, width: int) -> dict[Place, str]:
    """The text of each error, and of each formula whose value was never stored.

    An array formula's area is followed only as far as the `height` and `width` of the values.
    """
    found = {}
    if ' t="e"' in xml:
        for letters, row, _, content in _ERROR_CELL.findall(xml):
            found[int(row), column_of(letters)] = stored_value(content) or "#N/A"
    if not re.search(_FORMULA_TAG, xml):
        return found
    uncalculated = all(mark in workbook_xml for mark in _NEVER_CALCULATED) and not any(
        stored_value(cell[4]) not in (None, "", "0") for cell in _ANY_FORMULA_CELL.finditer(xml)
    )
    shared: dict[str, str] = {}
    for cell in (_ANY_FORMULA_CELL if uncalculated else _WITHOUT_VALUE).finditer(xml):
        letters, row, attributes, content = cell.groups()
        value, kind = stored_value(content), attribute(attributes, "t")
        is_text = kind == "inlineStr" or (kind == "str" and value is not None)
        formula = FORMULA.search(content)
        if is_text or (value and not uncalculated) or not formula:
            continue
        text = unescape(formula[2] or "", {"&quot;": '"', "&apos;": "'"})
        if attribute(formula[1], "t") == "shared":
            text = shared.setdefault(attribute(formula[1], "si"), text)
        text = "=" + (text.removeprefix("=") or "(a shared formula)")
        found[int(row), column_of(letters)] = text
        for area in formula_areas(formula[0]):
            rows = range(max(area.top, 1), min(area.bottom, height) + 1)
            columns = range(area.left, min(area.right + 1, width))
            found.update({(r, c): text for r in rows for c in columns})
    return found


def percent_cells(xml: str, number_formats: dict[str, str]) -> Iterator[Place]:
    """The cells whose format shows a number as a hundred times itself, with a per cent sign."""
    styles = {style for style, code in number_formats.items() if _is_percent(code)}
    if styles:
        for letters, row, attributes in re.findall(rf"{_ADDRESS}([^<>]*+)", xml):
            if (attribute(attributes, "s") or "0") in styles:
                yield int(row), column_of(letters)


def _is_percent(code: str) -> bool:
    for_positive_numbers = _LITERALS.sub("", code).partition(";")[0]
    return code in ("built-in 9", "built-in 10") or "%" in for_positive_numbers
