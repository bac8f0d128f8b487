"""The warnings that are particular to a tagger."""

from dataclasses import dataclass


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
