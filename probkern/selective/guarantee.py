"""The precision that the user asks for, and the guarantee that they get."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

from .._run.checks import check_choice, check_confidence, check_flag, check_integer, check_number
from .wording import percent


class Goal(NamedTuple):
    """The checked arguments of a labeller or a tagger."""

    precision: float
    confidence: float
    method: str
    per_class: bool
    seed: int

    @property
    def delta(self) -> float:
        return 1 - self.confidence

    @property
    def by_bounds(self) -> bool:
        """Whether an item is accepted by its lower bound, and not by a tested threshold."""
        return self.method == "bounds"


class HasGoal(Protocol):
    precision: float
    confidence: float
    method: str
    per_class: bool
    random_state: int


def check_goal(model: HasGoal) -> Goal:
    wanted = "between 0 and 1, such as 0.95"
    return Goal(
        precision=check_number(model.precision, "precision", wanted, lambda v: 0 < v < 1),
        confidence=check_confidence(model.confidence),
        method=check_choice(model.method, "method", ("calibrated", "bounds")),
        per_class=check_flag(model.per_class, "per_class"),
        seed=check_integer(model.random_state, "random_state", 0),
    )


class Source(Enum):
    """The data on which a guarantee rests."""

    LABELLED_ROWS = auto()
    CALIBRATION_ROWS = auto()
    AUDIT_ROWS = auto()
    TAGGED_SENTENCES = auto()
    RAW_SENTENCES = auto()  # tagged sentences, run from their raw text
    AUDIT_SENTENCES = auto()
    TABLES = auto()


_KEPT_APART = {Source.CALIBRATION_ROWS: "calibration rows", Source.AUDIT_ROWS: "audit rows"}
_OF_WORDS = (Source.TAGGED_SENTENCES, Source.RAW_SENTENCES, Source.AUDIT_SENTENCES)


@dataclass(frozen=True)
class Guarantee:
    """What holds for the accepted labels. Its `str` states that, with the assumptions."""

    precision: float
    confidence: float | None  # None for tables that describe the population itself
    source: Source
    by_bounds: bool
    per_class: bool = False
    frozen_estimator: bool = False

    @classmethod
    def of(cls, goal: Goal, source: Source, *, frozen_estimator: bool = False) -> "Guarantee":
        return cls(
            precision=goal.precision,
            confidence=goal.confidence,
            source=source,
            by_bounds=goal.by_bounds,
            per_class=goal.per_class,
            frozen_estimator=frozen_estimator,
        )

    def __str__(self) -> str:
        claim = self._claim_for_each() if self.by_bounds else self._claim_overall()
        return f"{claim}, provided that {self._assumption()}."

    @property
    def _answer(self) -> str:
        return "tag" if self.source in _OF_WORDS else "label"

    def _claim_overall(self) -> str:
        assert self.confidence is not None
        confidence = percent(self.confidence)
        if self.source not in _KEPT_APART:  # with folds, the test is approximate
            confidence = f"about {confidence}"
        scope = "within each class" if self.per_class else "over all classes together"
        right = "right and on rightly cut words" if self.source is Source.RAW_SENTENCES else "right"
        return (
            f"with {confidence} confidence, at least {percent(self.precision)} of the accepted "
            f"{self._answer}s are expected to be {right}, {scope}"
        )

    def _claim_for_each(self) -> str:
        if self.source is Source.TABLES:
            evidence = "its row"
        elif self.source is Source.TAGGED_SENTENCES:
            evidence = "its word or its class of words"
        else:
            evidence = "the columns that its support names"
        claim = (
            f"each accepted {self._answer} has a probability of at least {percent(self.precision)} "
            f"given {evidence}"
        )
        if self.confidence is None:
            return claim
        return f"{claim}, with {percent(self.confidence)} confidence for each"

    def _assumption(self) -> str:
        if self.source is Source.TABLES:
            if self.confidence is None:
                return "the tables describe the rows' population"
            return "the tables count random samples of the rows' population"
        if self.source is Source.AUDIT_SENTENCES:
            return "the audit sentences are a random sample of the text"
        if self.source in _OF_WORDS:
            text = "the tagged sentences are a random sample of the text"
            return f"{text}, and their words are independent" if self.by_bounds else text
        rows = _KEPT_APART.get(self.source, "labelled rows")
        text = f"the {rows} are a random sample of the rows to be labelled"
        if self.frozen_estimator:
            text += f", and the frozen estimator was not trained on the {rows}"
        return text
