"""Read a text file a line at a time, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from .decoding import choose_encoding, exact_encoding, undecodable

MAX_LINE = 10**7
_HEAD_BYTES = 2**20
_GZIP_MARK = b"\x1f\x8b"


class Lines:
    """A file's lines with their numbers and their ends. It can be read again and again.

    The encoding is that of the first megabyte. `notes` holds what to tell the user about it.
    """

    def __init__(self, file: IO[bytes], name: str, encoding: str | None) -> None:
        self.name = name
        self._file = file
        file.seek(0)
        self._zipped = file.read(2) == _GZIP_MARK
        with self._opened() as stream:
            head = stream.read(_HEAD_BYTES)
        self.encoding, notes = choose_encoding(head, name, encoding)
        self.notes = [str(note) for note in notes]
        self._codec, self.mark = exact_encoding(head, self.encoding)

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes] | gzip.GzipFile]:
        self._file.seek(0)
        try:
            yield gzip.GzipFile(fileobj=self._file, mode="rb") if self._zipped else self._file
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
                    if "\0" in line:
                        raise self._not_text(number, "a NUL character")
                    if len(line) > MAX_LINE and len(line.rstrip("\r\n")) > MAX_LINE:
                        raise self._not_text(number, f"over {MAX_LINE:,} characters")
                    if not line.isascii():
                        line.encode()  # fails on a surrogate
                        line = line.lstrip("\ufeff")  # files that were joined keep their marks
                    yield number, line
            except UnicodeError:
                raise undecodable(self.name, max(number, 1), self.encoding) from None

    def _not_text(self, number: int, fault: str) -> ValueError:
        return ValueError(f"{self.name}, line {number}: {fault}, which no line of text has.")


class _Borrowed(io.BytesIO):
    """A view of a stream that leaves it open, where a text wrapper would close it."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile) -> None:
        self._stream = stream

    def read1(self, size: int | None = -1) -> bytes:
        return self._stream.read(-1 if size is None else size)
