"""The warnings that are particular to a tagger."""

from dataclasses import dataclass

from .._run.checks import listing


@dataclass(frozen=True)
class CopiedSentences:
    count: int

    def __str__(self) -> str:
        return f"{self.count:,} tagged sentences are copies of others, and count once."


@dataclass(frozen=True)
class PartlyTagged:
    def __str__(self) -> str:
        return (
            "Most tags are in partly tagged sentences. The promise holds only if the tagged words "
            "were picked at random, not for being easy."
        )


@dataclass(frozen=True)
class CutByRules:
    def __str__(self) -> str:
        return (
            "The text was split into words by rules, and the promise does not cover their errors. "
            "To cover them, give tagged sentences in CoNLL-U with # text or SpaceAfter=No."
        )


@dataclass(frozen=True)
class NoRawText:
    count: int

    def __str__(self) -> str:
        return (
            f"{self.count:,} tagged sentences show no raw text, or a # text that their words do not "
            "spell. The threshold for raw text is set on the others."
        )


@dataclass(frozen=True)
class LexiconFromSample:
    count: int

    def __str__(self) -> str:
        return (
            "The lexicon seems to be made from the tagged sentences, which would make their test "
            f"too easy. Its entries for {self.count:,} of their rare words were left out."
        )


@dataclass(frozen=True)
class UnmatchedLexicon:
    tags: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"Most tags of the lexicon are not those of the tagged sentences ({listing(self.tags, 5)}). "
            "It helps more if they are spelt alike."
        )


@dataclass(frozen=True)
class CutsNotAudited:
    def __str__(self) -> str:
        return (
            "This tagger was audited on tokenised text, so nothing is promised for raw text. Audit "
            "this text too."
        )
