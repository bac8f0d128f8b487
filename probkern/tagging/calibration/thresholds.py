"""From held-out predictions to acceptance thresholds and a report, for words that may be cut wrongly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...selective.advice import LowBounds, NoThreshold, explain_no_threshold
from ...selective.figures import Figures, figures_of
from ...selective.guarantee import Goal, Guarantee, Source
from ...selective.held_out import HeldOut, class_thresholds
from ...selective.report import ConfusedClass, Notice, Report, make_report
from ...selective.wording import Unit
from ..sentences import Text, is_punctuation, normal

# A tokeniser is surer of its spans than it should be. This power ranked words best on dev splits.
_CUT_POWER = 3
SEVERAL = -1  # in place of a fold

Outcome = Guarantee | NoThreshold | LowBounds


class Calibration(NamedTuple):
    thresholds: np.ndarray  # the least score to accept, for each predicted tag
    report: Report
    without_punctuation: Figures | None  # None in a model file of format 1
    profile: np.ndarray  # of the words that were tested, for the test of distribution shift


class Tested(NamedTuple):
    """Held-out words. The truth of one that is cut wrongly is the number of tags."""

    held: HeldOut
    is_unseen: np.ndarray
    is_punctuation: np.ndarray
    profile: np.ndarray


def punctuation_in(text: Text) -> np.ndarray:
    return np.array([*map(is_punctuation, text.forms)])[text.words]


def unseen_in(text: Text, folds: np.ndarray, only_folds: Mapping[str, int]) -> np.ndarray:
    """Whether no other fold has each word. `only_folds` has the fold of each word, or `SEVERAL`."""
    absent = SEVERAL - 1
    found = np.array([only_folds.get(normal(form), absent) for form in text.forms])[text.words]
    return (found == absent) | (found == folds)


def joint_scores(scores: np.ndarray, cut_chances: np.ndarray, goal: Goal) -> np.ndarray:
    """Rank words by their spans and tags together. Under "bounds", a low bound rules a word out."""
    joint = scores * cut_chances**_CUT_POWER
    return np.where(scores >= goal.precision, joint, 0.0) if goal.by_bounds else joint


def above_zero(thresholds: np.ndarray) -> np.ndarray:
    """A joint score of 0 is never accepted, since the held-out words cannot stand for all such."""
    return np.maximum(thresholds, np.finfo(float).tiny)


def passing_all(
    tests: Sequence[HeldOut], n_tags: int, goal: Goal, source: Source
) -> tuple[np.ndarray, Outcome]:
    """The thresholds that pass on each set of predictions, and the guarantee or why there is none."""
    thresholds = np.full(n_tags, -np.inf)
    for held in tests:
        own = class_thresholds(held, n_tags, goal.precision, goal.delta, goal.per_class)
        thresholds = np.maximum(thresholds, own)
        if not np.isfinite(thresholds).any():
            return thresholds, explain_no_threshold(held, goal, Unit.WORDS)
    return thresholds, Guarantee.of(goal, source)


def calibration_of(
    tested: Tested,
    thresholds: np.ndarray,
    outcome: Outcome,
    names: Sequence[str],
    notices: Sequence[Notice],
) -> Calibration:
    held = tested.held.under(thresholds)
    no_tag = None  # the class of the words that are cut wrongly, which the report does not list
    report = make_report(held, [*names, no_tag], Unit.WORDS, outcome, notices)
    report = replace(
        report,
        _notices=[
            notice
            for notice in report._notices
            if not (isinstance(notice, ConfusedClass) and notice.label is no_tag)
        ],
        by_class={name: report.by_class[name] for name in names},
        by_group={
            "seen words": figures_of(held.take(~tested.is_unseen)),
            "unseen words": figures_of(held.take(tested.is_unseen)),
        },
    )
    return Calibration(
        thresholds, report, figures_of(held.take(~tested.is_punctuation)), tested.profile
    )
