"""Multiword tokens: which pieces stand for other words, and which are written as one token."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..sentences import normal
from .characters import Kind, kind_of

# An ending to take off a piece, what to put in its place, and the words that follow.
Rewrite = tuple[str, ...]
_SAME: Rewrite = ("", "")
_LONGEST_ENDING = 5
_BACK_OFF = 0.7  # how many examples the estimate from a shorter ending is worth


def _rewrite_between(form: str, words: Sequence[str]) -> Rewrite:
    first, *others = map(normal, words)
    if not others:  # a token of one word has that word as its form
        return _SAME
    stem = max(size for size in range(len(form) + 1) if first.startswith(form[:size]))
    return (form[stem:], first[stem:], *others)


def _endings(form: str) -> list[str]:
    """The shortest first. The last is the whole form, after a space."""
    return [*(form[-size:] for size in range(1, min(len(form), _LONGEST_ENDING + 1))), f" {form}"]


def _applied(rewrite: Rewrite, surface: str, form: str) -> tuple[str, ...]:
    ending, replacement, *others = rewrite
    words = [form[: len(form) - len(ending)] + replacement, *others]
    if len(form) == len(surface) and "".join(words) == form:
        return tuple(surface[a:b] for a, b in pairwise([0, *accumulate(map(len, words))]))
    if surface[0].isupper():
        words[0] = words[0].capitalize()
    return tuple(words)


class Expansions(NamedTuple):
    """How often each rewrite was seen: on the forms with each ending, and on the uses of each form."""

    counts: dict[str, dict[Rewrite, int]]

    def expand(self, surface: str) -> tuple[tuple[str, ...], float]:
        """The likeliest words of a piece, and their probability."""
        form = normal(surface)
        if " " in form or not (form[-1] in self.counts or f" {form}" in self.counts):
            return (surface,), 1.0
        chances = {_SAME: 1.0}
        for ending in _endings(form):
            if counts := self.counts.get(ending):
                total = sum(counts.values()) + _BACK_OFF
                chances = {
                    rewrite: (counts.get(rewrite, 0) + _BACK_OFF * chances.get(rewrite, 0)) / total
                    for rewrite in chances | counts
                }
        # A rewrite must fit the form's ending, and leave a word.
        fitting = [r for r in chances if form.endswith(r[0]) and (r[1] or r[0] != form)]
        best = max(fitting, key=chances.__getitem__)
        chance = chances[best] / sum(chances[rewrite] for rewrite in fitting)
        return (surface,) if best == _SAME else _applied(best, surface, form), chance


def rewrites_of(pieces: Iterable[tuple[str, Sequence[str]]]) -> list[tuple[str, Rewrite]]:
    """The form and the rewrite of each piece, from its surface and its words."""
    forms = ((normal(surface), words) for surface, words in pieces)
    return [
        (form, _SAME if len(words) == 1 else _rewrite_between(form, words)) for form, words in forms
    ]


def _is_general(form: str, rewrite: Rewrite) -> bool:
    """With no stem to speak of, as in "au" or "del", a rewrite says nothing about other forms."""
    return len(form) - len(rewrite[0]) > 2


def learn_expansions(examples: Iterable[tuple[str, Rewrite]]) -> Expansions:
    uses = Counter(examples)
    changed = [(form, rewrite) for form, rewrite in uses if rewrite != _SAME]
    changed_forms = {form for form, _ in changed}
    last_letters = {form[-1] for form, rewrite in changed if _is_general(form, rewrite)}
    counts: dict[str, dict[Rewrite, int]] = defaultdict(dict)
    for (form, rewrite), n in uses.items():
        if form in changed_forms or form[-1] in last_letters:
            counts[f" {form}"][rewrite] = n
        if form[-1] in last_letters and (rewrite == _SAME or _is_general(form, rewrite)):
            for ending in _endings(form)[:-1]:
                counts[ending][rewrite] = counts[ending].get(rewrite, 0) + 1
    return Expansions(dict(counts))


def _join_keys(left: str, right: str) -> tuple[str, str, str]:
    sides = (kind_of(left[-1]), kind_of(right[0]))
    kinds = "".join("a" if k <= Kind.CASELESS or k == Kind.ATTACHED else f"{k:x}." for k in sides)
    return kinds, f"{kinds} {normal(left)} ", f"{kinds}  {normal(right)}"


class Joins(NamedTuple):
    """For pieces that meet with no space: how many more times they were in one token than in two."""

    votes: dict[str, int]  # by the kinds of their characters, and then with either piece

    def are_one_token(self, left: str, right: str) -> bool:
        by_kinds, by_left, by_right = (self.votes.get(key, 0) for key in _join_keys(left, right))
        return (by_left + by_right or by_kinds) > 0


def learn_joins(meetings: Iterable[tuple[str, str, bool]]) -> Joins:
    """From each two pieces that meet, and whether they are in one token."""
    uses = Counter(meetings)
    votes: Counter[str] = Counter()
    if any(is_one for _, _, is_one in uses):
        for (left, right, is_one), n in uses.items():
            for key in _join_keys(left, right):
                votes[key] += n if is_one else -n
    return Joins(dict(votes))
