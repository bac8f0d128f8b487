"""Open a user's file, pipe or standard input so that it can be read more than once."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

SizeCheck = Callable[[int, str], None]  # given a size and a file's name, raises if it is too large


def copy_stream(source: IO[bytes], target: IO[bytes], name: str, check: SizeCheck | None) -> None:
    """A pipe states no size, so it is checked as it comes."""
    while chunk := source.read(2**20):
        if check:
            check(target.tell() + len(chunk), name)
        target.write(chunk)


@contextmanager
def rereadable(
    path: str | os.PathLike, check: SizeCheck | None = None
) -> Iterator[tuple[IO[bytes], str]]:
    """The file and its name. Standard input ("-") and pipes are first copied to disk."""
    name = "standard input" if path == "-" else os.fspath(path)
    with ExitStack() as stack:
        file: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not file.seekable():
            copy_stream(file, copy := stack.enter_context(tempfile.TemporaryFile()), name, check)
            copy.seek(0)
            file = copy
        elif check:
            check(os.fstat(file.fileno()).st_size, name)
        yield file, name
