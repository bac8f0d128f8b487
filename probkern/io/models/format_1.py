"""Format 1 stored sentences where format 2 stores records. They are read into records here, once.

The wording in this file is that of the stored files, and stays when the library's own changes.
"""

import re
from collections.abc import Hashable, Iterable
from typing import Any

from ..._run.listed import Listed
from ...columns.column_types import ColumnType
from ...columns.encoders import CategoryEncoder, Encoder, NumberEncoder, WordsEncoder
from ...labelling.column_uses import ColumnUse, Override
from ...labelling.guards.duplicates import CopiedRows
from ...labelling.guards.leaks import Leak
from ...labelling.guards.shift import ShiftedColumns
from ...labelling.lower_bounds.groupings import Condition, Relation
from ...labelling.rule import DuplicatePolicy
from ...selective.advice import LowBounds, NoThreshold, Obstacle
from ...selective.guarantee import Guarantee, Source
from ...selective.report import ConfusedClass, Notice
from ...selective.wording import Unit
from ...tagging.notices import CopiedSentences, PartlyTagged
from .kind import Fields

_COUNT = r"([\d,]+)"
_FIXED_USES: dict[str, ColumnType | Override] = {
    "numbers": ColumnType.NUMBER,
    "set aside: dates or times": ColumnType.DATE,
    "set aside: empty": ColumnType.EMPTY,
    "set aside: it has one value": ColumnType.CONSTANT,
    "set aside: an identifier": ColumnType.IDENTIFIER,
    "set aside: an identifier, or text that never repeats": ColumnType.UNIQUE_TEXT,
    "set aside as a leak: it is filled only on labelled rows": Override.LEAK,
    "set aside: empty on the labelled rows": Override.EMPTY_WHERE_LABELLED,
    "passed to your estimator as it is": Override.PASSED_RAW,
}
_POLICIES = {
    "model": DuplicatePolicy.VETO,
    "copies": DuplicatePolicy.VOTE,
    "blend": DuplicatePolicy.BLEND,
}
_CONDITIONS = {
    Relation.EQUAL: r"=(.*)",
    Relation.ANY_OF: r" in \{(.*)\}",
    Relation.AT_MOST: r"<=(.*)",
    Relation.BETWEEN: r" in \((.*), (.*)\]",
    Relation.ABOVE: r">(.*)",
    Relation.RARE: r" rare",
    Relation.BLANK: r" blank",
}


def report(fields: Fields) -> Fields:
    return fields | {
        "promise": _guarantee(fields["promise"]),
        "warnings": [_notice(text, fields) for text in fields["warnings"]],
        "columns": {name: _column_use(text) for name, text in fields["columns"].items()},
    }


def fitted_labeller(fields: Fields) -> Fields:
    return fields | {"promise": _guarantee(fields["promise"])}


def rule(fields: Fields) -> Fields:
    return fields | {"matches": _POLICIES[fields["matches"]]}


def view(fields: Fields) -> Fields:
    return fields | {"names": [_condition(text) for text in fields["names"]]}


def column(**fields: Any) -> Encoder:
    """One class served every type of column."""
    name, values, gaps = fields["name"], fields["values"], fields["gaps"]
    match fields["kind"]:
        case "number":
            return NumberEncoder(name, fields["knots"], fields["shares"], gaps, fields["serial"])
        case "category":
            return CategoryEncoder(name, values, gaps)
        case "words":
            return WordsEncoder(name, values)
    raise ValueError(f"it holds a column of the unknown kind {fields['kind']!r}")


def _whole(digits: str) -> int:
    return int(digits.replace(",", ""))


def _share(pattern: str, text: str) -> float | None:
    match = re.search(pattern, text)
    return None if match is None else round(float(match[1]) / 100, 12)


def _guarantee(text: str | None) -> Guarantee | None:
    if text is None:
        return None
    sources = {
        "provided that the labelled rows": Source.LABELLED_ROWS,
        "provided that the calibration rows": Source.CALIBRATION_ROWS,
        "provided that the tagged sentences": Source.TAGGED_SENTENCES,
        "provided that the tables": Source.TABLES,
    }
    source = next((source for words, source in sources.items() if words in text), None)
    precision = _share(r"at least (\S+)%", text)
    if source is None or precision is None:
        raise ValueError(f"it holds the unknown promise {text!r:.60}")
    return Guarantee(
        precision=precision,
        confidence=_share(r"(\S+)% confidence", text),
        source=source,
        by_bounds=text.startswith("each accepted"),
        per_class="within each class" in text,
        frozen_estimator="frozen estimator" in text,
    )


def _column_use(text: str) -> ColumnUse:
    if match := re.fullmatch(r"free text, by its (\d+) commonest words", text):
        return ColumnUse(ColumnType.FREE_TEXT, int(match[1]))
    if match := re.fullmatch(rf"{_COUNT} categories(?:, the (\d+) commonest told apart)?", text):
        return ColumnUse(ColumnType.CATEGORY, _whole(match[2] or match[1]), _whole(match[1]))
    return ColumnUse(_FIXED_USES[text])


def _condition(text: str) -> Condition:
    """The values of a set stay joined, since one of them may hold a comma."""
    for relation, pattern in _CONDITIONS.items():
        if match := re.fullmatch(pattern, text, re.DOTALL):
            return Condition(relation, match.groups())
    raise ValueError(f"it holds the unknown condition {text!r:.60}")


def _named(written: str, names: Iterable[Hashable]) -> Hashable:
    """The class or column that a sentence gave by its repr."""
    return next((name for name in names if repr(name) == written), written)


def _notice(text: str, report: Fields) -> Notice:
    if text.startswith("Nothing can be accepted"):
        return _advice(text, report)
    if text.startswith("Most tags are in partly tagged sentences"):
        return PartlyTagged()
    if match := re.match(rf"{_COUNT} labelled rows are copies", text):
        return CopiedRows(_whole(match[1]))
    if match := re.match(rf"{_COUNT} tagged sentences are copies", text):
        return CopiedSentences(_whole(match[1]))
    if match := re.match(r"Column (.*) is set aside as a leak", text):
        return Leak(_named(match[1], report["columns"]))
    confused = rf"Class (.*) is often accepted as another: {_COUNT} of its {_COUNT} held-out (\w+)"
    if match := re.match(confused, text):
        label = _named(match[1], report["by_class"])
        return ConfusedClass(label, _whole(match[2]), _whole(match[3]), Unit(match[4]))
    shifted = (
        rf"The labelled rows .*? differ in (.*?)(?:, … \({_COUNT} in all\))?\. Nothing is promised"
    )
    if match := re.match(shifted, text):
        columns = _listed_columns(match[1], report["columns"])
        return ShiftedColumns(Listed(columns, _whole(match[2]) if match[2] else len(columns)))
    raise ValueError(f"it holds the unknown warning {text!r:.60}")


def _listed_columns(written: str, names: Iterable[Hashable]) -> tuple[Hashable, ...]:
    """The columns in a list of their reprs, each of which may hold a comma."""
    by_repr = {repr(name): name for name in names}
    columns, pieces = [], []
    for piece in written.split(", "):
        pieces.append(piece)
        if ", ".join(pieces) in by_repr:
            columns.append(by_repr[", ".join(pieces)])
            pieces = []
    return (*columns, *pieces)


def _advice(text: str, report: Fields) -> NoThreshold | LowBounds:
    unit = Unit.WORDS if report["by_group"] else Unit.ROWS  # only a tagger has groups
    precision, reachable, needed = report["precision"], report["reachable"], report["labels_needed"]
    if "no bound reaches it" in text:
        return LowBounds(precision, unit, reachable, needed)
    minimum = re.search(rf"it takes at least {_COUNT}", text)
    accuracy = _share(r"of all, (\d+)% are right", text)
    if minimum is not None:
        obstacle = Obstacle.BELOW_MINIMUM
    else:
        obstacle = Obstacle.TOO_FEW if accuracy is None else Obstacle.IMPRECISE
    return NoThreshold(
        precision=precision,
        per_class="for any class" in text,
        unit=unit,
        obstacle=obstacle,
        reachable=reachable,
        labels_needed=needed,
        needed_is_estimated="may do" in text,
        n_held_out=report["overall"].size,
        minimum=0 if minimum is None else _whole(minimum[1]),
        accuracy=accuracy or 0.0,
    )
