"""Label the rows of a table at a stated precision."""

import copy
import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._run.checks import check_integer
from .._run.partitions import Partitions, is_lazy
from .._run.state import all_or_nothing
from ..columns.column import Column
from ..columns.encoders import bins, encode, fingerprints, raw_fingerprints
from ..columns.frames import have_labels, n_rows, read_like
from ..selective.guarantee import Goal, check_goal, table_promise
from ..selective.report import Report
from . import fitting
from .batch_summary import Seen
from .calibrated import Batch, Ruling
from .count_bounds import CountEvidence, best_support
from .from_tables import bound_from_tables, check_marginals, table_verdict
from .guards.shift import histograms, strangely_empty
from .labels import Labels, suggest
from .lazy import LazyLabels
from .sample import gather
from .scorers.user_estimator import check_estimator


class Labeller(ClassifierMixin, BaseEstimator):
    """Label as many rows as a stated precision allows, and leave the rest open.

    It takes arrays, pandas and polars frames, and dicts of columns, with numbers, categories, free
    text and missing values. The promise assumes that the labelled rows are a random sample of the
    rows to be labelled.

    Parameters
    ----------
    precision : float, default=0.95
        The share of accepted labels that is to be right.
    confidence : float, default=0.9
        The probability, over samples of labelled rows, with which the promise holds.
    method : {"calibrated", "bounds"}, default="calibrated"
        "calibrated" ranks the rows with a model, and tests on held-out labels how far down to go.
        "bounds" accepts a row whose lower bound on p(y | x) reaches `precision`, which fills less.
    estimator : classifier, optional
        Ranks in place of the built-in models. It gets the rows as you pass them or, if it refuses
        those, as numeric features.
    marginals : Marginals, optional
        For "bounds": tables with a `target`, in place of labelled rows. Nothing is then fitted, and
        their own `confidence` applies.
    per_class : bool, default=False
        Promise the precision for each predicted class, not only over all accepted rows.
    random_state : int, default=0

    Attributes
    ----------
    classes_ : ndarray
    report_ : Report
        The promise, warnings, the use of each column, and held-out figures by class.

    Examples
    --------
    >>> import probkern as pk
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import train_test_split
    >>> X, X_new, y, y_new = train_test_split(*load_breast_cancer(return_X_y=True), random_state=1)
    >>> result = pk.Labeller(precision=0.95).fit(X, y, unlabelled=X_new).label(X_new)
    >>> print(result.accepted.mean() > 0.9, (result.labels == y_new)[result.accepted].mean() > 0.95)
    True True
    """

    def __init__(
        self,
        precision: float = 0.95,
        *,
        confidence: float = 0.9,
        method: str = "calibrated",
        estimator: Any = None,
        marginals: Any = None,
        per_class: bool = False,
        random_state: int = 0,
    ) -> None:
        self.precision = precision
        self.confidence = confidence
        self.method = method
        self.estimator = estimator
        self.marginals = marginals
        self.per_class = per_class
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        tags.requires_fit = self.marginals is None
        return tags

    def _check_parameters(self) -> Goal:
        goal = check_goal(self)
        if self.estimator is not None:
            check_estimator(self.estimator)
            if goal.method != "calibrated":
                raise ValueError("estimator ranks rows for method='calibrated', not for 'bounds'.")
        if self.marginals is not None:
            check_marginals(self.marginals)
            if goal.method != "bounds":
                raise ValueError("marginals needs method='bounds'.")
        return goal

    @all_or_nothing
    def fit(
        self,
        X: Any = None,
        y: Any = None,
        *,
        unlabelled: Any = None,
        calibration: tuple[Any, Any] | None = None,
        suggested: Any = None,
    ) -> Self:
        """Learn to rank rows, and find how many can be accepted.

        Parameters
        ----------
        X : frame, dict of columns, or array of shape (n, d)
        y : array-like of shape (n,)
            None, NaN or "" marks a row as unlabelled. −1 is a class like any other.
        unlabelled : like X, optional
            Rows to be labelled. They improve the ranking, and are compared with the labelled ones.
        calibration : (rows, labels), optional
            A separate random sample, on which alone the cut is set. `X` may then be any rows.
        suggested : array of bool, of shape (n,), optional
            The rows of `X` that were not picked at random, such as those of `Labels.suggestions`.
            They are learnt from, but never used to set the cut or a bound.

        Returns
        -------
        self
        """
        goal = self._check_parameters()
        if self.marginals is not None:
            states = self.marginals.states[self.marginals.target]
            plain = len({type(state) for state in states}) == 1 and np.ndim(states[0]) == 0
            self.classes_ = np.array(states) if plain else np.fromiter(states, object)
            self.report_ = Report(goal.precision, table_promise(goal, self.marginals.confidence))
            self._fitted, self.n_features_in_ = None, len(self.marginals.variables) - 1
            return self
        if X is None:
            raise ValueError("fit needs X and y, unless the labeller was given marginals.")
        sample = gather(X, y, unlabelled, calibration, suggested)
        originals = fitting.Originals(X, calibration and calibration[0], unlabelled)
        self._fitted, self.report_ = fitting.fit(sample, originals, goal, self.estimator)
        self.classes_, self.n_features_in_ = sample.classes, len(sample.names)
        self.__dict__.pop("feature_names_in_", None)
        if sample.named and all(isinstance(name, str) for name in sample.names):
            self.feature_names_in_ = np.array(sample.names, object)
        return self

    def _ready(self) -> Self:
        """A copy that can label. With marginals, that takes no call to `fit`."""
        if self.marginals is not None:
            return copy.copy(self).fit()
        check_is_fitted(self, "report_")
        return copy.copy(self)

    def _needs(self) -> list[Column]:
        """The columns that `_label` reads by name."""
        assert self._fitted is not None
        if self._fitted.raw or not self._fitted.named:
            raise ValueError("This model was fitted on an array, so it knows no names of columns.")
        return self._fitted.columns

    def _batch(self, fitted: fitting.Fitted, X: Any) -> Batch:
        needed = fitted.names if fitted.raw else [column.name for column in fitted.columns]
        frame = read_like(X, "X", fitted.names, fitted.named, needed)
        if not n_rows(frame):
            raise ValueError("X has no rows.")
        rows = encode(frame.__getitem__, fitted.columns, n_rows(frame))
        keys = raw_fingerprints(frame) if fitted.keyed is None else fingerprints(rows, fitted.keyed)
        return Batch(rows, keys, X if fitted.raw else None)

    def label(self, X: Any, *, n_suggestions: int = 20) -> Any:
        """Label the rows that can be labelled at the precision.

        Parameters
        ----------
        X : like the rows that were fitted
            Columns with names may come in any order, and others may stand beside them.
        n_suggestions : int, default=20
            How many rows to suggest for labelling next, at most.

        Returns
        -------
        Labels
            Or `LazyLabels`, for a Dask frame or array.

        Warns
        -----
        UserWarning
            If the rows are plainly unlike the labelled ones. Labels are still given, with no promise.
        """
        model = self._ready()
        if is_lazy(X):
            parts = Partitions.of(X).map(partial(Labeller._label, n_suggestions=0), model)
            return LazyLabels(parts, model.classes_, lambda seen: model._judge(seen)[0])
        result = model._label(X, check_integer(n_suggestions, "n_suggestions", 0))
        if not result._random:
            warnings.warn(result.warnings[0], stacklevel=2)
        return result

    def _label(self, X: Any, n_suggestions: int) -> Labels:
        fitted = self._fitted
        evidence: Any
        if fitted is None:
            evidence = bound_from_tables(self.marginals, X)
            keys = np.unique(evidence.codes, axis=0, return_inverse=True)[1].ravel()
            found, confidence = None, self.marginals.confidence
        else:
            batch, confidence = self._batch(fitted, X), fitted.goal.confidence
            binned, keys = bins(batch.rows, fitted.columns), batch.keys
            found = fitted.rule and fitted.rule.decide(batch)
            if found and not fitted.raw:
                # A heading in a sheet, say, on which a model can be very sure.
                found.cuts[strangely_empty(batch.rows, fitted.random_bins)] = np.inf
            best = best_support(fitted.support, binned, found and found.guesses)
            evidence = CountEvidence(fitted.support, fitted.columns, self.classes_.tolist(), *best)
        if by_bound := found is None:
            never, cuts = np.zeros(keys.size, bool), np.full(keys.size, self.report_.precision)
            # Tables give a bound such as 19/20 to within rounding.
            scores = np.where(abs(evidence.bounds - cuts) < 1e-12, cuts, evidence.bounds)
            found = Ruling(evidence.guesses, evidence.guesses, scores, cuts, never, never)
        assert found is not None
        if fitted is None:
            seen = evidence.seen(bool(found.accepted.any()))
        else:
            counts = histograms(batch.rows, binned, fitted.columns)
            seen = Seen(keys.size, bool(found.accepted.any()), float(evidence.bounds.max()), counts)
        report, random = self._judge(seen)
        return Labels(
            self.classes_[found.guesses],
            found.accepted,
            found.scores,
            evidence.bounds,
            suggest(found, keys, self.classes_.size, n_suggestions),
            report.promise,
            list(report.warnings),
            found,
            evidence,
            by_bound,
            confidence,
            random,
            seen,
        )

    def _judge(self, seen: Seen) -> tuple[Report, bool]:
        """The report for such rows, and whether the labelled ones could be a random sample of them."""
        if self._fitted is None:
            return table_verdict(self.marginals, self.report_, seen), True
        unlike = self._fitted.unlike(seen.histograms, seen.n_rows)
        return fitting.with_verdict(self.report_, self._fitted, unlike), not unlike

    def predict(self, X: Any) -> np.ndarray:
        """Give every row its best label, with no promise.

        Parameters
        ----------
        X : like the rows that were fitted

        Returns
        -------
        ndarray of shape (n,)
        """
        model = self._ready()
        if (fitted := model._fitted) is None or fitted.rule is None:
            return model._label(X, 0).guesses
        return self.classes_[fitted.rule.decide(self._batch(fitted, X)).guesses]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the share of the labelled rows on which `predict` is right.

        Parameters
        ----------
        X, y
            As for `fit`. Rows without a label are left out.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
        """
        guesses, truths = self.predict(X), np.asarray(y, object).ravel()
        if truths.size != guesses.size:
            raise ValueError(f"y has {truths.size:,} labels for {guesses.size:,} rows.")
        if not (known := np.flatnonzero(have_labels(truths))).size:
            raise ValueError("There are no labels to score against.")
        weights = None if sample_weight is None else np.asarray(sample_weight, float)[known]
        return float(np.average(guesses[known] == truths[known], weights=weights))

    @available_if(lambda self: self.method == "calibrated")
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give the ranking model's probability of each class. These are estimates, not bounds.

        Parameters
        ----------
        X : like the rows that were fitted

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        fitted = self._ready()._fitted
        if fitted is None or fitted.rule is None:
            raise ValueError("This labeller was fitted with method='bounds': fit it again.")
        return fitted.rule.probabilities(self._batch(fitted, X))
