"""Bytes to text: the encodings in which people save files."""

import codecs
import re
from dataclasses import dataclass

import chardet

# Guessing among the other legacy code pages is unreliable.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    "cp1252",
    *("iso2022_jp_2", "iso2022_kr"),  # their escapes tell them, and they would pass for ASCII
)
_ADVICE = "Save the file as UTF-8, or name its encoding with `encoding`."


@dataclass(frozen=True)
class GuessedCodePage:
    """The note for a file that was taken for cp1252, as any legacy code page or damaged UTF-8 is."""

    name: str

    def __str__(self) -> str:
        return (
            f"{self.name} is not valid Unicode, so it was read as Windows-1252 (cp1252), which is a "
            "guess. Confirm or correct it with `encoding`, such as cp1252, cp1251 or shift_jis."
        )


def choose_encoding(
    data: bytes, name: str, encoding: str | None
) -> tuple[str, list[GuessedCodePage]]:
    """The encoding that was named, or else the one detected, and a note if that is only a guess."""
    if encoding:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"Unknown encoding {encoding!r}.") from None
        return encoding, []
    found = chardet.detect(
        data, max_bytes=max(len(data), 1), include_encodings=_ENCODINGS, compat_names=False
    )
    # To chardet, rows whose separator is a control character are binary data of no known type.
    if found["encoding"] is None and found["mime_type"] != "application/octet-stream":
        raise ValueError(
            f"{name} is not text: it looks like {found['mime_type']}. Unpack it, or save it as "
            "plain text. If it is text, name its encoding with `encoding`."
        )
    encoding = "utf-8" if found["encoding"] in ("ascii", None) else found["encoding"]
    return encoding, [GuessedCodePage(name)] if encoding == "cp1252" else []


def undecodable(name: str, line: int, encoding: str) -> ValueError:
    return ValueError(f"{name}, line {line}: this is not {encoding} text. {_ADVICE}")


def decode(data: bytes, name: str, encoding: str) -> str:
    """The text, without a byte order mark."""
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "ignore").count("\n") + 1
        raise undecodable(name, line, encoding) from None


def exact_encoding(data: bytes, encoding: str) -> tuple[str, bytes]:
    """An encoding that adds no mark and keeps the byte order, and the marks that the data has."""
    codec = codecs.lookup(encoding).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec += "-be" if data.startswith("\ufeff".encode(f"{codec}-be")) else "-le"
    mark = "\ufeff".encode(codec) if codec.startswith("utf-") else b""
    marks = re.match(b"(?:%b)*" % re.escape(mark), data)
    return codec, marks[0] if marks else b""
