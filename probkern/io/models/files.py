"""Model files: a zip of one JSON document and its arrays."""

import io
import json
import math
import os
import re
import tokenize
import zipfile
from typing import IO, Any

import numpy as np

from ... import __version__
from ..._run.memory import require_memory
from ..archives import ZIP_DAMAGE, ZIP_MARK
from ..opening import rereadable
from ..output import replacing
from .values import Packer, Unpacker

FORMAT_VERSION = 2
MAX_BYTES = 2**33
MAX_JSON_BYTES = 2**28
_DOCUMENT = "model.json"
_DAMAGE: tuple[type[Exception], ...] = (
    *ZIP_DAMAGE,
    ArithmeticError,
    AttributeError,
    LookupError,
    SyntaxError,
    TypeError,
    tokenize.TokenError,  # from the header of an array
)


def save(model: object, path: str | os.PathLike) -> None:
    """Store a kernel or an estimator, fitted or not, in a file that later releases can open.

    The file holds JSON and arrays, and no code. It appears whole or not at all.

    Parameters
    ----------
    model : kernel, estimator, prior or marginals
        Sums, products and scikit-learn's standard kernels are storable too.
    path : path

    Raises
    ------
    TypeError
        If the model holds a function, or an object of your own or of another library.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "kernel.zip")
    ...     pk.save(pk.DeepKernel(widths=(8, 8)), path)
    ...     pk.load(path).widths
    (8, 8)
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"save takes the model and then a path, got {type(path).__name__} second.")
    with replacing(path) as file:
        write_model(model, file)


def write_model(model: object, file: IO[bytes]) -> None:
    packer = Packer()
    document = {
        "format": "probkern",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": packer.pack_object(model, "The model"),
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":")).encode()
    _check_size(len(text), len(text) + sum(a.nbytes + 256 for a in packer.arrays), "The model")

    def member(name: str) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(name)  # its date is fixed, so equal models give equal files
        info.compress_type = zipfile.ZIP_DEFLATED
        return info

    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(member(_DOCUMENT), text)
        for i, array in enumerate(packer.arrays):
            with archive.open(member(f"{i}.npy"), "w", force_zip64=array.nbytes > 2**30) as stream:
                np.lib.format.write_array(stream, array, version=(1, 0), allow_pickle=False)


def load(path: str | os.PathLike) -> Any:
    """Open a file that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : path

    Returns
    -------
    The model, as it was saved.

    Raises
    ------
    ValueError
        If the file is cut short, damaged, of another kind, too large, or from a newer release.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "svm.zip")
    ...     pk.save(pk.SVMClassifier().fit([[0.0], [1.0]], ["no", "yes"]), path)
    ...     pk.load(path).predict([[0.9]]).tolist()
    ['yes']
    """
    with rereadable(path, lambda size, name: _check_size(0, size, name)) as (file, name):
        mark = file.read(len(ZIP_MARK))
        if mark != ZIP_MARK:
            raise ValueError(f"{name} is {'not a probkern model file' if mark else 'empty'}.")
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise ValueError(f"{name} is truncated or damaged: {_cause(error)}.") from None
        document = _read_document(archive, name)
        unpacker = Unpacker(
            lambda i: _read_array(archive, i), _unpacked_size(archive), document["version"]
        )
        try:
            return unpacker.unpack_object(document["model"])
        except MemoryError:
            raise MemoryError(f"The model in {name} does not fit in memory.") from None
        except ImportError as error:
            raise ValueError(f"The model in {name} needs {error.name}: install it.") from None
        except _DAMAGE as error:
            if _release(writer := document.get("written_by")) > _release(__version__):
                raise ValueError(
                    f"{name} was written by probkern {writer!s:.20}, and {__version__} cannot read it "
                    f"({_cause(error)}). Upgrade probkern."
                ) from None
            raise ValueError(f"{name} is damaged: {_cause(error)}.") from None


def _release(version: object) -> list[int]:
    return [int(part) for part in re.findall(r"[0-9]{1,9}", str(version))[:3]]


def _cause(error: Exception) -> str:
    """A KeyError says no more than its key, and some errors say nothing."""
    text = str(error).rstrip(".")
    return f"{text} is missing" if isinstance(error, KeyError) else text or "it ends too soon"


def _check_size(json_bytes: int, all_bytes: int, name: str) -> None:
    if json_bytes > MAX_JSON_BYTES or all_bytes > MAX_BYTES:
        raise ValueError(
            f"{name} is too large: the limit for a model file is {MAX_BYTES // 2**30} GiB "
            f"unpacked, of which {MAX_JSON_BYTES // 2**20} MiB may be JSON."
        )


def _unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def _read_document(archive: zipfile.ZipFile, name: str) -> dict:
    if _DOCUMENT not in archive.namelist():
        raise ValueError(f"{name} is not a probkern model file: it holds no {_DOCUMENT}.")
    size = _unpacked_size(archive)
    _check_size(archive.getinfo(_DOCUMENT).file_size, size, name)
    require_memory(2 * size, f"The model in {name}", "Load it on a larger machine.")
    try:
        document = json.loads(_read_member(archive, _DOCUMENT))
    except _DAMAGE as error:
        raise ValueError(f"{name} is damaged: {_cause(error)}.") from None
    if not isinstance(document, dict) or document.get("format") != "probkern":
        raise ValueError(f"{name} is not a probkern model file.")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"{name} is damaged: its format version is {version!r}.")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{name} has format version {version}, which is newer than the {FORMAT_VERSION} that "
            f"probkern {__version__} reads. Upgrade probkern."
        )
    return document


def _read_member(archive: zipfile.ZipFile, member: str) -> bytes:
    with archive.open(member) as stream:  # asking for no more than was declared caps the inflation
        return stream.read(archive.getinfo(member).file_size + 1)


def _read_array(archive: zipfile.ZipFile, index: int) -> np.ndarray:
    if f"{index}.npy" not in archive.NameToInfo:
        raise ValueError(f"it holds no {index}.npy")
    data = _read_member(archive, f"{index}.npy")
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.hasobject or math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise ValueError(f"{index}.npy is not a plain array of the size that it declares")
    stream.seek(0)
    array = np.lib.format.read_array(stream, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
