"""Write a file whole or not at all."""

import errno
import gzip
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


def same_file(first: str | os.PathLike, second: str | os.PathLike) -> bool:
    """Whether two paths lead to one regular file, or would once it is written."""
    if "-" in (first, second):
        return False
    if os.path.exists(first) and os.path.exists(second):
        return os.path.isfile(first) and os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_destination(path: str | os.PathLike) -> None:
    """Raise now the error that writing would raise after the work is done."""
    if path == "-":
        return
    real = Path(os.path.realpath(path))
    if real.is_dir():
        code = errno.EISDIR
    elif os.path.exists(path):
        folder = not real.is_file() or os.access(real.parent, os.W_OK)
        code = 0 if folder and os.access(path, os.W_OK) else errno.EACCES
    elif not real.parent.is_dir():
        code = errno.ENOENT
    else:
        code = 0 if os.access(real.parent, os.W_OK) else errno.EACCES
    if code:
        raise OSError(code, os.strerror(code), os.fspath(path))


@contextmanager
def replacing(path: str | os.PathLike) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` if the block succeeds; "-" is standard output."""
    if path == "-":
        with tempfile.TemporaryFile() as held:
            yield held
            held.seek(0)
            shutil.copyfileobj(held, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    check_destination(path)
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe must not be replaced
        with open(path, "wb") as stream:
            yield stream
        return
    real = Path(os.path.realpath(path))
    temporary = real.with_name(f".{real.name[:40]}.{secrets.token_hex(6)}.tmp")
    try:
        with open(temporary, "xb") as file:
            if real.exists():
                shutil.copymode(real, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, real)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing_text(path: str | os.PathLike) -> Iterator[Any]:
    """The same, but gzipped if the name ends in .gz."""
    with replacing(path) as file:
        if os.fspath(path).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                yield packed
        else:
            yield file
