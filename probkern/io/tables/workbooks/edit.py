"""Edit one worksheet of an xlsx file in place.

Libraries that load and save a workbook drop what they do not model, such as charts and the stored
values of formulas. So only the changed cells' XML is rewritten, and all else is copied.
"""

import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple
from xml.sax.saxutils import escape

from ...._run.progress import progress
from ..edits import Edits, Value
from ..sheet import Sheet
from .addresses import MAX_COLUMNS, Area, column_of, letters_of, read_area
from .parts import PART_DAMAGE, Package
from .plain_xml import PREFIX, attribute, tags, with_attribute
from .ranges import Widening
from .special_cells import FORMULA, formula_areas, stored_value

_ROW = re.compile(rf'<({PREFIX})row r="(\d{{1,9}})"([^<>]*?)(?:/>|>(.*?)</\1row>)', re.DOTALL)
_CELL = rf'<(?P<prefix>{PREFIX})c r="(?P<letters>%s)(?P<line>\d{{1,9}})"(?P<attributes>[^<>]*?)'
_CELL += r"(?:/>|>(?P<content>.*?)</(?P=prefix)c>)"
_ANY_CELL = re.compile(_CELL % "[A-Z]{1,3}", re.DOTALL)
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,6})\.\d{0,7}[1-9]", re.ASCII)
# What XML cannot hold, and text that would be read as the escape for it.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_TEXT_TYPES = ("s", "str", "inlineStr")


class _Stored(NamedTuple):
    """A value that is not text, as a worksheet holds it. A date is a number with a format."""

    type: str  # empty for a number
    value: str
    style: str | None = None  # one that has the right format, if that matters


def has_macros(data: bytes) -> bool:
    package, types = Package(data), "[content_types].xml"
    return types in package.members and b"sheet.macroEnabled" in package.content(types)


def as_number(text: str) -> int | float | None:
    """The number, if a spreadsheet would show it just as it is spelt here."""
    if not _PLAIN_NUMBER.fullmatch(text):
        return None
    return float(text) if "." in text else int(text)


@contextmanager
def reporting_damage(sheet: Sheet) -> Iterator[None]:
    """The reader passes over faults in the parts that hold no values."""
    try:
        yield
    except PART_DAMAGE as error:
        raise _damaged(sheet, str(error)) from None


def edit_workbook(sheet: Sheet, edits: Edits, file: IO[bytes]) -> None:
    places, added = sheet._places(edits.columns)
    if sheet._source.width + len(added) > MAX_COLUMNS:
        raise ValueError(f"{sheet.name} has no room for {len(added)} more columns.")
    widening = Widening(sheet, places[0], [_escaped(name) for name in added])
    package = Package(sheet._source.data)
    with reporting_damage(sheet):
        part = package.worksheets()[str(sheet._source.worksheet)]
        editor = _Editor(package.content(part).decode(), sheet, edits, package.number_formats())
        changed = {table: widening.table(package.xml(table)) for table in package.tables(part)}
        changed[part] = "".join(editor.pieces(widening))
        changed[package.workbook] = _recalculating(widening.names(package.xml(package.workbook)))
    package.write(file, changed, zipfile.ZIP_DEFLATED)


def _damaged(sheet: Sheet, cause: str) -> ValueError:
    return ValueError(
        f"{sheet.name} is too damaged to write back ({cause}). Save it again from a spreadsheet, "
        "or name a .csv output."
    )


def _recalculating(workbook_xml: str) -> str:
    """Formulas may count the filled cells, so a spreadsheet is told to work them out again."""
    for tag in tags(workbook_xml, "calcPr"):
        return workbook_xml.replace(tag[0], with_attribute(tag[0], "fullCalcOnLoad", "1"))
    return workbook_xml


def _escaped(text: str) -> str:
    return _UNSAFE.sub(lambda unsafe: f"_x{ord(unsafe[0]):04X}_", text)


def _cell_xml(prefix: str, address: str, style: str, value: Value | _Stored) -> str:
    start = f'<{prefix}c r="{address}" s="{style}"' if style else f'<{prefix}c r="{address}"'
    if value == "":
        return f"{start}/>"
    if isinstance(value, str):  # an inline string is never evaluated, whatever it starts with
        text = escape(_escaped(value))
        inner = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
        return f'{start} t="inlineStr">{inner}</{prefix}c>'
    if isinstance(value, _Stored):
        start = f'{start} t="{value.type}"' if value.type else start
        value = value.value
    return f"{start}><{prefix}v>{value}</{prefix}v></{prefix}c>"


class _Editor:
    """Makes the edits in a worksheet's XML. The first of the edited columns is the target."""

    def __init__(self, xml: str, sheet: Sheet, edits: Edits, formats: dict[str, str]) -> None:
        self._xml = xml
        self._sheet = sheet
        self._edits = edits
        self._formats = formats
        self._places, self._added = sheet._places(edits.columns)
        self._rows = {line: row for row, line in enumerate(sheet.lines.tolist())}
        self._given = self._given_labels()
        self._only_text = bool(self._given) and not any(self._given.values())
        self._formula_areas: dict[int, list[Area]] = defaultdict(list)
        for area in formula_areas(xml):
            is_one_cell = (area.left, area.top) == (area.right, area.bottom)  # it has the formula
            for place in self._places:
                if area.left <= place <= area.right and not is_one_cell:
                    self._formula_areas[place].append(area)

    def pieces(self, widening: Widening) -> Iterator[str]:
        xml, sheet = self._xml, self._sheet
        missing = {sheet.header_line, *self._rows}
        done = 0
        for row in progress(_ROW.finditer(xml), "Writing", len(sheet)):
            if int(row[2]) in missing:
                missing.remove(int(row[2]))
                between = xml[done : row.start()]
                yield between if done else self._with_dimension(between)
                yield self._row_xml(row)
                done = row.end()
        if missing:
            raise _damaged(sheet, f"row {min(missing)} does not hold its own cells")
        self._check_unmerged(xml[done:])
        yield widening.filters(xml[done:])

    def _given_labels(self) -> dict[str, _Stored | None]:
        """How the target's cells most often hold each label; None if it is as text."""
        sheet, place = self._sheet, self._places[0]
        if place not in sheet._source.positions:
            return {}
        labels = sheet._raw.cells[:, sheet._source.positions.index(place)].tolist()
        forms: Counter[tuple[str, _Stored | None]] = Counter()
        for cell in re.finditer(_CELL % letters_of(place), self._xml, re.DOTALL):
            row = self._rows.get(int(cell["line"]))
            if row is None or not labels[row].strip():
                continue
            kind, style = attribute(cell["attributes"], "t"), attribute(cell["attributes"], "s")
            value = None if kind in _TEXT_TYPES else stored_value(cell["content"] or "")
            stored = _Stored("" if kind == "n" else kind, value, style) if value else None
            forms[labels[row], stored] += 1
        return dict(form for form, _ in reversed(forms.most_common()))

    def _typed(self, label: str) -> Value | _Stored:
        """A filled cell takes the type that its label has in the given ones."""
        if label in self._given or self._only_text:
            return self._given.get(label) or label
        if label in ("TRUE", "FALSE"):
            return _Stored("b", "1" if label == "TRUE" else "0")
        number = as_number(label)
        return label if number is None else number

    def _row_xml(self, row: re.Match[str]) -> str:
        prefix, number, attributes, content = row.groups("")
        line, sheet = int(number), self._sheet
        cells = {column_of(cell["letters"]): cell for cell in _ANY_CELL.finditer(content)}
        if not cells:
            raise _damaged(sheet, f"row {line} does not hold its own cells")
        last = cells[max(cells)]
        new: dict[int, Value | _Stored]
        if line == sheet.header_line:
            new = dict(enumerate(self._added, sheet._source.width))
            new_style = attribute(last["attributes"], "s")
        else:
            values = zip(self._places, self._edits.cells(self._rows[line]), strict=True)
            new = {place: value for place, value in values if value is not None}
            new_style = ""
            label = new.get(self._places[0])
            if isinstance(label, str):
                new[self._places[0]] = self._typed(label)
        written = {column: cell[0] for column, cell in cells.items()}
        for column, value in new.items():
            old = cells.get(column)
            if old or column in self._formula_areas:
                self._check_no_formula(line, column, old)
            style = attribute(old["attributes"], "s") if old else new_style
            if isinstance(value, _Stored):
                style = self._style_for(value, style)
            written[column] = _cell_xml(prefix, f"{letters_of(column)}{line}", style, value)
        attributes = attributes.replace(f' spans="{attribute(attributes, "spans")}"', "")
        content = "".join([written[column] for column in sorted(written)]) + content[last.end() :]
        return f'<{prefix}row r="{number}"{attributes}>{content}</{prefix}row>'

    def _style_for(self, value: _Stored, own: str) -> str:
        """The cell's own style, unless that would show the value in another way."""
        if value.style is None:
            return own
        same = self._formats.get(own or "0") == self._formats.get(value.style or "0")
        return own if same else value.style

    def _check_no_formula(self, line: int, column: int, old: re.Match[str] | None) -> None:
        in_area = any(area.meets_rows(line, line) for area in self._formula_areas.get(column, ()))
        if in_area or (old and FORMULA.search(old["content"] or "")):
            raise ValueError(
                f"{self._sheet.name}, cell {letters_of(column)}{line}: it would be written, but it "
                "holds a formula. Replace the column's formulas with their values."
            )

    def _check_unmerged(self, xml: str) -> None:
        sheet = self._sheet
        for tag in tags(xml, "mergeCell"):
            area = read_area(attribute(tag[0], "ref"))
            if not area or not any(area.left <= place <= area.right for place in self._places):
                continue
            start, stop = sheet.lines.searchsorted([area.top, area.bottom + 1])
            on_header = area.meets_rows(sheet.header_line, sheet.header_line)
            if start < stop or (on_header and area.right >= sheet._source.width):
                raise ValueError(
                    f"{sheet.name}: the cells {area} are merged, so they cannot each hold a label "
                    "or its status. Unmerge them."
                )

    def _with_dimension(self, xml: str) -> str:
        """Some readers stop at the stated dimension, so it must hold all that is written."""
        for tag in tags(xml, "dimension"):
            stated = read_area(attribute(tag[0], "ref")) or Area(0, 1, 0, 1)
            area = stated._replace(
                right=max(stated.right, self._sheet._source.width + len(self._added) - 1),
                bottom=max(stated.bottom, self._sheet.lines[-1]),
            )
            return xml.replace(tag[0], with_attribute(tag[0], "ref", str(area)), 1)
        return xml
