"""A column of dates or times, as a trend and the cycles of the year, the week and the day."""

import math
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from dateutil import parser

from ..cells import Cells
from ..notices import ColumnNotice, NotADate
from .term import with_gap_indicator

_EPOCH = datetime(1970, 1, 1)
_SECONDS_IN_A_DAY = 86_400
_YEAR, _WEEK, _DAY = 365.2425, 7.0, 1.0
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2\d")
_YEAR_AND_MONTH = re.compile(r"[12]\d{3}[-/](0[1-9]|1[0-2])")
_HAS_FIELDS = re.compile(r"\d.*[-/.:, ].*\d")  # the parser would take "5" or "May" for a date


@dataclass(frozen=True, eq=False)
class DateTerm:
    """Times are read by their own clocks, whatever the zone."""

    name: Hashable
    centre: float  # in days since 1970, as are the next two
    spread: float
    periods: list[float]
    day_first: bool | None  # None if no date has shown the order

    @classmethod
    def fit(cls, name: Hashable, cells: Cells) -> "DateTerm":
        _, texts = cells.coded()
        day_first = _puts_day_first(name, texts)
        days = _as_days(name, cells, day_first, [])
        days = np.unique(days[~np.isnan(days)])
        if not days.size:
            raise ValueError(f"Column {name!r} seems to hold dates, but {texts[0]!r} is none.")
        # A cycle that was seen less than once cannot be told from the trend.
        periods = [period for period in (_YEAR, _WEEK) if np.ptp(days) > period]
        if np.ptp(days) > _DAY and np.ptp(days % _DAY) > 1e-6:
            periods.append(_DAY)
        return cls(name, float(days.mean()), float(days.std()) or 1.0, periods, day_first)

    @property
    def group_sizes(self) -> list[int]:
        return [1, *(2 for _ in self.periods), 1]

    def features(self, cells: Cells, notices: list[ColumnNotice]) -> np.ndarray:
        if cells.texts is None and cells.present.any():
            raise ValueError(f"Column {self.name!r} held dates in fit, but now holds numbers.")
        day_first = self.day_first
        if day_first is None:
            day_first = _puts_day_first(self.name, cells.texts or [])
        days = _as_days(self.name, cells, day_first, notices)
        features = [(days - self.centre) / self.spread]
        for period in self.periods:
            angle = 2 * math.pi / period * (days % period)
            features += [np.cos(angle), np.sin(angle)]
        return with_gap_indicator(features, np.isnan(days))


def holds_months(cells: Cells) -> bool:
    """Whether it has several texts, and all are like 2020-03."""
    texts = cells.texts or []
    return len(texts) > 1 and all(map(_YEAR_AND_MONTH.fullmatch, texts))


def _puts_day_first(name: Hashable, texts: list[str]) -> bool | None:
    """Whether 03/04/2020 is in April, as the other dates of its column show."""
    matches = [match for match in map(_DAY_AND_MONTH.match, texts) if match]
    if not matches:
        return None
    first_is_day = any(int(match[1]) > 12 for match in matches)
    second_is_day = any(int(match[3]) > 12 for match in matches)
    if first_is_day != second_is_day:
        return first_is_day
    if not second_is_day and all(match[2] == "." for match in matches):
        return True
    raise ValueError(
        f"Column {name!r} has dates such as {matches[0].string.strip()!r}, and does not show whether "
        "the day or the month comes first. Convert it to dates, or write it as 2020-04-03."
    )


def _as_days(
    name: Hashable, cells: Cells, day_first: bool | None, notices: list[ColumnNotice]
) -> np.ndarray:
    codes, texts = cells.coded()
    of_texts = [_day_number(text.strip(), bool(day_first)) for text in texts]
    days = np.array([*of_texts, np.nan])[codes]
    unread = np.flatnonzero(cells.present & np.isnan(days))
    if unread.size:
        first = int(unread[0])
        notices.append(NotADate(name, texts[codes[first]].strip(), first, unread.size))
    return days


def _day_number(text: str, day_first: bool) -> float:
    moment = _moment(text, day_first)
    if moment is None:
        return math.nan
    return (moment.replace(tzinfo=None) - _EPOCH).total_seconds() / _SECONDS_IN_A_DAY


def _moment(text: str, day_first: bool) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)  # far quicker than the parser
    if _HAS_FIELDS.search(text):
        day_first = day_first and bool(_DAY_AND_MONTH.match(text))  # 2020/04/03 has its own order
        with suppress(ValueError, OverflowError):
            return parser.parse(text, default=_EPOCH, dayfirst=day_first, ignoretz=True)
    return None
