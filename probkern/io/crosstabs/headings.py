"""What a heading says beside its name: a unit, "n (%)", or the size of its group."""

import re

from ...bounds.inputs.units import unit_named
from ...columns.numbers import is_number
from ...columns.spelling import fold

# Each pattern enters a run of spaces only at its start, or a long run would cost its square.
PERCENT = re.compile(
    r"(?<!\s)\s*[(\[]?%[)\]]?$|(?<![\s_(])[\s_(]*\b(per ?cent(age)?|pct)\b\)?$", re.IGNORECASE
)
_BOTH = r"(?:(?:n|no\.|count|number)(?:/n|/total)? ?\(%\)|% ?\(n\)|n/n|n/total)"
_COUNT_AND_PERCENT = re.compile(
    rf"(?<=[^\s,;:—–-])[\s,;:—–-]+(?:{_BOTH}|\({_BOTH}\)|\[{_BOTH}\]|\(n, ?%\))$", re.IGNORECASE
)
_COUNT = re.compile(r"(?<=[^\s,_])[\s,_]+\(?(?:n|count)\)?$", re.IGNORECASE)
_SIZE = re.compile(
    r"(?<=[^\s,;])[\s,;]+[(\[]?n ?= ?(\d[\d.,' \u00a0\u202f]*)[)\]]?$", re.IGNORECASE
)


def unit_of(heading: str) -> str | None:
    return unit_named(heading) or ("percent" if PERCENT.search(heading) else None)


def names_a_unit(heading: str) -> bool:
    # A grid may have a state "n" or "p" and a "total", so those names prove nothing alone.
    return unit_of(heading) is not None and fold(heading) not in ("n", "p", "total")


def size_in_label(label: str) -> str | None:
    """The 325 of "Men (n=325)"."""
    match = _SIZE.search(_COUNT_AND_PERCENT.sub("", label)) if "=" in label else None
    return match[1] if match and is_number(match[1]) else None


def bare_label(label: str) -> str:
    """ "Men", for "Men, n (%)" or "Men (n=325)"."""
    if "%" not in label and "=" not in label and "/" not in label:
        return label
    return _COUNT_AND_PERCENT.sub("", _SIZE.sub("", _COUNT_AND_PERCENT.sub("", label)))


def paired_counts(headings: list[str]) -> dict[int, str]:
    """The columns of counts and their states, if each state has one of percentages too."""
    percentages = {fold(PERCENT.sub("", h).rstrip(" ,_")) for h in headings if PERCENT.search(h)}
    counts = {i: _COUNT.sub("", h) for i, h in enumerate(headings) if not PERCENT.search(h)}
    states = set(map(fold, counts.values()))
    is_paired = len(percentages) > 1 and percentages <= states and len(states - percentages) <= 1
    return counts if is_paired else {}
