"""One spelling for a workbook's XML, so that patterns can find and change what is in it.

In plain XML, a tag is ``<name a="1" b="2">``, with at most a prefix before the name. Each row and
cell has its address as its first attribute. There are no comments or CDATA sections, and the encoding
is UTF-8. Spreadsheets write just that, so most files are only checked.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.parsers import expat
from xml.sax.saxutils import escape

from .addresses import column_of, letters_of

PREFIX = r"(?:[\w.-]++:)?"

_DECLARATION = r"<\?xml version=.1\.0.(?: encoding=.(?i:utf-8).)?(?: standalone=.\w+.)? ?\?>"
_ATTRIBUTES = r'(?: [\w.:-]++="[^"<>]*+")*+ ?/?'
_START = rf'{PREFIX}(?:c r="[A-Z]++\d++"|row r="\d++"|(?!(?:c|row)[ />])[\w.-]++){_ATTRIBUTES}'
# Redundant, but it takes a whole cell in one step.
_USUAL_CELL = r'c r="[A-Z]++\d++"(?: s="\d++"|)(?: t="\w++"|)><v>[^<]*+</v></c'
_PLAIN = re.compile(
    rf"\ufeff?(?:{_DECLARATION})?(?:[^<]*+<(?:{_USUAL_CELL}|/[\w.:-]++|{_START})>)*+\s*", re.ASCII
)
_CODED_ATTRIBUTE = re.compile(r'="[^"<]*&#')
_IN_TEXT = {"\r": "&#13;"}
_IN_ATTRIBUTES = {'"': "&quot;", "\r": "&#13;", "\n": "&#10;", "\t": "&#9;"}


def plain_xml(content: bytes) -> str:
    """The same document in the plain spelling."""
    with suppress(UnicodeDecodeError):
        xml = content.decode()
        if _PLAIN.fullmatch(xml) and not ("&#" in xml and _CODED_ATTRIBUTE.search(xml)):
            return xml
    return _Respeller().respell(content)


def tags(xml: str, name: str) -> Iterator[re.Match[str]]:
    """The opening tags with this name, from the name on. Without the prefix, the search is quick."""
    return re.finditer(rf"{name}(?<=[<:]{name})(?: [^<>]*)?/?>", xml)


def attribute(tag: str, name: str) -> str:
    """Its value as it is written; empty if the tag lacks it."""
    return tag.partition(f' {name}="')[2].partition('"')[0]


def with_attribute(tag: str, name: str, value: str) -> str:
    others = re.sub(rf' {name}="[^"]*"', "", tag)
    return re.sub(r"(?=[ />])", f' {name}="{value}"', others, count=1)


def quoted(value: str) -> str:
    return f'"{escape(value, _IN_ATTRIBUTES)}"'


class _Respeller:
    def __init__(self) -> None:
        self._output = io.StringIO()
        self._in_cells = False
        self._row = 0
        self._column = -1

    def respell(self, content: bytes) -> str:
        write = self._output.write
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: write(escape(text, _IN_TEXT))
        write('<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n')
        parser.Parse(content, True)
        return re.sub(r"(<([^\s<>/]++)[^<>]*+)></\2>", r"\1/>", self._output.getvalue())

    def _refuse_doctype(self, *_: object) -> None:
        raise expat.ExpatError("a part declares a document type, which the format forbids")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        local_name = name.rpartition(":")[2]
        if local_name == "sheetData":
            self._in_cells = True
        elif self._in_cells and local_name in ("row", "c"):
            given = attributes.pop("r", "").strip().upper()
            address = self._next_row(given) if local_name == "row" else self._next_cell(given)
            attributes = {"r": address} | attributes
        written = "".join([f" {key}={quoted(value)}" for key, value in attributes.items()])
        self._output.write(f"<{name}{written}>")

    def _end(self, name: str) -> None:
        if name.endswith("sheetData"):
            self._in_cells = False
        self._output.write(f"</{name}>")

    def _next_row(self, given: str) -> str:
        if given and not re.fullmatch(r"\+?[0-9]{1,20}", given):
            raise expat.ExpatError(f"a row has the number {given[:20]!r}")
        self._row = int(given) if given else self._row + 1
        self._column = -1
        return str(self._row)

    def _next_cell(self, given: str) -> str:
        if not given:
            self._column += 1
            return f"{letters_of(self._column)}{self._row}"
        address = re.fullmatch(r"([A-Z]{1,9})[0-9]{1,20}", given)
        if not address:
            raise expat.ExpatError(f"a cell has the address {given[:20]!r}")
        self._column = column_of(address[1])
        return given
