"""Which members of an xlsx file hold what."""

import io
import posixpath
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from .plain_xml import plain_xml

PART_DAMAGE: tuple[type[Exception], ...] = (
    ElementTree.ParseError,
    expat.ExpatError,
    LookupError,
    UnicodeError,
)


class Package:
    """The members of a zipped workbook. Their names are matched without regard to case."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self.members = {_key(member.filename): member for member in self._archive.infolist()}
        self.workbook = "xl/workbook.xml"
        with suppress(*PART_DAMAGE):
            self.workbook = next(iter(self._links("", "/officeDocument").values()), self.workbook)

    @property
    def is_xlsx(self) -> bool:
        """Other zipped workbooks are binary, or have other XML."""
        return self.workbook in self.members and self.workbook.endswith(".xml")

    def shared_parts(self) -> set[str]:
        """The parts that are needed to read any sheet."""
        strings = self._linked("/sharedStrings", "sharedstrings.xml")
        styles = self._linked("/styles", "styles.xml")
        return {self.workbook, _links_part(self.workbook), strings, styles}

    def content(self, part: str) -> bytes:
        """No more is unpacked than the member states, and its checksum is tested."""
        member = self.members[part]
        with self._archive.open(member) as stream:
            return stream.read(member.file_size + 1)

    def xml(self, part: str) -> str:
        return plain_xml(self.content(part))

    def worksheets(self) -> dict[str, str]:
        """The part of each sheet, by its title."""
        links = self._links(self.workbook, "")
        sheets = ElementTree.fromstring(self.content(self.workbook)).findall("{*}sheets/*")
        parts = {
            sheet.attrib["name"]: links[key]
            for sheet in sheets
            for name, key in sheet.items()
            if name.endswith("}id") and key in links
        }
        if len({sheet.get("name") for sheet in sheets}) < len(sheets):
            raise LookupError("two sheets have one name")
        return parts

    def tables(self, worksheet: str) -> list[str]:
        """The parts that define the tables on a sheet."""
        return list(self._links(worksheet, "/table").values())

    def number_formats(self) -> dict[str, str]:
        """For each style's number, its format: a code, or else the number of a built-in one."""
        part = self._linked("/styles", "styles.xml")
        if part not in self.members:
            return {}
        styles = ElementTree.fromstring(self.content(part))
        codes = {
            f.get("numFmtId"): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/*")
        }
        formats = [style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf")]
        return {str(i): codes.get(key, f"built-in {key}") for i, key in enumerate(formats)}

    def write(self, file: IO[bytes], changed: Mapping[str, str], compression: int) -> None:
        """A copy, with other XML in some parts."""
        with zipfile.ZipFile(file, "w") as copy:
            for part, member in self.members.items():
                content = changed[part].encode() if part in changed else self.content(part)
                info = zipfile.ZipInfo(member.filename, member.date_time)
                copy.writestr(info, content, compression)

    def _linked(self, kind: str, usual_name: str) -> str:
        usual = posixpath.join(posixpath.dirname(self.workbook), usual_name)
        return next(iter(self._links(self.workbook, kind).values()), usual)

    def _links(self, part: str, kind: str) -> dict[str, str]:
        folder, path = posixpath.dirname(part), _links_part(part)
        if path not in self.members:
            return {}
        return {
            link.attrib["Id"]: _key(posixpath.join(f"/{folder}", link.attrib["Target"]))
            for link in ElementTree.fromstring(self.content(path))
            if link.get("Type", "").endswith(kind)
        }


def _links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _key(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/")).lstrip("/").lower()
