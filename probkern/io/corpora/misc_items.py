"""What a run writes in CoNLL-U's tag column and in MISC, and what a later run reads from that."""

import unicodedata
from collections.abc import Iterable, Iterator
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from .conllu import Block

if TYPE_CHECKING:  # reading a corpus does not load the tagger
    from ...tagging.decisions import Decisions

_SUFFIXES = ("", "Score", "Candidates", "Bound", "CandidateBounds", "Cut", "Status")
_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in "%|,="}
_THOUSANDTHS = [f"{n / 1000:g}" for n in range(1001)]
_SURE_CUT = 990  # thousandths

Change = tuple[str, str] | None  # a word's tag and our items, or None to leave its line alone


class Mark(StrEnum):
    """What a person did to a word after a run. The values are written in MISC."""

    CHOSEN = "chosen"  # gave it a tag
    CLEARED = "cleared"  # took its tag off
    AUDIT = "audit"  # has yet to tag it, in a sentence that was drawn for the audit
    AUDITED = "audited"  # gave it a tag there


class History(NamedTuple):
    """A sentence's tags, told apart from those that an earlier run wrote."""

    tags: list[str | None]  # by a person
    marks: list[Mark | None]
    touched: bool  # whether a run has been over the sentence, which is then no random sample

    @property
    def is_audit(self) -> bool:
        return Mark.AUDIT in self.marks or Mark.AUDITED in self.marks

    def as_audit(self) -> "History":
        """With every word marked, but those that had a person's tag before the sentence was drawn."""
        was_drawn = self.is_audit
        marks: list[Mark | None] = []
        for tag, mark in zip(self.tags, self.marks, strict=True):
            if tag is None:
                marks.append(Mark.AUDIT)
            else:
                marks.append(Mark.AUDITED if was_drawn and mark is not Mark.CHOSEN else Mark.CHOSEN)
        return History(self.tags, marks, touched=True)

    @classmethod
    def blank(cls, n_words: int) -> "History":
        return cls([None] * n_words, [None] * n_words, touched=False)


class Status(Enum):
    """What became of a word."""

    GIVEN = auto()
    TAGGED = auto()
    ABSTAINED = auto()
    CLEARED = auto()  # or waiting for the audit


def _prefix(column: str) -> str:
    """The start of the name of every item that a run adds to MISC."""
    return f"Pk{column.capitalize()}"


def _is_ours(item: str, prefix: str) -> bool:
    return item.startswith(prefix) and item[len(prefix) :].partition("=")[0] in _SUFFIXES


def read_history(block: Block, column: str) -> History:
    prefix = _prefix(column)
    tags = block.tags(column)
    marks: list[Mark | None] = [None] * len(tags)
    touched = False
    for i, misc in enumerate(block.values("misc")):
        if prefix not in misc:
            continue
        items = (item.partition("=") for item in misc.strip().split("|") if _is_ours(item, prefix))
        ours = {name: value for name, _, value in items}
        if not ours:
            continue
        touched = True
        if ours.get(f"{prefix}Status") in (Mark.AUDIT, Mark.AUDITED):
            marks[i] = Mark.AUDIT if tags[i] is None else Mark.AUDITED
        elif prefix in ours and unquote(ours[prefix]) == tags[i]:
            tags[i] = None
        elif tags[i] is not None:
            marks[i] = Mark.CHOSEN
        elif prefix in ours or ours.get(f"{prefix}Status") == Mark.CLEARED:
            marks[i] = Mark.CLEARED
    history = History(tags, marks, touched)
    # A word that a person added to an audit's sentence, to mend a cut, belongs to the audit too.
    return history.as_audit() if history.is_audit else history


def accepted_earlier(block: Block, column: str) -> list[bool]:
    """Whether each word has a tag, other than a mere guess."""
    guess = f"{_prefix(column)}Status=guess"
    words = zip(block.tags(column), block.values("misc"), strict=True)
    return [tag is not None and guess not in misc for tag, misc in words]


def check_tags(tags: Iterable[str]) -> None:
    for tag in tags:
        if tag.split() != [tag]:
            raise ValueError(f"The tag {tag!r} has a space in it, which CoNLL-U does not allow.")


def check_writable(block: Block, column: str, name: str) -> None:
    for needed in (column, "misc"):
        if block.fields and needed not in block.columns:
            raise ValueError(
                f"{name}, line {block.line}: global.columns has no {needed.upper()} column to "
                "write in."
            )


def by_person(tag: str | None, column: str, mark: Mark | None = None) -> Change:
    """The change for a word to which a person gave this tag, or none, after a run."""
    mark = mark or (Mark.CHOSEN if tag else Mark.CLEARED)
    return tag or "_", f"{_prefix(column)}Status={mark}"


def changes_of(
    decisions: "Decisions", column: str, marks: Iterable[Mark | None], *, guess_all: bool
) -> Iterator[tuple[Status, Change]]:
    """Each word's status and change. `marks` are those of its `History`."""
    prefix = _prefix(column)
    if decisions.fitted.goal.by_bounds:
        score_item, candidates_item = f"{prefix}Bound", f"{prefix}CandidateBounds"
    else:
        score_item, candidates_item = f"{prefix}Score", f"{prefix}Candidates"
    names = decisions.names.tolist()
    escaped = [name.translate(_ESCAPES) for name in names]
    # Rounded down to thousandths, so that a bound stays one.
    chances, scores, cut_chances = (
        (1000 * values + 1e-7).astype(int).tolist()
        for values in (decisions.chances, decisions.stated_scores, decisions.cut_chances)
    )
    least_listed = round(1000 * decisions.LEAST_LISTED)
    words = zip(
        marks,
        decisions.given.tolist(),
        decisions.accepted.tolist(),
        decisions.best.tolist(),
        chances,
        scores,
        cut_chances,
        strict=True,
    )
    for mark, given, accepted, best, best_chances, score, cut_chance in words:
        if mark:
            yield Status.GIVEN if given else Status.CLEARED, by_person(given, column, mark)
        elif given:
            yield Status.GIVEN, None
        elif accepted:
            items = f"{prefix}={escaped[best[0]]}|{score_item}={_THOUSANDTHS[score]}"
            yield Status.TAGGED, (names[best[0]], items)
        else:
            listed = [
                f"{escaped[tag]}:{_THOUSANDTHS[chance]}"
                for tag, chance in zip(best, best_chances, strict=True)
                if chance >= least_listed or tag == best[0]
            ]
            items = f"{candidates_item}={','.join(listed)}"
            if cut_chance < _SURE_CUT:
                items += f"|{prefix}Cut={_THOUSANDTHS[cut_chance]}"
            if guess_all:
                items = f"{prefix}={escaped[best[0]]}|{items}|{prefix}Status=guess"
            yield Status.ABSTAINED, (names[best[0]] if guess_all else "_", items)


def rewritten(block: Block, column: str, changes: Iterable[Change]) -> str:
    """The block in NFC, with each word's change made in place of an earlier run's."""
    prefix = _prefix(column)
    lines = block.lines.copy()
    for place, fields, change in zip(block.places, block.fields, changes, strict=True):
        if change is None:
            continue
        tag, items = change
        misc = fields[block.columns["misc"]]
        if prefix in misc:
            misc = "|".join(item for item in misc.split("|") if not _is_ours(item, prefix))
        if misc.strip() not in ("", "_"):
            items = f"{misc}|{items}"
        fields = fields.copy()
        fields[block.columns[column]] = tag
        fields[block.columns["misc"]] = items
        line_end = lines[place][len(lines[place].rstrip("\r\n")) :]
        lines[place] = "\t".join(fields) + line_end
    return unicodedata.normalize("NFC", "".join(lines))
