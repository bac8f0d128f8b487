"""Check a user's document, and put it in an order that does not depend on theirs."""

import math
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .._run.checks import is_missing

MAX_MENTIONS, MAX_CANDIDATES = 1_000, 50_000  # of one document, without repeated mentions


class Candidate(NamedTuple):
    id: Any
    title: str
    inlinks: float
    features: tuple[float, ...]


class Mention(NamedTuple):
    text: str
    candidates: tuple[Candidate, ...]


class Document(NamedTuple):
    """Mentions that are alike in every way are kept once, and those without candidates not at all."""

    name: str
    mentions: list[Mention]
    places: list[int | None]  # of each of the user's mentions, among those
    texts: list[str]
    golds: list[Any]
    links: set[tuple[Any, Any]]
    pairs: dict[tuple[Any, Any], tuple[float, ...]]


def id_order(value: Any) -> tuple[bool, Any]:
    return isinstance(value, str), value


def each_document(documents: Any) -> Iterable[Document]:
    if isinstance(documents, Mapping | str) or not isinstance(documents, Iterable):
        raise TypeError(f"Pass a list of documents, got {type(documents).__name__}.")
    return (_document(document, f"Document {i}") for i, document in enumerate(documents))


def widths(documents: list[Document]) -> tuple[int, int]:
    """How many of the user's own features the first candidate has, and the first pair."""
    local = (c.features for d in documents for m in d.mentions for c in m.candidates)
    return len(next(local, ())), len(next((v for d in documents for v in d.pairs.values()), ()))


def check_widths(document: Document, wanted: tuple[int, int]) -> None:
    def refuse(place: str, found: int, n: int) -> None:
        raise ValueError(
            f"{document.name}, {place} has {found} features, but training began with {n}."
        )

    for i, mention in enumerate(document.mentions):
        for c in mention.candidates:
            if len(c.features) != wanted[0]:
                refuse(
                    f"mention {document.places.index(i)}, id {c.id!r}", len(c.features), wanted[0]
                )
    for ends, features in document.pairs.items():
        if len(features) != wanted[1]:
            refuse(f"pair {ends!r}", len(features), wanted[1])


def _items(owner: Any, key: str, place: str, *, required: bool = True) -> Any:
    if not isinstance(owner, Mapping):
        raise TypeError(f"{place} must be a dict, got {type(owner).__name__}.")
    if required and key not in owner:
        raise ValueError(f"{place} has no {key!r}.")
    items = () if owner.get(key) is None else owner[key]
    if isinstance(items, str) or not np.iterable(items):
        raise TypeError(f"{place}: {key} must be a list, got {items!r}.")
    return items


def _id(value: Any, place: str) -> Hashable:
    if type(value) in (int, str):
        return value
    if isinstance(value, str | Integral) or (isinstance(value, float) and value.is_integer()):
        return str(value) if isinstance(value, str) else int(value)
    raise ValueError(f"{place} must be an integer or a string, got {value!r}.")


def _text(owner: Mapping, key: str, place: str) -> str:
    if not isinstance(text := owner.get(key), str | None):
        raise TypeError(f"{place}: {key} must be a string, got {text!r}.")
    return text or ""


def _vector(values: Any, place: str) -> tuple[float, ...]:
    listed = np.iterable(values) and not isinstance(values, Mapping | str)
    if not (
        listed and all(isinstance(v, Real | np.bool_) and abs(float(v)) < 1e30 for v in values)
    ):
        raise ValueError(f"{place} must be a list of numbers within ±1e30, got {values!r}.")
    return tuple(map(float, values))


def _candidate(given: Any, place: str, links: set) -> Candidate:
    targets = _items(given, "links", place, required=False)
    own, inlinks = _id(given.get("id"), f"{place}: id"), given.get("inlinks") or 0
    if not (isinstance(inlinks, Real) and 0 <= float(inlinks) < math.inf):
        raise ValueError(f"{place}: inlinks must be a count, got {inlinks!r}.")
    links.update((own, t if type(t) is int else _id(t, f"{place}: each link")) for t in targets)
    features = (
        () if given.get("features") is None else _vector(given["features"], f"{place}: features")
    )
    return Candidate(own, _text(given, "title", place), float(inlinks), features)


def _document(given: Any, place: str) -> Document:
    document, golds = [], []
    links: set[tuple[Any, Any]] = set()
    for i, mention in enumerate(_items(given, "mentions", place)):
        here = f"{place}, mention {i}"
        found: dict[Any, Candidate] = {}
        for c, raw in enumerate(_items(mention, "candidates", here)):
            candidate = _candidate(raw, f"{here}, candidate {c}", links)
            if found.setdefault(candidate.id, candidate) != candidate:
                raise ValueError(
                    f"{here} has two different candidates with the id {candidate.id!r}."
                )
        candidates = tuple(found[key] for key in sorted(found, key=id_order))
        document.append(Mention(_text(mention, "text", here), candidates))
        gold = mention.get("gold")
        golds.append(None if is_missing(gold) else _id(gold, f"{here}: gold"))
    numbers = {m: i for i, m in enumerate(dict.fromkeys(m for m in document if m.candidates))}
    size = sum(len(m.candidates) for m in numbers)
    if len(numbers) > MAX_MENTIONS or size > MAX_CANDIDATES:
        raise ValueError(
            f"{place} has {len(numbers):,} distinct mentions with {size:,} candidates, but the limits "
            f"are {MAX_MENTIONS:,} and {MAX_CANDIDATES:,}. Split it."
        )
    places, texts = [numbers.get(m) for m in document], [m.text for m in document]
    return Document(place, list(numbers), places, texts, golds, links, _pairs(given, place))


def _pairs(given: Mapping, place: str) -> dict:
    listed = _items(given, "pairs", place, required=False)
    pairs: dict[tuple[Any, Any], tuple[float, ...]] = {}
    for entry in (
        ((*_ends(key), listed[key]) for key in listed) if isinstance(listed, Mapping) else listed
    ):
        if not isinstance(entry, list | tuple) or len(entry) != 3:
            raise ValueError(f"{place}: each of pairs must be [id, id, features], got {entry!r}.")
        here = f"{place}, pair {tuple(entry[:2])!r}"
        ends = _id(entry[0], f"{here}: each id"), _id(entry[1], f"{here}: each id")
        features = _vector(entry[2], f"{here}: features")
        if pairs.setdefault(ends, features) != features:
            raise ValueError(f"{here} is given twice, with different features.")
    return pairs


def _ends(key: Any) -> tuple:
    return key if isinstance(key, tuple) else (key,)
