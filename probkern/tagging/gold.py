"""Score tags against a gold standard, even where the two split the text differently."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from ..selective.figures import class_figures, figures_table, group_figures
from .sentences import normal


def matching(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    """The places of the words that two splittings of a sentence share."""
    if ours == theirs:
        return [(i, i) for i in range(len(ours))]
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return [(a + k, b + k) for a, b, size in blocks for k in range(size)]


class Scores:
    """Running counts. A word that came with its tag, or has none in the gold file, is not scored."""

    def __init__(self, seen: Sequence[str]) -> None:
        self._seen = set(seen)
        self._counts = Counter[tuple[str, str, bool, bool]]()  # truth, guess, accepted, seen
        self.unmatched = 0

    def add(
        self,
        words: Sequence[str],
        guesses: Sequence[str | None],
        accepted: Sequence[bool],
        gold: Sequence[str],
        truths: Sequence[str | None],
    ) -> float:
        """Count a sentence, and give the share of its words that the gold one has too."""
        pairs = matching(words, gold)
        self.unmatched += len(words) - len(pairs)
        for i, j in pairs:
            if (guess := guesses[i]) is not None and (truth := truths[j]) is not None:
                self._counts[truth, guess, accepted[i], normal(words[i]) in self._seen] += 1
        return len(pairs) / len(words)

    def lines(self) -> list[str]:
        sizes, taken, right = Counter[object](), Counter[object](), Counter[object]()
        for (truth, guess, accepted, seen), n in self._counts.items():
            sizes.update({truth: n, seen: n, None: n})
            taken.update(dict.fromkeys((guess, seen, None), n * accepted))
            right.update(dict.fromkeys((guess, seen, None), n * (accepted and truth == guess)))
        if not sizes:
            return [
                "Nothing to score: no untagged word has a gold tag. --retag ignores the text's tags."
            ]
        tags = sorted(tag for tag in {*sizes, *+taken} if isinstance(tag, str))
        rows = [(tag, class_figures(sizes[tag], taken[tag], right[tag])) for tag in tags]
        groups = ("seen words", True), ("unseen words", False), ("all", None)
        rows += [(name, group_figures(sizes[key], taken[key], right[key])) for name, key in groups]
        accuracy = (
            sum(n for (truth, guess, *_), n in self._counts.items() if truth == guess) / sizes[None]
        )
        lines = [
            "Against the gold file:",
            *figures_table(rows),
            f"Best guesses are {accuracy:.1%} right.",
        ]
        return lines + [
            f"{self.unmatched:,} words are split otherwise there, and not scored."
        ] * bool(self.unmatched)
