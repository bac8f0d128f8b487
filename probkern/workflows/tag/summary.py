"""What `tag_file` returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..._run.checks import listing
from ...io.corpora.formats import DESCRIPTIONS, Format
from ...selective.figures import Figures
from ...selective.report import Notice, Report
from ...tagging.calibration.shift import Difference
from ...tagging.gold import GoldFigures
from .stream import Suggestion

_MOST_SUSPECTS_SHOWN = 5
_MOST_TAGS_SHOWN = 8
_MOST_CHARACTERS_SHOWN = 70


class Suspect(NamedTuple):
    """A given tag that the held-out model confidently contradicts."""

    file: str
    line: int  # of the sentence's first word
    number: int  # of the word in its sentence, from 1
    word: str
    given: str
    other: str

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}, word {self.number}"
        return f"{place}: {self.word!r} is {self.given}, looks like {self.other}"


class ReadAs(NamedTuple):
    name: str
    format: Format
    encoding: str

    def __str__(self) -> str:
        return f"Read {self.name} as {DESCRIPTIONS[self.format]}, in {self.encoding}."


class LearntFromText(NamedTuple):
    n_sentences: int

    def __str__(self) -> str:
        return (
            f"Learnt from {self.n_sentences:,} sentences of the text too, but set no threshold on "
            "them."
        )


class UnknownTags(NamedTuple):
    first_lines: dict[str, int]

    def __str__(self) -> str:
        tags = sorted(self.first_lines)
        shown = [f"{tag!r} (sentence at line {self.first_lines[tag]})" for tag in tags]
        if len(shown) > _MOST_TAGS_SHOWN:
            shown[_MOST_TAGS_SHOWN:] = ["…"]
        return f"The text has tags that the tagger does not know: {', '.join(shown)}."


class NotUniversal(NamedTuple):
    tags: list[str]

    def __str__(self) -> str:
        tags = listing(self.tags, 5)
        return f"UPOS is filled from tags that are not universal ({tags}): see `column`."


class WithdrawnTags(NamedTuple):
    n_words: int

    def __str__(self) -> str:
        return (
            f"{self.n_words:,} of the blank words had a tag that was predicted again, and did not "
            "pass."
        )


class Guessed(NamedTuple):
    n_words: int

    def __str__(self) -> str:
        return (
            f"{self.n_words:,} of the blank words were given their best guess all the same. They "
            "have Status=guess in MISC, and are outside the promise."
        )


class AuditWaits(NamedTuple):
    lines: list[int]

    def __str__(self) -> str:
        return (
            f"Audit: tag every word that has Status=audit in MISC, in {len(self.lines):,} sentences "
            f"(lines {listing(self.lines, 8)}), and mend any wrong cut there. Then run again on "
            "this output. The audit is not used until it is whole."
        )


class AuditUsed(NamedTuple):
    n_sentences: int

    def __str__(self) -> str:
        return f"The threshold was set on the audit's {self.n_sentences:,} sentences alone."


@dataclass(frozen=True)
class AuditAdvised:
    def __str__(self) -> str:
        return "For a promise about this text, draw sentences to tag with `audit=100`."


@dataclass(frozen=True)
class CutEarlier:
    def __str__(self) -> str:
        return (
            "The words were taken as rightly cut. If an earlier run cut them from raw text and no "
            "one has checked them, the promise does not cover its errors."
        )


class SomewhatUnlike(NamedTuple):
    unseen: Difference

    def __str__(self) -> str:
        return (
            f"The text is somewhat unlike the tagged sentences ({self.unseen}), which can cost a "
            "point or two of precision. To test that, draw sentences to tag with `audit=100`."
        )


class WithoutPunctuation(NamedTuple):
    n_tagged: int
    n_blank: int
    held_out: Figures | None

    def __str__(self) -> str:
        n = self.n_tagged + self.n_blank
        share = self.n_tagged / max(n, 1)
        text = f"Without punctuation: tagged {self.n_tagged:,} of {n:,} words ({share:.0%})."
        if self.held_out is None or not self.held_out.accepted:
            return text
        return (
            f"{text} Held out, {self.held_out.precision:.1%} of such tags were right (an estimate)."
        )


@dataclass(frozen=True, eq=False)
class TagSummary:
    """What `tag_file` did. ``print`` it for the summary that ``probkern tag`` gives.

    Attributes
    ----------
    n_tagged, n_blank : int
        The words that were tagged, and those that were left blank or, with `all`, only guessed.
    n_given : int
        The tags that people gave, which were kept.
    promise : str or None
        The precision guarantee for this text, with its assumption. None if nothing can be accepted,
        or if the text shows a distribution shift. Words may then be tagged all the same.
    warnings : list of str
    notes : list of str
        How the files were read, and what was odd about their tags.
    report : Report
        The tagger's, as it stands for this text.
    gold : named tuple or None
        Against the gold file: ``overall``, ``by_class`` and ``by_group`` as in `Report`, the
        ``accuracy`` of the best guesses, and ``n_unmatched`` words that it tokenises otherwise. Those
        are not scored, but the ``n_miscut`` that a learnt tokeniser cut wrongly count as wrong.
        ``without_punctuation`` is as ``overall``.
    suspects : list of named tuple
        The given tags most likely wrong, as (file, line, number, word, given, other). The line is
        that of the sentence's first word, and the number counts its words from 1.
    suggestions : list of int
        The first line, in the output, of each sentence most worth tagging next, the best first.
    to_audit : list of int
        The same for each sentence of the audit that has a word still to be tagged.
    n_audited : int
        The sentences of the audit, if the threshold was set on them.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> train, text = folder / "train.txt", folder / "text.txt"
    >>> _ = train.write_text("".join(f"the/DET thing{i}/NOUN\\n" for i in range(100)))
    >>> _ = text.write_text("the end\\n")
    >>> summary = pk.tag_file(text, train=train, output=folder / "out.conllu", method="bounds")
    >>> summary.n_tagged, summary.n_blank, summary.suggestions
    (1, 1, [3])
    """

    n_tagged: int
    n_blank: int
    n_given: int
    report: Report = field(repr=False)
    gold: GoldFigures | None = field(repr=False)
    suspects: list[Suspect] = field(repr=False)
    to_audit: list[int] = field(repr=False)
    n_audited: int = field(repr=False)
    _without_punctuation: WithoutPunctuation = field(repr=False)
    _suggestions: list[Suggestion] = field(repr=False)
    _tag_notes: list[Notice] = field(repr=False)
    _file_notes: list[Notice] = field(repr=False)

    @property
    def promise(self) -> str | None:
        return self.report.promise

    @property
    def warnings(self) -> list[str]:
        return self.report.warnings

    @property
    def notes(self) -> list[str]:
        return [str(note) for note in (*self._tag_notes, *self._file_notes)]

    @property
    def suggestions(self) -> list[int]:
        return [suggestion.line for suggestion in self._suggestions]

    def __str__(self) -> str:
        n = self.n_tagged + self.n_blank
        lines = [
            f"Tagged {self.n_tagged:,} of {n:,} words ({self.n_tagged / max(n, 1):.0%}), and left "
            f"{self.n_blank:,} blank. Kept {self.n_given:,} given tags.",
            str(self._without_punctuation),
            str(self.report),
            *map(str, self._tag_notes),
        ]
        if self.gold is not None:
            lines.append(str(self.gold))
        if self._suggestions:
            lines.append("Most worth tagging next, by line of the output:")
        for _, line, text in self._suggestions:
            more = "…" if len(text) > _MOST_CHARACTERS_SHOWN else ""
            lines.append(f"  line {line}: {text[:_MOST_CHARACTERS_SHOWN]}{more}")
        lines += map(str, self._file_notes)
        if self.suspects:
            lines.append("Given tags most likely wrong:")
            lines += [f"  {suspect}" for suspect in self.suspects[:_MOST_SUSPECTS_SHOWN]]
        return "\n".join(lines)
