"""Take new columns into a sheet's tables, filters and names, or sorting would leave them behind."""

import html
import re
from dataclasses import dataclass

from ..sheet import Sheet
from .addresses import Area, letters_of, read_area
from .parts import Package
from .plain_xml import PREFIX, attribute, quoted, tags, with_attribute

_RANGE_TAG = re.compile(rf"<{PREFIX}(?:table|autoFilter|sortState) [^<>]*>")
_NAME = re.compile(rf"(<{PREFIX}definedName [^<>]*>)([^<]*)!([$\w:]+)(?=<)")


@dataclass(frozen=True)
class NarrowRange:
    """The note for a table or filter that cannot take in new columns."""

    name: str
    area: Area

    def __str__(self) -> str:
        return (
            f"{self.name}: the table or filter {self.area} cannot take in the columns that are added "
            "after the sheet's last one. Widen it before you sort, or rows are parted from them."
        )


def narrow_ranges(sheet: Sheet) -> list[NarrowRange]:
    package = Package(sheet._source.data)
    part = package.worksheets()[str(sheet._source.worksheet)]
    after_cells = package.content(part).rpartition(b"sheetData>")[2].decode()
    found = [tag[0] for tag in tags(after_cells, "autoFilter")]
    found += [tag[0] for table in package.tables(part) for tag in tags(package.xml(table), "table")]
    areas = {read_area(attribute(tag, "ref")) for tag in found if not _can_widen(tag, sheet)}
    return [NarrowRange(sheet.name, a) for a in sorted(filter(None, areas)) if _on_rows(a, sheet)]


def _on_rows(area: Area, sheet: Sheet) -> bool:
    return area.meets_rows(sheet.lines[0], sheet.lines[-1])


def _can_widen(tag: str, sheet: Sheet) -> bool:
    """Whether the range reaches the last column. A table also needs headers for the new ones."""
    area = read_area(attribute(tag, "ref"))
    if not area or not _on_rows(area, sheet) or area.right < sheet._source.width - 1:
        return False
    if not re.match(rf"<?{PREFIX}table ", tag):
        return True
    has_header = attribute(tag, "headerRowCount") != "0"
    return (
        area.right == sheet._source.width - 1
        and (area.top == sheet.header_line or not has_header)
        and attribute(tag, "tableType") in ("", "worksheet")  # others get columns from a source
    )


@dataclass(frozen=True)
class Widening:
    """Moves the right edge of the ranges that hold a sheet's target column."""

    sheet: Sheet
    target: int
    added: list[str]  # as they are written in XML

    def filters(self, xml: str) -> str:
        def widened(tag: re.Match[str]) -> str:
            if not _can_widen(tag[0], self.sheet):
                return tag[0]
            reference = attribute(tag[0], "ref")
            return tag[0].replace(f' ref="{reference}"', f' ref="{self._reference(reference)}"')

        return _RANGE_TAG.sub(widened, xml)

    def table(self, xml: str) -> str:
        root = next((f"<{tag[0]}" for tag in tags(xml, "table")), "")
        if self.filters(root) == root:
            return xml
        ids = [attribute(tag[0], "id") for tag in tags(xml, "tableColumn")]
        first_id = 1 + max((int(i[:10]) for i in ids if i.isdecimal()), default=0)
        count = str(len(ids) + len(self.added))

        def extended(columns: re.Match[str]) -> str:
            start, prefix, old, end = columns.groups()
            new = "".join(
                f'<{prefix}tableColumn id="{i}" name={quoted(name)}/>'
                for i, name in enumerate(self.added, first_id)
            )
            return with_attribute(start, "count", count) + old + new + end

        columns = rf"(?s)(<({PREFIX})tableColumns\b[^<>]*>)(.*)(</\2tableColumns>)"
        return re.sub(columns, extended, self.filters(xml))

    def names(self, workbook_xml: str) -> str:
        """A filter has a hidden name. Other names grow if they are the whole table, header and all."""
        sheet = self.sheet
        title = str(sheet._source.worksheet)
        spellings = (title, "'" + title.replace("'", "''") + "'")

        def widened(definition: re.Match[str]) -> str:
            tag, worksheet, reference = definition.groups()
            name, area = attribute(tag, "name"), read_area(reference)
            if html.unescape(worksheet).strip() not in spellings or not area:
                return definition[0]
            is_filter = name.endswith(("_FilterDatabase", ".FilterData")) and _on_rows(area, sheet)
            is_table = (
                area.left <= sheet._source.positions[0] < area.right
                and area.top <= sheet.header_line < area.bottom
                and not name.startswith("_xlnm.Print")
            )
            if (is_filter or is_table) and area.right >= sheet._source.width - 1:
                return f"{tag}{worksheet}!{self._reference(reference)}"
            return definition[0]

        return _NAME.sub(widened, workbook_xml)

    def _reference(self, reference: str) -> str:
        area = read_area(reference)
        last = self.sheet._source.width + len(self.added) - 1
        if not area or area.left > self.target or area.right >= last:
            return reference
        return re.sub(r"(:\$?)[A-Za-z]+", rf"\g<1>{letters_of(last)}", reference)
