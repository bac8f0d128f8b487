"""A column as cells, with durations as their seconds and periods as their first moments."""

import datetime
from collections.abc import Hashable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ..._run.checks import is_missing
from ..cells import Cells
from ..frames import read_cells

_SECOND = np.timedelta64(1, "s")


def read_column(column: object, name: Hashable) -> Cells:
    values = nw.from_native(column, series_only=True, pass_through=True)
    if isinstance(values, nw.Series) and values.dtype in (nw.Duration, nw.Object, nw.Unknown):
        values = values.to_list()
    if isinstance(values, np.ndarray) and values.dtype.kind == "m":
        return read_cells(values / _SECOND, name)
    if isinstance(values, list | tuple | np.ndarray):
        if all(isinstance(v, datetime.timedelta | np.timedelta64) or is_missing(v) for v in values):
            return read_cells(np.array([_seconds(value) for value in values]), name)
        if all(hasattr(value, "start_time") or is_missing(value) for value in values):
            return read_cells([None if is_missing(v) else v.start_time for v in values], name)
    return read_cells(column, name)


def _seconds(duration: Any) -> float:
    if isinstance(duration, np.timedelta64):
        return float(duration / _SECOND)
    return np.nan if is_missing(duration) else duration.total_seconds()
