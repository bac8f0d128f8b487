"""Score tags against a gold standard, even where the two tokenise the text differently."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ..selective.figures import Figures, class_figures, figures_table, group_figures
from .sentences import is_punctuation, normal


def matching(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    """The places of the words that two tokenisations of a sentence share."""
    if ours == theirs:
        return [(i, i) for i in range(len(ours))]
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return [(a + k, b + k) for a, b, size in blocks for k in range(size)]


def may_be_one_sentence(ours: Sequence[str], theirs: Sequence[str], n_shared: int) -> bool:
    """Whether two tokenisations share half their words, or most of their letters."""
    if 2 * n_shared >= len(ours):
        return True
    a, b = Counter("".join(ours)), Counter("".join(theirs))
    return (a & b).total() >= 0.8 * max(a.total(), b.total())


class GoldFigures(NamedTuple):
    """The figures of a `Report`, measured on the text itself."""

    overall: Figures
    by_class: dict[str, Figures]
    by_group: dict[str, Figures]
    accuracy: float  # of the best guesses, accepted or not
    n_unmatched: int  # words that the gold file tokenises otherwise, which are not scored
    without_punctuation: Figures | None = None
    n_miscut: int = 0  # words that a learnt tokeniser cut otherwise, which are scored as wrong

    def __str__(self) -> str:
        if not self.overall.size:
            return (
                "Nothing to score: no untagged word has a gold tag. `retag=True` ignores the text's "
                "tags."
            )
        rows = [*self.by_class.items(), *self.by_group.items(), ("all", self.overall)]
        if self.without_punctuation is not None:
            rows.insert(-1, ("without punctuation", self.without_punctuation))
        lines = ["Against the gold file:", *figures_table(rows)]
        lines.append(f"Best guesses are {self.accuracy:.1%} right.")
        if self.n_unmatched:
            lines.append(f"{self.n_unmatched:,} words are split otherwise there, and not scored.")
        if self.n_miscut:
            lines.append(f"{self.n_miscut:,} words are cut wrongly, and count as wrong.")
        return "\n".join(lines)


class _Outcome(NamedTuple):
    truth: str | None  # None for a word that is cut wrongly
    guess: str
    accepted: bool
    seen: bool
    is_punctuation: bool


class GoldCounts:
    """Running counts. A word with no guess, or with no tag in the gold file, is not scored."""

    def __init__(self, seen: Iterable[str]) -> None:
        self._seen = set(seen)
        self._counts: Counter[tuple[str | None, str, bool, bool, bool]] = Counter()  # `_Outcome`s
        self._n_unmatched = 0

    def add(
        self,
        words: Sequence[str],
        guesses: Sequence[str | None],
        accepted: Sequence[bool],
        truths: Sequence[str | None],
        pairs: Sequence[tuple[int, int]],
        *,
        covers_cuts: bool,
    ) -> None:
        """Count a sentence. `pairs` are the places of the words that it shares with the gold one."""
        found = {i: truths[j] for i, j in pairs}
        if not covers_cuts:
            self._n_unmatched += len(words) - len(pairs)
        for i, (word, guess) in enumerate(zip(words, guesses, strict=True)):
            is_scored = found[i] is not None if i in found else covers_cuts
            if guess is not None and is_scored:
                is_seen = normal(word) in self._seen
                self._counts[found.get(i), guess, accepted[i], is_seen, is_punctuation(word)] += 1

    def figures(self) -> GoldFigures:
        outcomes = {_Outcome(*key): n for key, n in self._counts.items()}
        sizes, taken, right = Counter[str](), Counter[str](), Counter[str]()
        for outcome, n in outcomes.items():
            if outcome.truth is not None:
                sizes[outcome.truth] += n
            if outcome.accepted:
                taken[outcome.guess] += n
                if outcome.guess == outcome.truth:
                    right[outcome.guess] += n

        def count(holds: Callable[[_Outcome], bool]) -> int:
            return sum(n for outcome, n in outcomes.items() if holds(outcome))

        def group(has: Callable[[_Outcome], bool]) -> Figures:
            return group_figures(
                size=count(has),
                accepted=count(lambda word: has(word) and word.accepted),
                right=count(lambda word: has(word) and word.accepted and word.guess == word.truth),
            )

        n_scored = self._counts.total()
        n_right = count(lambda word: word.guess == word.truth)
        return GoldFigures(
            overall=group_figures(n_scored, taken.total(), right.total()),
            by_class={
                tag: class_figures(sizes[tag], taken[tag], right[tag])
                for tag in sorted(sizes | taken)
            },
            by_group={
                "seen words": group(lambda word: word.seen),
                "unseen words": group(lambda word: not word.seen),
            },
            accuracy=n_right / n_scored if n_scored else float("nan"),
            n_unmatched=self._n_unmatched,
            without_punctuation=group(lambda word: not word.is_punctuation),
            n_miscut=n_scored - sizes.total(),
        )
