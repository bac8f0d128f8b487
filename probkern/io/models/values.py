"""Turn a model into JSON values and a list of arrays, and back."""

import datetime
import math
import operator
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from .kind import Fields, Kind, attributes, find
from .kinds import CODES, KINDS, stored_name


def _fraction(text: str) -> Fraction:
    """`Fraction` itself would work out 1e999999999."""
    return Fraction(*map(int, text.split("/")))


def _decimal(text: str) -> Decimal:
    """1e999999999 is cheap to hold, but `int` would work it out."""
    if abs((number := Decimal(text)).adjusted()) > 10_000:
        raise ValueError(f"it holds the decimal {text!s:.30}, which is out of range")
    return number


def _scalar(code: str, item: object) -> object:
    """A type's code could ask for gigabytes, so a string is only as long as its content."""
    if not re.fullmatch(r"[<>|][biufcmMSU]\d+(\[\w+\])?", code):
        raise ValueError(f"it holds a scalar of the unknown type {code!r}")
    if not isinstance(item, int | float | complex | str | datetime.date | None):
        raise ValueError(f"it holds a {type(item).__name__} in place of a scalar")
    with np.errstate(over="raise", invalid="raise"):
        return np.array(item, code[1] if code[1] in "SU" else code)[()]


def _sparse(data: Any, indices: Any, starts: Any, shape: Any) -> sparse.csr_array:
    # scipy's own check passes over the starts of a matrix that ends with no entries.
    if not (
        all(isinstance(part, np.ndarray) for part in (data, indices, starts))
        and indices.dtype.kind == starts.dtype.kind == "i"
        and (starts[:-1] <= starts[1:]).all()
        and starts[-1] == indices.size
        and isinstance(shape, tuple)
    ):
        raise ValueError("the arrays of a sparse matrix do not fit together")
    matrix = sparse.csr_array((data, indices, starts), shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def _listed(content: object) -> list:
    """A string or an array could be iterated over too, but would give another value."""
    if not isinstance(content, list):
        raise ValueError(f"it holds a {type(content).__name__} in place of a list")
    return content


_SPELT: dict[str, tuple[type, Callable[[str], Any]]] = {
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),  # a datetime is a date too
    "date": (datetime.date, datetime.date.fromisoformat),
    "decimal": (Decimal, _decimal),
    "fraction": (Fraction, _fraction),
    "complex": (complex, complex),
    "float": (float, float),  # JSON has no infinity or NaN
}


def _arguments(value: object, kind: Kind) -> Fields:
    """What the constructor takes. A class that does not keep its arguments as they came says so."""
    own = value._arguments() if hasattr(value, "_arguments") else None
    return {
        stored: getattr(value, name) if own is None else own[name]
        for stored, name in attributes(kind.arguments).items()
    }


def _state(value: object, kind: Kind) -> Fields:
    names = attributes(f"{kind.state} {kind.optional}")
    return {stored: getattr(value, name) for stored, name in names.items() if name in vars(value)}


class Packer:
    """Every value that JSON lacks becomes an object with one key, which names its type."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._seen: dict[int, int] = {}

    def pack(self, value: object, place: str) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return self._pack_array(value, place)
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float and math.isfinite(value):
            return value
        if type(value) is list:
            return [self.pack(item, place) for item in value]
        if isinstance(value, tuple) and stored_name(value) is None:
            # A user's named tuple equals a plain one.
            return {"tuple": self.pack(list(value), place)}
        if isinstance(value, Enum) and (name := stored_name(value)):
            codes = {member: code for code, member in attributes(CODES[name].members).items()}
            return {"code": [name, codes[value.name]]}
        if type(value) is dict:
            return {"dict": [self.pack(list(item), place) for item in value.items()]}
        if type(value) is range:
            return {"range": [value.start, value.stop, value.step]}
        if sparse.issparse(value):
            rows = sparse.csr_array(value)
            return {"sparse": self.pack([rows.data, rows.indices, rows.indptr, rows.shape], place)}
        if (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.Interval):
            return {"interval": self.pack([value.left, value.right, value.closed], place)}
        for tag, (kind, _) in _SPELT.items():
            if isinstance(value, kind):
                return {tag: str(value)}
        return {"object": self.pack_object(value, place)}

    def _pack_array(self, value: np.ndarray | np.generic, place: str) -> dict[str, object]:
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, self.pack(value.item(), place)]}
        if value.dtype.hasobject:
            return {"objects": [value.shape, self.pack(value.ravel().tolist(), place)]}
        if id(value) not in self._seen:
            self._seen[id(value)] = len(self.arrays)
            self.arrays.append(value)
        return {"array": self._seen[id(value)]}

    def pack_object(self, value: object, place: str) -> dict[str, object]:
        if (name := stored_name(value)) is None:
            what = getattr(value, "__name__", None) or f"a {type(value).__name__}"
            raise TypeError(
                f"{place} is {what}, which cannot be saved: a model file holds probkern's own models "
                "and scikit-learn's standard kernels, and no other code. For more, use pickle."
            )
        kind = KINDS[name]
        parts = {"arguments": _arguments(value, kind), "state": _state(value, kind)}
        return {"kind": name} | {
            part: {
                key: self.pack(item, self._place(name, key, place)) for key, item in items.items()
            }
            for part, items in parts.items()
            if items
        }

    @staticmethod
    def _place(name: str, key: str, outer: str) -> str:
        """The innermost place that a user would know by name."""
        if (name, key) == ("network", "labels"):
            return "A node of the graph"
        return outer if key.startswith("_") or name.islower() else f"{name}.{key}"


class Unpacker:
    """Builds nothing but plain values and the classes and enums of the map."""

    def __init__(self, read_array: Callable[[int], np.ndarray], n_bytes: int, version: int) -> None:
        self._version = version
        self._array = cache(read_array)  # an array that was shared is shared again
        # A long range names the rows of some array, and would take memory as soon as it was used.
        self._longest_range = max(n_bytes, 2**22)

    def unpack(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.unpack(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((tag, content),) = value.items()
        if tag == "object":
            return self.unpack_object(content)
        if tag in _SPELT:
            return _SPELT[tag][1](content)
        content = self.unpack(content)
        match tag:
            case "array":
                return self._array(operator.index(content))
            case "code":
                return _member(*_listed(content))
            case "scalar":
                return _scalar(*_listed(content))
            case "objects":
                shape, items = _listed(content)
                return np.fromiter(_listed(items), object, len(items)).reshape(shape)
            case "tuple":
                return tuple(_listed(content))
            case "dict":
                return dict(map(_listed, _listed(content)))
            case "range":
                if len(span := range(*_listed(content))) > self._longest_range:
                    raise ValueError(f"it holds a range of {len(span):,} numbers")
                return span
            case "interval":
                import pandas

                left, right, closed = _listed(content)
                if isinstance(left, datetime.datetime):
                    left, right = pandas.Timestamp(left), pandas.Timestamp(right)
                return pandas.Interval(left, right, closed)
            case "sparse":
                return _sparse(*_listed(content))
        raise ValueError(f"it holds a value of the unknown type {tag!r}")

    def unpack_object(self, content: dict[str, Any]) -> Any:
        name = content["kind"]
        if (kind := KINDS.get(name)) is None:
            raise ValueError(f"it holds the unknown kind {name!r}")
        fields = {
            stored: self.unpack(item)
            for part in ("arguments", "state")
            for stored, item in content.get(part, {}).items()
        }
        if self._version == 1:
            fields = _upgraded(kind, fields)
        value = _built(name, kind, fields)
        if kind.is_sound is not None and not kind.is_sound(value):
            raise ValueError(f"the arrays of its {name} do not fit together")
        return value


def _member(name: str, code: str) -> Enum:
    members = attributes(CODES[name].members)
    return find(CODES[name].place)[members[code]]


def _upgraded(kind: Kind, fields: Fields) -> Fields:
    """The fields of a format-1 object, as today's format has them."""
    state = attributes(kind.state)
    is_fitted = not state.keys().isdisjoint(fields)
    defaults = {
        stored: default
        for stored, default in kind.format_1_defaults.items()
        if is_fitted or stored not in state
    }
    fields = defaults | fields
    upgrade = kind.from_format_1
    if isinstance(upgrade, str):
        upgrade = find(upgrade)
    return fields if upgrade is None else upgrade(fields)


def _built(name: str, kind: Kind, fields: Fields) -> object:
    arguments, state, optional = map(attributes, (kind.arguments, kind.state, kind.optional))
    has_state = not arguments or not fields.keys() <= arguments.keys()
    expected = arguments.keys() | state.keys() if has_state else arguments.keys()
    if odd := (fields.keys() - optional.keys()) ^ expected:  # in one, and not in the other
        raise ValueError(f"its {name} lacks, or should not have, {', '.join(sorted(odd))}")
    cls = find(kind.place)
    if state and not arguments:
        value = cls.__new__(cls)  # its constructor takes the user's tables, which are not kept
    else:
        value = cls(**{argument: fields[stored] for stored, argument in arguments.items()})
    for stored, attribute in (state | optional).items():
        if stored in fields:
            setattr(value, attribute, fields[stored])
    return value
