"""How a zip file starts, and what reading a damaged one can raise."""

import zipfile
import zlib
from contextlib import suppress

ZIP_MARK = b"PK\x03\x04"
ZIP_DAMAGE: tuple[type[Exception], ...] = (
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,  # a member that is marked as encrypted, or packed in an unknown way
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)
with suppress(ImportError):  # Python can be built without it
    import lzma

    ZIP_DAMAGE += (lzma.LZMAError,)
