"""The goal of a labeller or a tagger, and the sentence that promises it."""

from typing import Any, NamedTuple

from .._run.checks import check_choice, check_confidence, check_flag, check_integer, check_number
from .report import percent


class Goal(NamedTuple):
    precision: float
    confidence: float
    method: str
    per_class: bool
    seed: int

    @property
    def delta(self) -> float:
        return 1 - self.confidence


def check_goal(model: Any) -> Goal:
    wanted = "between 0 and 1, such as 0.95"
    precision = check_number(model.precision, "precision", wanted, lambda v: 0 < v < 1)
    method = check_choice(model.method, "method", ("calibrated", "bounds"))
    per_class = check_flag(model.per_class, "per_class")
    seed = check_integer(model.random_state, "random_state", 0)
    return Goal(precision, check_confidence(model.confidence), method, per_class, seed)


def cut_promise(goal: Goal, what: str, assumption: str, *, exact: bool) -> str:
    scope = "within each class" if goal.per_class else "over all classes together"
    return (
        f"with {'about ' * (not exact)}{percent(goal.confidence)} confidence, at least "
        f"{percent(goal.precision)} of the accepted {what} are expected to be right, {scope}, "
        f"provided that {assumption}."
    )


def bound_promise(goal: Goal, what: str, given: str, assumption: str) -> str:
    return (
        f"each accepted {what} has a probability of at least {percent(goal.precision)} given {given}, "
        f"with {percent(goal.confidence)} confidence for each, provided that {assumption}."
    )


def table_promise(goal: Goal, confidence: float | None) -> str:
    if confidence is not None:
        assumption = "the tables count random samples of the rows' population"
        return bound_promise(goal._replace(confidence=confidence), "label", "its row", assumption)
    return (
        f"each accepted label has a probability of at least {percent(goal.precision)} given its row, "
        "provided that the tables describe the rows' population."
    )
