"""Open a user's file, pipe or standard input: whole, or so that it can be read more than once."""

import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import IO

from .._run.types import FilePath

SizeCheck = Callable[[int, str], None]  # given a size and a file's name, raises if it is too large


def _copy_stream(source: IO[bytes], target: IO[bytes], name: str, check: SizeCheck | None) -> None:
    """A pipe states no size, so it is checked as it comes."""
    while chunk := source.read(2**20):
        if check:
            check(target.tell() + len(chunk), name)
        target.write(chunk)


def _name(path: FilePath) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def read_bytes(path: FilePath, check: SizeCheck) -> tuple[bytes, str]:
    """The content of a file, or of standard input for "-", and a name for messages."""
    name = _name(path)
    size = 0 if path == "-" else os.stat(path).st_size
    check(size, name)
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        if size:
            return file.read(), name
        content = io.BytesIO()
        _copy_stream(file, content, name, check)
        return content.getvalue(), name


@contextmanager
def rereadable(path: FilePath, check: SizeCheck | None = None) -> Iterator[tuple[IO[bytes], str]]:
    """The file and its name. Standard input ("-") and pipes are first copied to disk."""
    name = _name(path)
    with ExitStack() as stack:
        file: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            _copy_stream(file, copy, name, check)
            copy.seek(0)
            file = copy
        elif check:
            check(os.fstat(file.fileno()).st_size, name)
        yield file, name
