"""Label the rows of a table at a stated precision."""

import copy
import os
import warnings
from collections.abc import Hashable, Sized
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._run.checks import check_integer
from .._run.partitions import Partitions, is_lazy
from .._run.state import all_or_nothing
from .._run.types import TableLike
from ..bounds.marginals import Marginals
from ..columns.encoders import Encoder
from ..columns.texts.embedding import Embedder, EmbedLike, check_embed
from ..kernels.graph.arcs import GraphLike
from ..selective.guarantee import Goal, Guarantee, Source, check_goal
from ..selective.report import Report, shift_in
from . import fitting
from .batch_summary import BatchSummary
from .deciding import judge_by_fit, label_by_fit, label_by_tables, read_batch, shares_by_fit
from .labels import Labels, report_of
from .lazy import LazyLabels, Shares
from .links.graph import prepare_links, weighted
from .links.node_column import NodeColumn
from .lower_bounds.from_tables import check_marginals, judge_by_tables
from .sample import Arguments, gather
from .scorers.user_estimator import check_estimator
from .targets import LabelsLike, as_labels, comparable, have_labels, warn_if_out_of_order


class Labeller(ClassifierMixin, BaseEstimator):
    """Label as many rows as a stated precision allows, and abstain on the rest.

    This is semi-supervised, selective classification. It takes arrays, pandas, polars and Arrow
    frames, and dicts of columns, with numbers, categories, free text and missing values. The
    precision guarantee assumes that the labelled rows are a random sample of the rows to be labelled.

    Parameters
    ----------
    precision : float, default=0.95
        The share of accepted labels that is to be right.
    confidence : float, default=0.9
        The probability, over samples of labelled rows, with which the guarantee holds.
    method : {"calibrated", "bounds"}, default="calibrated"
        "calibrated" scores the rows with a model, and tests on held-out labels how far down to go.
        "bounds" accepts a row whose lower bound on p(y | x) reaches `precision`, which fills less.
    estimator : classifier, optional
        Scores in place of the built-in models. It gets the rows as you pass them or, if it refuses
        those, as numeric features.
    marginals : Marginals, optional
        For "bounds": tables with a `target`, in place of labelled rows. Nothing is then fitted, and
        their own `confidence` applies.
    per_class : bool, default=False
        Guarantee the precision for each predicted class, not only over all accepted rows.
    random_state : int, default=0
    graph : networkx graph, or square matrix, optional
        Links between the rows, which are used beside the columns. They may be directed, or have a
        "weight". The graph may have nodes with no row, but every row's node must be in it.
    node : column, optional
        With `graph`: the column that names each row's node. A matrix's nodes are 0, 1, 2, …
    embed : str, path or function, optional
        Adds sentence embeddings to each column of free text. It is a model's name, such as
        "sentence-transformers/all-MiniLM-L6-v2", or its folder: both need ``probkern[embed]``. Or it
        is a function from a list of texts to an array with a row for each.
    guess : column, optional
        The column of another model's answers. They are evidence, whose reliability is learnt from
        your labels for each class.

    Attributes
    ----------
    classes_ : ndarray
    report_ : Report
        The guarantee, warnings, the use of each column, and held-out figures by class.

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

    _fitted: fitting.Fitted | None  # None with marginals

    def __init__(
        self,
        precision: float = 0.95,
        *,
        confidence: float = 0.9,
        method: str = "calibrated",
        estimator: BaseEstimator | None = None,
        marginals: Marginals | None = None,
        per_class: bool = False,
        random_state: int = 0,
        graph: "GraphLike | None" = None,
        node: Hashable | None = None,
        embed: EmbedLike | None = None,
        guess: Hashable | None = None,
    ) -> None:
        self.precision = precision
        self.confidence = confidence
        self.method = method
        self.estimator = estimator
        self.marginals = marginals
        self.per_class = per_class
        self.random_state = random_state
        self.graph = graph
        self.node = node
        self.embed = embed
        self.guess = guess

    def _arguments(self) -> dict[str, object]:
        """What is saved: the graph as arrays, and a folder as text."""
        graph = None if self.graph is None else weighted(self.graph)
        embed = os.fspath(self.embed) if isinstance(self.embed, os.PathLike) else self.embed
        return self.get_params(deep=False) | {"graph": graph, "embed": embed}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        tags.requires_fit = self.marginals is None
        return tags

    def _check_parameters(self) -> Goal:
        goal = check_goal(self)
        if self.estimator is not None:
            check_estimator(self.estimator)
            if goal.by_bounds:
                raise ValueError("estimator scores rows for method='calibrated', not for 'bounds'.")
        if self.marginals is not None:
            check_marginals(self.marginals)
            if not goal.by_bounds:
                raise ValueError("marginals needs method='bounds'.")
        if (self.graph is None) != (self.node is None):
            raise ValueError("graph and node go together: node is the column of the nodes' names.")
        if not isinstance(self.node, Hashable):
            raise TypeError(f"node must be the name of a column, got a {type(self.node).__name__}.")
        if self.graph is not None and goal.by_bounds:
            raise ValueError("Links score rows for `method='calibrated'`, not for 'bounds'.")
        if self.embed is not None:
            check_embed(self.embed)
            if goal.by_bounds:
                raise ValueError("`embed` scores rows for `method='calibrated'`, not for 'bounds'.")
        if not isinstance(self.guess, Hashable):
            raise TypeError(
                f"guess must be the name of a column of X, got a {type(self.guess).__name__}."
            )
        if self.guess is not None and self.marginals is not None:
            raise ValueError("guess is weighed on labelled rows, so it cannot go with marginals.")
        return goal

    @all_or_nothing
    def fit(
        self,
        X: TableLike | None = None,
        y: LabelsLike | None = None,
        *,
        unlabelled: TableLike | None = None,
        calibration: tuple[TableLike, LabelsLike] | None = None,
        suggested: ArrayLike | None = None,
    ) -> Self:
        """Learn to score rows, and find how many can be accepted.

        Parameters
        ----------
        X : frame, dict of columns, or array of shape (n, d)
        y : array-like of shape (n,)
            None, NaN or "" marks a row as unlabelled. −1 is a class like any other, but the report
            warns where it looks like scikit-learn's mark for no label.
        unlabelled : like X, optional
            Rows to be labelled. They improve the scores, and are compared with the labelled ones.
        calibration : (rows, labels), optional
            A separate random sample, on which alone the threshold is set. `X` may then be any rows.
        suggested : array of bool, of shape (n,), optional
            The rows of `X` that were not picked at random, such as those of `Labels.suggestions`.
            They are learnt from, but never used to set the threshold or a bound.

        Returns
        -------
        self
        """
        goal = self._check_parameters()
        if self.marginals is not None:
            return self._adopt_tables(self.marginals, goal)
        if X is None:
            raise ValueError("fit needs X and y, unless the labeller was given marginals.")
        is_pair = isinstance(calibration, tuple | list) and len(calibration) == 2
        if calibration is not None and not is_pair:
            raise ValueError("calibration must be a pair: (rows, their labels).")
        calibration_rows, calibration_labels = calibration or (None, None)
        if isinstance(unlabelled, Sized) and not len(unlabelled):
            unlabelled = None
        warn_if_out_of_order(X, y)
        given = Arguments(X, calibration_rows, unlabelled)
        links = None if self.graph is None else prepare_links(self.graph, self.node)
        embedder = None if self.embed is None else Embedder(self.embed)
        sample = gather(
            given,
            y,
            calibration_labels,
            suggested,
            links and links.column,
            guess=self.guess,
            embedder=embedder,
        )
        self._fitted, self.report_ = fitting.fit(sample, given, goal, self.estimator, links)
        self.classes_ = sample.classes
        self.n_features_in_ = len(sample.uses)
        self.__dict__.pop("feature_names_in_", None)
        if sample.named and all(isinstance(name, str) for name in sample.uses):
            self.feature_names_in_ = np.array(list(sample.uses), object)
        return self

    def _adopt_tables(self, marginals: Marginals, goal: Goal) -> Self:
        states = marginals.states[marginals.target]
        are_plain = len({type(state) for state in states}) == 1 and not isinstance(states[0], tuple)
        self.classes_ = np.array(states) if are_plain else np.fromiter(states, object)
        guarantee = Guarantee(goal.precision, marginals.confidence, Source.TABLES, by_bounds=True)
        self.report_ = Report(goal.precision, guarantee)
        self.n_features_in_ = len(marginals.variables) - 1
        self._fitted = None
        return self

    def _ready(self) -> Self:
        """A copy that can label. With marginals, that takes no call to `fit`."""
        if self.marginals is not None:
            return copy.copy(self).fit()
        check_is_fitted(self, "report_")
        return copy.copy(self)

    def label(self, X: TableLike, *, n_suggestions: int = 20) -> Labels | LazyLabels:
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
            If the rows show a distribution shift. Labels are still given, with no guarantee.
        """
        model = self._ready()
        if is_lazy(X):
            parts = Partitions.of(X).map(partial(label_rows, n_suggestions=0), model)
            return LazyLabels(parts, model.classes_, model._judge)
        result = label_rows(model, X, check_integer(n_suggestions, "n_suggestions", 0))
        if (shift := shift_in(report_of(result))) is not None:
            remedy = "Such an audit restores the guarantee: pass its rows to fit as `calibration`."
            warnings.warn(f"{shift} {remedy}", stacklevel=2)
        return result

    def _judge(self, rows: BatchSummary) -> tuple[Report, Shares]:
        if self._fitted is not None:
            report = judge_by_fit(self._fitted, self.report_, rows)
            return report, shares_by_fit(self._fitted, self.classes_, report, rows)
        assert self.marginals is not None
        return judge_by_tables(self.marginals, self.report_, rows), None

    def predict(self, X: TableLike) -> np.ndarray:
        """Give every row its best label, with no guarantee.

        Parameters
        ----------
        X : like the rows that were fitted

        Returns
        -------
        ndarray of shape (n,)
        """
        model = self._ready()
        fitted = model._fitted
        if fitted is None or fitted.rule is None:
            return label_rows(model, X, 0).guesses
        return self.classes_[fitted.rule.decide(read_batch(fitted, X, [])).guesses]

    def score(self, X: TableLike, y: LabelsLike, sample_weight: ArrayLike | None = None) -> float:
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
        warn_if_out_of_order(X, y)
        guesses = comparable(self.predict(X))
        truths = comparable(as_labels(y, "y"))
        if truths.size != guesses.size:
            raise ValueError(f"y has {truths.size:,} labels for {guesses.size:,} rows.")
        known = np.flatnonzero(have_labels(truths))
        if not known.size:
            raise ValueError("There are no labels to score against.")
        example = truths[known[0]]
        if all(isinstance(label, str) != isinstance(example, str) for label in guesses):
            raise ValueError(f"y holds {example!r}, but the classes are such as {guesses[0]!r}.")
        weights = None if sample_weight is None else np.asarray(sample_weight, float)[known]
        return float(np.average(guesses[known] == truths[known], weights=weights))

    @available_if(lambda self: self.method == "calibrated")
    def predict_proba(self, X: TableLike) -> np.ndarray:
        """Give the scorer's probability of each class. These are estimates, not bounds.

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
        return fitted.rule.probabilities(read_batch(fitted, X, []))


def label_rows(model: Labeller, X: TableLike, n_suggestions: int) -> Labels:
    """`Labeller.label` for rows in memory, with a shift told only in the result."""
    if model._fitted is not None:
        return label_by_fit(model._fitted, model.classes_, model.report_, X, n_suggestions)
    assert model.marginals is not None
    return label_by_tables(model.marginals, model.classes_, model.report_, X, n_suggestions)


def named_encoders(model: Labeller) -> list[Encoder]:
    """The encoders of the columns that a fitted labeller reads by name."""
    assert model._fitted is not None
    if model._fitted.passes_raw or not model._fitted.named:
        raise ValueError("This model was fitted on an array, so it knows no names of columns.")
    return model._fitted.encoders


def node_column_of(model: Labeller) -> NodeColumn | None:
    """The column of nodes' names that a fitted labeller reads, if it has a graph."""
    assert model._fitted is not None
    return None if model._fitted.links is None else model._fitted.links.column
