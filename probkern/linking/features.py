"""Features of one candidate, and of a pair of entities. Their names are part of the model file."""

import math
import operator
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from scipy import sparse

from .documents import Candidate, Document, Mention

LOCAL = (
    "log in-links",
    "share of in-links",
    "most in-links",
    "title is the text",
    "title without its qualifier is the text",
    "title starts with the text",
    "title ends with the text",
    "text is the title's initials",
    "share of the text's words in the title",
    "share of the title's words in the text",
    "has a qualifier",
    "title's other words in other mentions",
    "share of this text's training links",
    "log training links of this text",
    "log training links of the entity",
)
PAIR = (
    "same entity",
    "links to",
    "linked from",
    "links both ways",
    "links to a rare page",
    "linked from a rare page",
    "shared links",
    "titles end alike",
)
_MOST_ALIKE = 300  # entities of one ending, past which it says nothing and costs their square


class Title(NamedTuple):
    words: tuple[str, ...]
    name: tuple[str, ...]  # before any bracket or comma


@lru_cache(2**16)
def words_of(text: str) -> tuple[str, ...]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+", plain.replace(".", "").casefold()))


@lru_cache(2**16)
def _title(title: str) -> Title:
    title = unquote(title)
    return Title(words_of(title), words_of(re.split(r"[(,]", title)[0]))


def gold_links(document: Document) -> Counter:
    """The (text, entity) and (None, entity) that this document has. Each counts once."""
    pairs = zip(document.texts, document.golds, strict=True)
    found = ((" ".join(words_of(text)), gold) for text, gold in pairs if gold is not None)
    return Counter(
        dict.fromkeys(
            (key for text, gold in found for key in ((text or None, gold), (None, gold))), 1
        )
    )


def local_features(document: Document, memory: dict, own: Counter) -> Iterable[list[float]]:
    """`own` is left out of the memory, so that training sees it as a new document would."""
    context = {word for mention in document.mentions for word in words_of(mention.text)}
    for mention in document.mentions:
        text, inlinks = words_of(mention.text), [c.inlinks for c in mention.candidates]
        keys = ((" ".join(text), c.id) for c in mention.candidates)
        seen = [memory.get(key, 0) - own[key] for key in keys]
        origin = mention.candidates[0].features  # only differences count, and float32 keeps those
        most, total, known = max(inlinks), sum(inlinks), sum(seen)
        for candidate, count in zip(mention.candidates, seen, strict=True):
            key = None, candidate.id
            yield [
                math.log((1 + candidate.inlinks) / (1 + most)) / 4,
                candidate.inlinks / (total or 1),
                candidate.inlinks == most,
                *_matches(mention, candidate, context),
                count / (known + 1),
                math.log1p(count) / 2,
                math.log1p(memory.get(key, 0) - own[key]) / 2,
                *map(operator.sub, candidate.features, origin),
            ]


def _matches(mention: Mention, candidate: Candidate, context: set[str]) -> list[float]:
    text, (words, name) = words_of(mention.text), _title(candidate.title)
    if not text or not words:
        return [0.0] * 9
    shared, others = len(set(text) & set(words)), set(words) - set(text)
    return [
        words == text,
        name == text,
        name[: len(text)] == text,
        name[-len(text) :] == text,
        len(name) > 1 and "".join(text) == "".join(word[0] for word in name if len(word) > 2),
        shared / len(set(text)),
        shared / len(set(words)),
        name != words,
        len(others & context) / (len(others) or 1),
    ]


def pair_features(
    document: Document, entities: list[Candidate], n_own: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs (a, b) with any feature, in order, as a's starts and b; and their features."""
    n, number = len(entities), {entity.id: i for i, entity in enumerate(entities)}

    def keys(pairs: Iterable[tuple[Any, Any]]) -> np.ndarray:
        found = (number[a] * n + number[b] for a, b in pairs if a in number and b in number)
        return np.fromiter(found, np.int64)

    forward = keys(pair for pair in document.links if pair[0] != pair[1])
    backward, own, alike = forward % n * n + forward // n, keys(document.pairs), _alike(entities)
    pairs = np.unique(np.r_[np.arange(n) * (n + 1), forward, backward, alike, own])
    a, b = np.divmod(pairs, n)
    to, back = np.isin(pairs, forward), np.isin(pairs, backward)
    rarity = 2 / np.log([entity.inlinks + math.e**2 for entity in entities])

    linked = sparse.csr_array((np.ones((to | back).sum()), (a[to | back], b[to | back])), (n, n))
    degrees = np.sqrt(np.maximum(np.diff(linked.indptr), 1))
    blocks = (slice(first, first + 512) for first in range(0, n, 512))
    starts, common = np.searchsorted(a, np.arange(n + 1)), np.zeros(pairs.size)
    for block in blocks:
        some = slice(starts[block.start], starts[min(block.stop, n)])
        common[some] = (linked[block] @ linked).toarray()[a[some] - block.start, b[some]]

    features = np.zeros((pairs.size, len(PAIR) + n_own), np.float32)
    features[:, : len(PAIR)] = np.c_[
        a == b,
        to,
        back,
        to & back,
        3 * to * rarity[b],
        3 * back * rarity[b],
        2 * (a != b) * common / (degrees[a] * degrees[b]),
        np.isin(pairs, alike),
    ]
    if own.size:
        given = [v for (x, y), v in document.pairs.items() if x in number and y in number]
        features[np.searchsorted(pairs, own), len(PAIR) :] = given
    return starts, b.astype(np.uint32), features


def _alike(entities: list[Candidate]) -> np.ndarray:
    """Pairs with one qualifier, as in "(band)", or else with the same last two words."""
    groups = defaultdict(list)
    for i, entity in enumerate(entities):
        words, name = _title(entity.title)
        if ending := words[len(name) :] or (words[-2:] if len(words) > 2 else ()):
            groups[ending].append(i)
    kept = (group for group in groups.values() if len(group) <= _MOST_ALIKE)
    return np.array([a * len(entities) + b for g in kept for a in g for b in g if a != b], np.int64)
