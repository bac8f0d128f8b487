"""Write a file whole or not at all."""

import atexit
import errno
import gzip
import io
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, NoReturn, cast

from .._run.types import FilePath

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_STANDARD_OUTPUT = "standard output"
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_BUFFER = 2**16  # bytes


def same_file(first: FilePath, second: FilePath) -> bool:
    """Whether two paths lead to one regular file, or would once it is written."""
    if "-" in (first, second):
        return False
    if os.path.exists(first) and os.path.exists(second):
        return os.path.isfile(first) and os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_destination(path: FilePath) -> None:
    """Raise now the error that writing would raise after the work is done."""
    if path == "-" or _is_redirected(path):
        return
    real = Path(os.path.realpath(path))

    def refuse(code: int) -> NoReturn:
        raise OSError(code, os.strerror(code), os.fspath(path))

    if real.is_dir():
        refuse(errno.EISDIR)
    if os.path.exists(path):
        # A regular file is replaced by renaming, which writes to its folder too.
        written = [path, real.parent] if real.is_file() else [path]
    elif real.parent.is_dir():
        written = [real.parent]
    else:
        refuse(errno.ENOENT)
    if not all(os.access(place, os.W_OK) for place in written):
        refuse(errno.EACCES)


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` if the block succeeds; "-" is standard output.

    An error in writing names the destination.
    """
    check_destination(path)
    name = os.fspath(path)
    if path == "-":
        destination = _copied_to(_standard_output(), _STANDARD_OUTPUT)
    elif _is_redirected(path):
        destination = _appended_to(name)
    elif os.path.exists(path) and not os.path.isfile(path):
        destination = _written_to(name)  # a device or a pipe must not be replaced
    else:
        destination = _renamed_to(name)
    earlier = sys.exception()
    try:
        with destination as file:
            yield file
    except Exception as error:
        # A writer that is stopped halfway may fail again as it closes, and hide what stopped it.
        cause = error.__context__
        while cause is not None and cause is not earlier:
            is_write_error = isinstance(cause, OSError) and cause.filename == name
            if is_write_error or isinstance(cause, KeyboardInterrupt | SystemExit):
                raise cause from None
            cause = cause.__context__
        raise


@contextmanager
def replacing_text(path: FilePath) -> Iterator[IO[bytes]]:
    """The same, but gzipped if the name ends in .gz."""
    with replacing(path) as file:
        if os.fspath(path).lower().endswith(".gz"):
            with gzip.GzipFile(
                filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0
            ) as packed:
                yield cast(IO[bytes], packed)
        else:
            yield file


def _is_redirected(path: FilePath) -> bool:
    """Whether it is a name, such as /dev/stdout, for a file that this process already has open."""
    return os.path.abspath(path).startswith(_DESCRIPTORS) and os.path.isfile(path)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, name) from None


class _NamedFile(io.FileIO):
    """The system's error for a full disk or a closed pipe names no file. This one's does."""

    def __init__(self, file: FilePath | int, mode: str, name: str) -> None:
        with _naming(name):
            super().__init__(file, mode, closefd=not isinstance(file, int))
        self.name = name

    def write(self, data: "ReadableBuffer") -> int:
        with _naming(self.name):
            return super().write(data)


@contextmanager
def _written_to(name: str) -> Iterator[IO[bytes]]:
    with io.BufferedWriter(_NamedFile(name, "w", name)) as file:
        yield file


@contextmanager
def _renamed_to(name: str) -> Iterator[IO[bytes]]:
    real = Path(os.path.realpath(name))
    temporary = real.with_name(f".{real.name[:40]}.{secrets.token_hex(6)}.tmp")
    remove = partial(temporary.unlink, missing_ok=True)
    atexit.register(remove)  # the process may end without unwinding this thread
    try:
        with io.BufferedWriter(_NamedFile(temporary, "x", name), _BUFFER) as file:
            if real.exists():
                shutil.copymode(real, temporary)
            yield file
            file.flush()
            with _naming(name):
                os.fsync(file.fileno())
        with _naming(name):
            os.replace(temporary, real)
    finally:
        remove()
        atexit.unregister(remove)


def _standard_output() -> IO[bytes]:
    if not hasattr(sys.stdout, "buffer"):  # as in a notebook, or if it was closed
        raise ValueError("Standard output cannot take a file here. Name one to write.")
    with _naming(_STANDARD_OUTPUT):
        sys.stdout.flush()  # what was printed before comes first
    return sys.stdout.buffer


@contextmanager
def _appended_to(name: str) -> Iterator[IO[bytes]]:
    with open(name, "ab", buffering=0) as stream, _copied_to(stream, name) as file:
        yield file


@contextmanager
def _copied_to(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """A file with no name, which is copied to the stream if the block succeeds."""
    place = f"a temporary file in {tempfile.gettempdir()}"
    with tempfile.TemporaryFile(buffering=0) as held:
        with io.BufferedWriter(_NamedFile(held.fileno(), "w", place), _BUFFER) as file:
            yield file
        held.seek(0)
        with _naming(name):
            while chunk := held.read(_BUFFER):
                while chunk:  # an unbuffered stream may take only a part
                    chunk = chunk[stream.write(chunk) :]
            stream.flush()
