"""Turn a model into JSON values and a list of arrays, and back."""

import dataclasses
import datetime
import math
import operator
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from ..bounds.domain import Domain
from ..kernels.base import PriorKernel
from .model_checks import check_part
from .model_kinds import KINDS, kind_of


def _fraction(text: str) -> Fraction:
    """`Fraction` itself would work out 1e999999999."""
    return Fraction(*map(int, text.split("/")))


def _decimal(text: str) -> Decimal:
    """1e999999999 is cheap to hold, but `int` would work it out."""
    if abs((number := Decimal(text)).adjusted()) > 10_000:
        raise ValueError(f"it holds the decimal {text!s:.30}, which is out of range")
    return number


def _scalar(code: str, item: Any) -> Any:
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


def _listed(content: Any) -> list:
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


def _arguments(value: Any) -> dict[str, Any]:
    """What the constructor takes."""
    if isinstance(value, PriorKernel | Domain):
        return value._arguments()
    if hasattr(value, "get_params"):
        return value.get_params(deep=False)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value._asdict() if hasattr(value, "_asdict") else {}


class Packer:
    """Every value that JSON lacks becomes an object with one key, which names its type."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._seen: dict[int, int] = {}

    def pack(self, value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return self._pack_array(value, place)
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float and math.isfinite(value):
            return value
        if type(value) is list:
            return [self.pack(item, place) for item in value]
        if (
            isinstance(value, tuple) and kind_of(value) is None
        ):  # a user's named tuple equals a plain one
            return {"tuple": self.pack(list(value), place)}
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

    def _pack_array(self, value: Any, place: str) -> Any:
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, self.pack(value.item(), place)]}
        if value.dtype.hasobject:
            return {"objects": [value.shape, self.pack(value.ravel().tolist(), place)]}
        if self._seen.setdefault(id(value), len(self.arrays)) == len(self.arrays):
            self.arrays.append(value)
        return {"array": self._seen[id(value)]}

    def pack_object(self, value: Any, place: str) -> dict[str, Any]:
        if (name := kind_of(value)) is None:
            what = getattr(value, "__name__", None) or f"a {type(value).__name__}"
            raise TypeError(
                f"{place} is {what}, which cannot be saved: a model file holds probkern's own models "
                "and scikit-learn's standard kernels, and no other code. For more, use pickle."
            )
        kind = KINDS[name]
        held = (
            [field for field in (*kind.state, *kind.optional) if field in vars(value)]
            if kind.state
            else []
        )
        parts = {"arguments": _arguments(value), "state": {f: getattr(value, f) for f in held}}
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
    """Builds nothing but plain values and the classes of `KINDS`."""

    def __init__(self, read_array: Callable[[int], np.ndarray], n_bytes: int) -> None:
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
                dates = isinstance(left, datetime.datetime)
                return pandas.Interval(
                    *(map(pandas.Timestamp, (left, right)) if dates else (left, right)), closed
                )
            case "sparse":
                return _sparse(*_listed(content))
        raise ValueError(f"it holds a value of the unknown type {tag!r}")

    def unpack_object(self, content: dict[str, Any]) -> Any:
        if (kind := KINDS.get(content["kind"])) is None:
            raise ValueError(f"it holds the unknown kind {content['kind']!r}")
        arguments, state = (
            {key: self.unpack(item) for key, item in content.get(part, {}).items()}
            for part in ("arguments", "state")
        )
        cls = kind.find()
        bare = bool(kind.state) and not hasattr(cls, "get_params")
        if (state or bare) and state.keys() - set(kind.optional) != set(kind.state):
            odd = sorted((state.keys() - set(kind.optional)) ^ set(kind.state))
            raise ValueError(f"its {content['kind']} lacks, or should not have, {', '.join(odd)}")
        value = cls.__new__(cls) if bare else cls(**arguments)
        for key, item in state.items():
            setattr(value, key, item)
        check_part(content["kind"], value)
        return value
