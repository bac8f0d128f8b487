"""One entry of the map from the names in a model file to the code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

Fields = dict[str, Any]  # values by their stored names


def find(place: str) -> Any:
    """What stands at "module:name". It is imported only when a file needs it."""
    module, name = place.split(":")
    return getattr(import_module(module), name)


def place_of(value: object) -> str:
    return f"{type(value).__module__}:{type(value).__qualname__}"


def attributes(fields: str) -> dict[str, str]:
    """Read "size _rows=_training_rows" as the attribute that each stored name stands for."""
    pairs = (entry.partition("=") for entry in fields.split())
    return {stored: attribute or stored for stored, _, attribute in pairs}


@dataclass(frozen=True)
class Kind:
    """How one class is stored.

    Fields are listed by their stored names. Where the code calls one otherwise, it is written
    ``stored=attribute``. So renaming an attribute changes the right side, and no file.
    """

    place: str
    arguments: str = ""  # of the constructor
    state: str = ""  # attributes that fitting sets: a file has all of them, or none
    optional: str = ""  # attributes that a fitted object may lack
    # Checksums do not catch a file that was edited and zipped again, and neither numba nor scipy's
    # sparse products test bounds. This says whether the arrays are safe to hand to them.
    is_sound: Callable[[Any], bool] | None = None
    # What a format-1 file is taken to hold in the fields that it lacks.
    format_1_defaults: Mapping[str, object] = field(default_factory=dict)
    # Where defaults are not enough: a function, or its place, from format 1's fields to today's.
    from_format_1: Callable[[Fields], Fields] | str | None = None


@dataclass(frozen=True)
class Codes:
    """How one enum is stored: each member, written ``stored=MEMBER``."""

    place: str
    members: str


def is_array(value: object, kinds: str, ndim: int) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in kinds and value.ndim == ndim
