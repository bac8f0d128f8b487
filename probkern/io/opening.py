"""Open a user's file, pipe or standard input so that it can be read more than once."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO


@contextmanager
def rereadable(path: str | os.PathLike) -> Iterator[tuple[IO[bytes], str]]:
    """The file and its name. Standard input ("-") and pipes are first copied to disk."""
    with ExitStack() as stack:
        file: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not file.seekable():
            shutil.copyfileobj(file, copy := stack.enter_context(tempfile.TemporaryFile()))
            copy.seek(0)
            file = copy
        yield file, "standard input" if path == "-" else os.fspath(path)
