"""Bytes to text: the encodings in which people save files."""

import codecs
import io
import os
import re
import sys
from contextlib import nullcontext

from .opening import copy_stream

MAX_FILE_BYTES = 2**31

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark begins this one
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: str | os.PathLike) -> tuple[bytes, str]:
    """The content of a file, or of standard input for "-", and a name for messages."""
    name, size = ("standard input", 0) if path == "-" else (os.fspath(path), os.stat(path).st_size)
    _check_size(size, name)
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        if size:
            return file.read(), name
        copy_stream(file, content := io.BytesIO(), name, _check_size)
        return content.getvalue(), name


def _check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB.")


def guess_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    for encoding, zeros, others in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if head[zeros::2].count(0) > len(head) / 4 > 10 * head[others::2].count(0):
            return encoding
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        # Windows-1252 is rarely valid UTF-8 by chance. If much of it is, it is damaged UTF-8.
        valid = data.decode("utf-8", "ignore")
        size = len(valid.encode())
        return "cp1252" if size - len(valid) < len(data) - size else "utf-8"
    return "utf-8"


def exact_encoding(data: bytes, encoding: str) -> tuple[str, bytes]:
    """An encoding that adds no mark and keeps the byte order, and the marks that the data has."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        name += "-be" if data.startswith("\ufeff".encode(f"{name}-be")) else "-le"
    mark = "\ufeff".encode(name) if name.startswith("utf-") else b""
    marks = re.match(b"(?:%b)*" % re.escape(mark), data)
    return name, marks[0] if marks else b""


def decode(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that gave it."""
    encoding = encoding or guess_encoding(data)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}.") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "ignore").count("\n") + 1
        raise ValueError(
            f"{name}, line {line}: this is not {encoding} text. Save the file as UTF-8, or name "
            "its encoding (--encoding on the command line)."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"{name}, line {line}: a NUL character, so this is not a text table.")
    return text.lstrip("\ufeff"), encoding
