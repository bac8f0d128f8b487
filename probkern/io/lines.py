"""Read a text file a line at a time, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from .decoding import exact_encoding, guess_encoding
from .tables.records import WORKBOOK_MARKS

MAX_LINE = 10**7
_HEAD = 2**20


class Lines:
    """A file's lines with their numbers and their ends. It can be read again and again."""

    def __init__(self, file: IO[bytes], name: str, encoding: str | None) -> None:
        self.name, self._file = name, file
        file.seek(0)
        self._zipped = file.read(2) == b"\x1f\x8b"
        with self._opened() as stream:
            head = stream.read(_HEAD)
        if head.startswith((*WORKBOOK_MARKS, b"%PDF")):
            raise ValueError(
                f"{name} is a document or an archive, not text. Save it as plain text."
            )
        whole = head if len(head) < _HEAD else head[: max(head.rfind(b"\n"), head.rfind(b" "), 4)]
        self.encoding = encoding or guess_encoding(whole)
        guessed = not encoding and self.encoding == "cp1252"
        if guessed and sum(map(head.count, range(0xC0, 0x100))) > max(len(head) / 2, 8):
            raise ValueError(
                f"{name} is neither Unicode nor Windows-1252. Name its encoding, such as cp1251 "
                "(--encoding on the command line)."
            )
        try:
            self._codec, self.mark = exact_encoding(head, self.encoding)
        except LookupError:
            raise ValueError(f"Unknown encoding {self.encoding!r}.") from None

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        self._file.seek(0)
        try:
            yield gzip.GzipFile(fileobj=self._file, mode="rb") if self._zipped else self._file  # type: ignore[misc]
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{self.name} is a truncated or damaged gzip file: {error}.") from None

    def __iter__(self) -> Iterator[tuple[int, str]]:
        """Only one pass may be under way at a time."""
        with self._opened() as stream:
            stream.read(len(self.mark))
            # An undecodable byte becomes a surrogate, so that the error can name its line.
            text = io.TextIOWrapper(_Borrowed(stream), self._codec, "surrogateescape", newline="")
            number = 0
            try:
                while line := text.readline(MAX_LINE + 2):
                    number += 1
                    long = len(line) > MAX_LINE and len(line.rstrip("\r\n")) > MAX_LINE
                    if long or "\0" in line:
                        fault = (
                            "a NUL character" if "\0" in line else f"over {MAX_LINE:,} characters"
                        )
                        raise ValueError(
                            f"{self.name}, line {number}: {fault}, which no line of text has."
                        )
                    if not line.isascii():
                        line.encode()
                        line = line.lstrip("\ufeff")  # files that were joined keep their marks
                    yield number, line
            except UnicodeError:
                raise ValueError(
                    f"{self.name}, line {max(number, 1)}: this is not {self.encoding} text. Save the file "
                    "as UTF-8, or name its encoding (--encoding on the command line)."
                ) from None


class _Borrowed(io.BytesIO):
    """A view of a stream that leaves it open, where a text wrapper would close it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read1(self, size: int | None = -1) -> bytes:
        return self._stream.read(-1 if size is None else size)
