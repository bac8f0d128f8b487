"""Set a tagger's thresholds again, on sentences that were drawn from the text and tagged by a person."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from ...selective.advice import explain_no_threshold
from ...selective.audit import audit_thresholds, audited_report
from ...selective.guarantee import Goal, Guarantee, Source
from ...selective.held_out import HeldOut
from ...selective.wording import Unit
from ..decisions import decide
from ..fitting import Fitted
from ..notices import CutByRules, NoRawText, PartlyTagged
from ..tokenisation.tokens import Cut, Words, cut_of, text_of, tokens_of
from .raw_text import truths_of
from .thresholds import Calibration, Outcome, Tested, above_zero, calibration_of, punctuation_in

_KEPT = -1  # the truth of a word that had its tag before the draw


def design_effect(errors: np.ndarray, sentences: np.ndarray) -> float:
    """How many times the variance of the error rate exceeds that of independent words (Kish, 1965)."""
    sizes = np.bincount(sentences)
    n_sentences = np.count_nonzero(sizes)
    if n_sentences < 2 or errors.all() or not errors.any():
        return 1.0
    rate = errors.mean()
    residuals = np.bincount(sentences, errors) - rate * sizes
    variance = (residuals**2).sum() * n_sentences / (n_sentences - 1)
    return max(float(variance / (errors.size * rate * (1 - rate))), 1.0)


def thresholds_by_sentence(held: HeldOut, n_tags: int, goal: Goal) -> np.ndarray:
    """Errors come in clusters, so the test's level is tightened by the design effect.

    That is taken among the words that a test of independent words would accept. `held.items` has
    each word's sentence.
    """
    naive = held.under(audit_thresholds(held, n_tags, goal))
    taken = naive.take(naive.accepted)
    z = special.ndtri(goal.confidence) * np.sqrt(design_effect(~taken.right, taken.items))
    stricter = max(float(special.ndtr(min(z, 7))), goal.confidence)
    return audit_thresholds(held, n_tags, goal._replace(confidence=stricter))


def _as_cut_by(fitted: Fitted, sentences: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Undo the person's corrections to the cuts, which the rest of the text does not have."""
    raw = [s for s, sentence in enumerate(sentences) if cut_of(sentence) is not Cut.GIVEN]
    texts = [text_of(tokens_of(sentences[s])) for s in raw]
    found = list(sentences)
    for s, words in zip(raw, fitted.tokeniser.split(texts, Cut.WORDS) if raw else (), strict=True):
        found[s] = Words.of(words.tokens, cut_of(sentences[s]), words.chances)
    return found


def audited(
    fitted: Fitted,
    before: Calibration,
    names: np.ndarray,
    sentences: Sequence[Sequence[str]],
    tags: Sequence[Sequence[str | None]],
) -> Calibration:
    """A tag is None if it is not to be tested."""
    goal, n_tags = fitted.goal, names.size
    index = {None: _KEPT} | {name: t for t, name in enumerate(names)}
    ours = _as_cut_by(fitted, sentences)
    truths = np.concatenate(
        [
            truths_of([tokens_of(a)], [tokens_of(b)], [index.get(t, n_tags) for t in own], n_tags)
            for a, b, own in zip(ours, sentences, tags, strict=True)
        ]
    )
    decisions = decide(fitted, names, ours, None)
    is_tested = truths != _KEPT
    held = HeldOut.of(
        decisions.text.sentence_of, truths, decisions.best[:, 0].astype(int), decisions.joint_scores
    ).take(is_tested)
    thresholds = above_zero(thresholds_by_sentence(held, n_tags, goal))
    outcome: Outcome = Guarantee.of(goal._replace(method="calibrated"), Source.AUDIT_SENTENCES)
    if not np.isfinite(thresholds).any():
        outcome = explain_no_threshold(held, goal, Unit.WORDS)
    is_unseen = ~decisions.is_among(fitted.seen)
    tested = Tested(
        held,
        is_unseen[is_tested],
        punctuation_in(decisions.text)[is_tested],
        decisions.profile(is_tested),
    )
    found = calibration_of(tested, thresholds, outcome, names.tolist(), ())
    # The audit takes the sample's place as the test, and sees the errors of any tokeniser.
    lasting = [
        notice
        for notice in before.report._notices
        if not isinstance(notice, CutByRules | NoRawText | PartlyTagged)
    ]
    report = audited_report(replace(before.report, _notices=lasting), found.report)
    return found._replace(report=report)
