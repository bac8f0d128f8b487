"""Which members of an xlsx file hold what."""

import posixpath
import zipfile
from xml.etree import ElementTree

PART_DAMAGE = (ElementTree.ParseError, LookupError, StopIteration, UnicodeError)


def _resolved(folder: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(f"/{folder}", target)).lstrip("/")


def worksheet_parts(book: zipfile.ZipFile) -> list[tuple[str | None, str]]:
    """Each sheet's title and member."""
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    return [
        (sheet.get("name"), _resolved("xl", targets[key]))
        for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for name, key in sheet.items()
        if name.endswith("}id") and key in targets
    ]


def table_parts(book: zipfile.ZipFile, part: str) -> set[str]:
    """The members that define the tables on a sheet."""
    folder, name = posixpath.split(part)
    if (path := f"{folder}/_rels/{name}.rels") not in book.namelist():
        return set()
    links = ElementTree.fromstring(book.read(path))
    targets = (link.attrib["Target"] for link in links if link.attrib["Type"].endswith("/table"))
    return {_resolved(folder, target) for target in targets}
