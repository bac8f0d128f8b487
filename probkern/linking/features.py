"""Features of one candidate, and of a pair of entities. Their names are part of the model file."""

import math
import operator
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

import numpy as np
from scipy import sparse

from .._run.blocks import spans
from .documents import Candidate, Document, EntityId, Mention, Pair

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
_BLOCK = 512  # entities whose shared links are counted at once

# A text that training linked to an entity. With None for the text, it is any link to that entity.
Link: TypeAlias = tuple[str | None, EntityId]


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


def gold_links(document: Document) -> list[Link]:
    """This document's links, each once."""
    links: list[Link] = []
    for text, gold in zip(document.texts, document.golds, strict=True):
        if gold is not None:
            links += [(" ".join(words_of(text)) or None, gold), (None, gold)]
    return list(dict.fromkeys(links))


def local_features(
    document: Document, memory: Mapping[Link, int], own_links: Container[Link]
) -> Iterable[list[float]]:
    """`own_links` are left out of the memory, so that training sees it as a new document would."""

    def times_seen(link: Link) -> int:
        count = memory.get(link, 0)
        return count - 1 if link in own_links else count

    context = {word for mention in document.mentions for word in words_of(mention.text)}
    for mention in document.mentions:
        text = " ".join(words_of(mention.text))
        seen = [times_seen((text, candidate.id)) for candidate in mention.candidates]
        all_seen = sum(seen)
        inlinks = [candidate.inlinks for candidate in mention.candidates]
        most, total = max(inlinks), sum(inlinks)
        origin = mention.candidates[0].features  # only differences count, and float32 keeps those
        for candidate, count in zip(mention.candidates, seen, strict=True):
            yield [
                math.log((1 + candidate.inlinks) / (1 + most)) / 4,
                candidate.inlinks / (total or 1),
                candidate.inlinks == most,
                *_matches(mention, candidate, context),
                count / (all_seen + 1),
                math.log1p(count) / 2,
                math.log1p(times_seen((None, candidate.id))) / 2,
                *map(operator.sub, candidate.features, origin),
            ]


def _matches(mention: Mention, candidate: Candidate, context: set[str]) -> list[float]:
    text = words_of(mention.text)
    words, name = _title(candidate.title)
    if not text or not words:
        return [0.0] * 9
    shared = len(set(text) & set(words))
    others = set(words) - set(text)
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
    document: Document, entities: list[Candidate], n_user_features: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs (a, b) with any feature, in order, as a's starts and b; and their features."""
    n = len(entities)
    number = {entity.id: i for i, entity in enumerate(entities)}

    def keys(pairs: Iterable[Pair]) -> np.ndarray:
        """Each pair of these entities as one number."""
        found = (number[a] * n + number[b] for a, b in pairs if a in number and b in number)
        return np.fromiter(found, np.int64)

    forward = keys(pair for pair in document.links if pair[0] != pair[1])
    backward = forward % n * n + forward // n
    with_itself = np.arange(n) * (n + 1)
    alike = _alike(entities)
    from_user = keys(document.pairs)
    pairs = np.unique(np.r_[with_itself, forward, backward, alike, from_user])
    a, b = np.divmod(pairs, n)
    to, back = np.isin(pairs, forward), np.isin(pairs, backward)
    rarity = 2 / np.log([entity.inlinks + math.e**2 for entity in entities])

    either = to | back
    linked = sparse.csr_array((np.ones(either.sum()), (a[either], b[either])), (n, n))
    degrees = np.sqrt(np.maximum(np.diff(linked.indptr), 1))
    starts = np.searchsorted(a, np.arange(n + 1))
    common = np.zeros(pairs.size)
    for block in spans(n, _BLOCK):
        some = slice(starts[block.start], starts[block.stop])
        common[some] = (linked[block] @ linked).toarray()[a[some] - block.start, b[some]]

    features = np.zeros((pairs.size, len(PAIR) + n_user_features), np.float32)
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
    if from_user.size:
        given = [v for (x, y), v in document.pairs.items() if x in number and y in number]
        features[np.searchsorted(pairs, from_user), len(PAIR) :] = given
    return starts, b.astype(np.uint32), features


def _alike(entities: list[Candidate]) -> np.ndarray:
    """Pairs with one qualifier, as in "(band)", or else with the same last two words."""
    groups = defaultdict(list)
    for i, entity in enumerate(entities):
        words, name = _title(entity.title)
        qualifier = words[len(name) :]
        if qualifier:
            groups[qualifier].append(i)
        elif len(words) > 2:
            groups[words[-2:]].append(i)
    kept = (group for group in groups.values() if len(group) <= _MOST_ALIKE)
    return np.array([a * len(entities) + b for g in kept for a in g for b in g if a != b], np.int64)
