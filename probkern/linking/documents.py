"""Check a user's document, and put it in an order that does not depend on theirs."""

import math
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from typing import NamedTuple, TypeAlias, TypeGuard

import numpy as np

from .._run.checks import is_missing

EntityId: TypeAlias = int | str
Pair: TypeAlias = tuple[EntityId, EntityId]

# Of one document, without repeated mentions.
MAX_MENTIONS = 1_000
MAX_CANDIDATES = 50_000


class Candidate(NamedTuple):
    id: EntityId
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
    golds: list[EntityId | None]
    links: set[Pair]
    pairs: dict[Pair, tuple[float, ...]]


class Widths(NamedTuple):
    """How many features of the user's own a candidate has, and a pair."""

    local: int
    pair: int


def id_order(value: EntityId) -> tuple[bool, EntityId]:
    """A key that sorts integers before strings."""
    return isinstance(value, str), value


def each_document(documents: object) -> Iterable[Document]:
    if not _is_list(documents):
        raise TypeError(f"Pass a list of documents, each a dict, got {type(documents).__name__}.")
    return (_document(document, f"Document {i}") for i, document in enumerate(documents))


def first_widths(documents: list[Document]) -> Widths:
    """Those of the first candidate and the first pair."""
    local = (c.features for d in documents for m in d.mentions for c in m.candidates)
    pairs = (features for d in documents for features in d.pairs.values())
    return Widths(local=len(next(local, ())), pair=len(next(pairs, ())))


def check_widths(document: Document, wanted: Widths) -> None:
    def refuse(place: str, found: int, expected: int) -> None:
        raise ValueError(
            f"{document.name}, {place} has {found} features, but training began with {expected}."
        )

    for i, mention in enumerate(document.mentions):
        for candidate in mention.candidates:
            if len(candidate.features) != wanted.local:
                place = f"mention {document.places.index(i)}, id {candidate.id!r}"
                refuse(place, len(candidate.features), wanted.local)
    for ends, features in document.pairs.items():
        if len(features) != wanted.pair:
            refuse(f"pair {ends!r}", len(features), wanted.pair)


def _is_list(value: object) -> TypeGuard[Iterable]:
    """Whether it gives its items in a loop, and not its letters, keys or column names."""
    if type(value) is list:
        return True
    is_other = isinstance(value, str | bytes | Mapping) or hasattr(value, "columns")
    return not is_other and isinstance(value, Iterable) and np.iterable(value)


def _optional(owner: Mapping, key: str) -> object:
    """None if it is absent, or NaN or NA as in a data frame's records."""
    value = owner.get(key)
    if type(value) in (int, str, list) or np.iterable(value):
        return value
    return None if is_missing(value) else value


def _items(owner: object, key: str, place: str, *, required: bool = True) -> Iterable:
    if not isinstance(owner, Mapping):
        raise TypeError(f"{place} must be a dict, got {type(owner).__name__}.")
    if required and key not in owner:
        raise ValueError(f"{place} has no {key!r}.")
    items = _optional(owner, key)
    if items is None:
        return ()
    if _is_list(items):
        return items
    if isinstance(items, Mapping) and (key in ("links", "pairs") or not items):
        return items
    raise TypeError(f"{place}: {key} must be a list, got {type(items).__name__}.")


def _id(value: object, place: str) -> EntityId:
    if type(value) is int:
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        if abs(value) >= 2**53:
            raise ValueError(
                f"{place} is {value!r}, and so large a float has lost its last digits."
            )
        return int(value)
    raise ValueError(f"{place} must be an integer or a string, got {value!r}.")


def _text(owner: Mapping, key: str, place: str) -> str:
    text = _optional(owner, key)
    if not isinstance(text, str | None):
        raise TypeError(f"{place}: {key} must be a string, got {text!r}.")
    return text or ""


def _vector(values: object, place: str) -> tuple[float, ...]:
    if _is_list(values) and not isinstance(values, Set):
        numbers = tuple(values)
        if all(isinstance(v, Real | np.bool_) and -1e30 < float(v) < 1e30 for v in numbers):
            return tuple(map(float, numbers))
    raise ValueError(f"{place} must be a list of numbers within ±1e30, got {values!r}.")


def _link_targets(candidate: Mapping, place: str) -> Iterable:
    """A dict gives its keys, but for those with a flag or a count that says there is no link."""
    targets = _items(candidate, "links", place, required=False)
    if isinstance(targets, Mapping):
        return [t for t, v in targets.items() if not (isinstance(v, Real | np.bool_) and v == 0)]
    return targets


def _candidate(given: Mapping, place: str, links: set[Pair]) -> Candidate:
    """Its links are added to the document's."""
    targets = _link_targets(given, place)
    own = _id(given.get("id"), f"{place}: id")
    inlinks = _optional(given, "inlinks")
    if inlinks is None:
        inlinks = 0
    if not (isinstance(inlinks, Real | int) and 0 <= float(inlinks) < math.inf):
        raise ValueError(f"{place}: inlinks must be a count, got {inlinks!r}.")
    links.update((own, t if type(t) is int else _id(t, f"{place}: each link")) for t in targets)
    features = _optional(given, "features")
    return Candidate(
        id=own,
        title=_text(given, "title", place),
        inlinks=float(inlinks),
        features=() if features is None else _vector(features, f"{place}: features"),
    )


def _mention(given: Mapping, place: str, links: set[Pair]) -> Mention:
    by_id: dict[EntityId, Candidate] = {}
    for i, entry in enumerate(_items(given, "candidates", place)):
        candidate = _candidate(entry, f"{place}, candidate {i}", links)
        if by_id.setdefault(candidate.id, candidate) != candidate:
            raise ValueError(f"{place} has two different candidates with the id {candidate.id!r}.")
    candidates = tuple(by_id[key] for key in sorted(by_id, key=id_order))
    return Mention(_text(given, "text", place), candidates)


def _document(given: Mapping, place: str) -> Document:
    mentions, golds = [], []
    links: set[Pair] = set()
    for i, entry in enumerate(_items(given, "mentions", place)):
        here = f"{place}, mention {i}"
        mentions.append(_mention(entry, here, links))
        gold = _optional(entry, "gold")
        golds.append(None if gold is None else _id(gold, f"{here}: gold"))
    distinct = list(dict.fromkeys(mention for mention in mentions if mention.candidates))
    n_candidates = sum(len(mention.candidates) for mention in distinct)
    if len(distinct) > MAX_MENTIONS or n_candidates > MAX_CANDIDATES:
        raise ValueError(
            f"{place} has {len(distinct):,} distinct mentions with {n_candidates:,} candidates, but "
            f"the limits are {MAX_MENTIONS:,} and {MAX_CANDIDATES:,}. Split it."
        )
    numbers = {mention: i for i, mention in enumerate(distinct)}
    document = Document(
        name=place,
        mentions=distinct,
        places=[numbers.get(mention) for mention in mentions],
        texts=[mention.text for mention in mentions],
        golds=golds,
        links=links,
        pairs=_pairs(given, place),
    )
    _check_id_types(document)
    return document


def _check_id_types(document: Document) -> None:
    """Refuse "12" where the candidate is 12, or the reverse. It would match nothing, in silence."""
    ids = {candidate.id for mention in document.mentions for candidate in mention.candidates}
    kinds = set(map(type, ids))
    if len(kinds) != 1:
        return
    (kind,) = kinds
    strays = {
        "link": [target for _, target in document.links if type(target) is not kind],
        "pair's id": [end for ends in document.pairs for end in ends if type(end) is not kind],
    }
    if any(strays.values()):
        by_spelling = {str(known): known for known in ids}
        for role, values in strays.items():
            for value in values:
                if str(value) in by_spelling:
                    raise _mismatch(document.name, role, value, by_spelling[str(value)])


def check_golds(document: Document) -> None:
    """The same for the golds, which only fitting and scoring read."""
    for i, (place, gold) in enumerate(zip(document.places, document.golds, strict=True)):
        if place is None or gold is None:
            continue
        ids = [candidate.id for candidate in document.mentions[place].candidates]
        if gold not in ids:
            for known in ids:
                if str(known) == str(gold):
                    raise _mismatch(f"{document.name}, mention {i}", "gold", gold, known)


def _mismatch(place: str, role: str, value: EntityId, known: EntityId) -> ValueError:
    return ValueError(
        f"{place}: the {role} {value!r} is not the candidate {known!r}. Give ids of one type."
    )


def _pairs(given: Mapping, place: str) -> dict[Pair, tuple[float, ...]]:
    entries = _items(given, "pairs", place, required=False)
    if isinstance(entries, Mapping):
        entries = [(*_ends(key), features) for key, features in entries.items()]
    pairs: dict[Pair, tuple[float, ...]] = {}
    for entry in entries:
        if not isinstance(entry, list | tuple) or len(entry) != 3:
            raise ValueError(f"{place}: each of pairs must be [id, id, features], got {entry!r}.")
        here = f"{place}, pair {tuple(entry[:2])!r}"
        ends = _id(entry[0], f"{here}: each id"), _id(entry[1], f"{here}: each id")
        features = _vector(entry[2], f"{here}: features")
        if pairs.setdefault(ends, features) != features:
            raise ValueError(f"{here} is given twice, with different features.")
    return pairs


def _ends(key: object) -> tuple:
    return key if isinstance(key, tuple) else (key,)
