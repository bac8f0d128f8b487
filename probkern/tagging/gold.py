"""Score tags against a gold standard, even where the two tokenise the text differently."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ..selective.figures import Figures, class_figures, figures_table, group_figures
from .sentences import normal


def matching(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    """The places of the words that two tokenisations of a sentence share."""
    if ours == theirs:
        return [(i, i) for i in range(len(ours))]
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return [(a + k, b + k) for a, b, size in blocks for k in range(size)]


def _share_letters(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    a, b = Counter("".join(ours)), Counter("".join(theirs))
    return (a & b).total() >= 0.8 * max(a.total(), b.total())


class GoldFigures(NamedTuple):
    """The figures of a `Report`, measured on the text itself."""

    overall: Figures
    by_class: dict[str, Figures]
    by_group: dict[str, Figures]
    accuracy: float  # of the best guesses, accepted or not
    n_unmatched: int  # words that the gold file tokenises otherwise, which are not scored

    def __str__(self) -> str:
        if not self.overall.size:
            return (
                "Nothing to score: no untagged word has a gold tag. `retag=True` ignores the text's "
                "tags."
            )
        rows = [*self.by_class.items(), *self.by_group.items(), ("all", self.overall)]
        lines = ["Against the gold file:", *figures_table(rows)]
        lines.append(f"Best guesses are {self.accuracy:.1%} right.")
        if self.n_unmatched:
            lines.append(f"{self.n_unmatched:,} words are split otherwise there, and not scored.")
        return "\n".join(lines)


class _Outcome(NamedTuple):
    truth: str
    guess: str
    accepted: bool
    seen: bool


class GoldCounts:
    """Running counts. A word with no guess, or with no tag in the gold file, is not scored."""

    def __init__(self, seen: Iterable[str]) -> None:
        self._seen = set(seen)
        self._counts: Counter[tuple[str, str, bool, bool]] = Counter()  # as in `_Outcome`
        self._n_unmatched = 0

    def add(
        self,
        words: Sequence[str],
        guesses: Sequence[str | None],
        accepted: Sequence[bool],
        gold_words: Sequence[str],
        truths: Sequence[str | None],
    ) -> bool:
        """Count a sentence, and say whether the gold one can be the same sentence."""
        pairs = matching(words, gold_words)
        self._n_unmatched += len(words) - len(pairs)
        for i, j in pairs:
            guess, truth = guesses[i], truths[j]
            if guess is not None and truth is not None:
                self._counts[truth, guess, accepted[i], normal(words[i]) in self._seen] += 1
        return 2 * len(pairs) >= len(words) or _share_letters(words, gold_words)

    def figures(self) -> GoldFigures:
        outcomes = {_Outcome(*key): n for key, n in self._counts.items()}
        sizes, taken, right = Counter[str](), Counter[str](), Counter[str]()
        for outcome, n in outcomes.items():
            sizes[outcome.truth] += n
            if outcome.accepted:
                taken[outcome.guess] += n
                if outcome.guess == outcome.truth:
                    right[outcome.guess] += n

        def count(holds: Callable[[_Outcome], bool]) -> int:
            return sum(n for outcome, n in outcomes.items() if holds(outcome))

        def group(seen: bool) -> Figures:
            return group_figures(
                size=count(lambda word: word.seen == seen),
                accepted=count(lambda word: word.seen == seen and word.accepted),
                right=count(
                    lambda word: word.seen == seen and word.accepted and word.guess == word.truth
                ),
            )

        n_right = count(lambda word: word.guess == word.truth)
        return GoldFigures(
            overall=group_figures(sizes.total(), taken.total(), right.total()),
            by_class={
                tag: class_figures(sizes[tag], taken[tag], right[tag])
                for tag in sorted(sizes | taken)
            },
            by_group={"seen words": group(seen=True), "unseen words": group(seen=False)},
            accuracy=n_right / sizes.total() if sizes else float("nan"),
            n_unmatched=self._n_unmatched,
        )
