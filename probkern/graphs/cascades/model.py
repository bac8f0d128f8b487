"""The public model of observed cascades."""

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..._run.blas import with_one_blas_thread
from ..._run.checks import check_confidence, check_flag, check_integer
from ..._run.progress import progress
from ..._run.state import all_or_nothing
from ...kernels.cascades.kernel import CascadeKernel
from ...kernels.graph.arcs import Graph, GraphLike, read_graph
from ...priors import Beta
from . import em, final_size, next_adopter
from .final_size import FinalSize, SizeRegression
from .history import History
from .inputs import read_cascades, read_prefix
from .observed import N_FOLDS, Cascades

_ATTRIBUTE = "probability"


def _simple(graph: GraphLike) -> Graph:
    """With parallel arcs as one, since no cascade can tell them apart."""
    network = read_graph(graph, None)
    return network.with_arcs_of(network.matrix(np.ones(network.targets.size)))


class CascadeModel(BaseEstimator):
    """Learn from observed cascades: each arc's probability, who adopts next, and the final size.

    The probabilities are those of an independent cascade, fitted by expectation–maximisation (Saito,
    Nakano and Kimura, 2008). The two predictions combine them with who followed whom before, so they
    work even where the graph explains little.

    Parameters
    ----------
    graph : networkx graph, or square matrix
        An arc from u to v means that u can pass something on to v, so reverse a graph of who follows
        whom. An undirected edge is two arcs. Weights, self-loops and repeats of an edge are ignored.
        Every adopter must be a node, even one with no links. It is read by `fit`.
    steps : bool, default=False
        True if times are the whole steps of an independent cascade, in which an adopter has one
        chance, in the next step. Then the likelihood is exact. Otherwise any earlier neighbour may
        have caused an adoption, which is a heuristic.
    prior : Beta, optional
        On each arc's probability, with a and b of at least 1. By default its mode is the best single
        probability for all arcs, and its strength is the one that best predicts held-out cascades.

    Attributes
    ----------
    kernel_ : CascadeKernel
        With the fitted probabilities, for `spread`, `reach` and `best_seeds`.
    prior_ : Beta
    objective_ : ndarray
        The log posterior, up to a constant, after each iteration. It never falls.
    explained_ : float
        The share of adoptions, seeds aside, that an arc could have caused. NaN if there were none.

    Examples
    --------
    >>> import networkx as nx, probkern as pk
    >>> G = nx.DiGraph([("ann", "bo"), ("ann", "cy"), ("bo", "di")])
    >>> seen = 20 * [["ann", "bo", "di"]] + 10 * [["ann", "bo"]] + 10 * [["ann", "cy"]]
    >>> model = pk.CascadeModel(G).fit(seen)
    >>> model.next_adopters(["ann"], k=2)
    ['bo', 'cy']
    >>> model.final_size(["ann", "bo"])
    FinalSize(estimate=2.6..., lower=2, upper=3)
    >>> round(model.probabilities_["ann", "bo"], 1)
    0.7
    """

    def __init__(self, graph: GraphLike, steps: bool = False, *, prior: Beta | None = None) -> None:
        self.graph = graph
        self.steps = steps
        self.prior = prior

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # scikit-learn would copy the graph

    def _arguments(self) -> dict[str, object]:
        """What is saved: the graph as arrays."""
        return self.get_params(deep=False) | {"graph": _simple(self.graph)}

    def _check_prior(self) -> None:
        prior = self.prior
        if prior is None:
            return
        if not isinstance(prior, Beta) or prior.shape or min(prior.a, prior.b) < 1:
            raise ValueError(
                f"`prior` must be None, or a Beta of no shape with a and b of at least 1, got {prior!r}."
            )

    @all_or_nothing
    def fit(
        self, cascades: Iterable[Iterable[Hashable]], times: Iterable[ArrayLike] | None = None
    ) -> Self:
        """Learn from cascades that have run to their end.

        Parameters
        ----------
        cascades : iterable of lists of nodes
            Each in order of adoption, with no node twice. Include those that never left their seeds.
        times : iterable of lists, optional
            The time of each adoption: numbers in one unit, dates or durations. Each cascade may have
            its own origin. With ``steps=True`` they are needed, and all at the first step are seeds.

        Returns
        -------
        self
        """
        self._steps = check_flag(self.steps, "steps")
        self._check_prior()
        network = _simple(self.graph)
        observed = read_cascades(network, cascades, times, steps=self._steps)
        with_one_blas_thread(lambda: self._learn(network, observed))
        if self._steps and self.explained_ < 0.5:
            warnings.warn(
                f"Only {self.explained_:.0%} of the adoptions come one step after a neighbour's. Check "
                "the direction of the arcs, or use `steps=False` if the times are from a clock.",
                stacklevel=3,
            )
        return self

    def _learn(self, network: Graph, observed: Cascades) -> None:
        contacts = em.Contacts(network, observed, steps=self._steps)
        trials = contacts.trials(np.ones(observed.nodes.size, bool))
        self.prior_ = self.prior or em.choose_prior(contacts, observed)
        probabilities, self.objective_ = em.climb(trials, self.prior_)
        fitted = replace(network, attribute=_ATTRIBUTE, values=probabilities)
        self.kernel_ = CascadeKernel(fitted, prior=_ATTRIBUTE)
        self._history = History(fitted, replace(observed, times=None))
        seeds = observed.seeds(steps=self._steps)
        self.explained_ = np.nan if seeds.all() else trials.n_explained / int((~seeds).sum())

        # A prefix has all its seeds. Its features come from the other folds, as a new one's would.
        has_all_seeds = ~np.append(seeds[1:], False) | (observed.later == 0)
        self._time_unit = final_size.usual_gap(observed)
        shortlists, rows, size_ends = [], [], []
        for fold in progress(range(min(N_FOLDS, observed.sizes.size)), "Cross-validating"):
            others, _ = em.climb(contacts.trials(observed.folds != fold), self.prior_, rough=True)
            history = History(replace(fitted, values=others), observed.without_fold(fold))
            ends = np.flatnonzero(has_all_seeds & (observed.folds == fold))
            shortlists += next_adopter.examples(history, observed, ends)
            size_ends.append(final_size.prefixes_to_learn(observed, ends))
            rows.append(final_size.features(history, observed, size_ends[-1], self._time_unit))

        self._ranking_weights = next_adopter.fit_weights(shortlists)
        X, ends = np.concatenate(rows), np.concatenate(size_ends)
        from_order = X[:, : final_size.N_ORDER_FEATURES]
        self._size_from_order = final_size.fit_sizes(from_order, observed, ends, steps=self._steps)
        self._size_from_times: list[SizeRegression] = []
        if observed.times is not None:
            self._size_from_times = final_size.fit_sizes(X, observed, ends, steps=self._steps)

    @property
    def probabilities_(self) -> dict[tuple[Hashable, Hashable], float]:
        """Each arc's fitted probability, by (source, target). It is built anew on each use."""
        check_is_fitted(self, "kernel_")
        network = self._history.network
        nodes = network.nodes
        arcs = zip(network.sources().tolist(), network.targets.tolist(), strict=True)
        values = np.asarray(network.values).tolist()
        return {(nodes[u], nodes[v]): p for (u, v), p in zip(arcs, values, strict=True)}

    def next_adopters(self, adopters: Iterable[Hashable], k: int = 10) -> list[Hashable]:
        """Rank the nodes that have not adopted, by their chance of being the very next.

        Parameters
        ----------
        adopters : list of nodes
            All who have adopted so far, in order.
        k : int, default=10

        Returns
        -------
        list
            The k likeliest, from the top, or all who are left.
        """
        check_is_fitted(self, "kernel_")
        k = check_integer(k, "k", 0)
        network = self._history.network
        prefix = read_prefix(network, adopters, None, steps=self._steps)
        ranked = next_adopter.rank(self._history, self._ranking_weights, prefix, k)
        return [network.nodes[i] for i in ranked]

    def final_size(
        self,
        adopters: Iterable[Hashable],
        times: ArrayLike | None = None,
        *,
        confidence: float = 0.9,
        whole_steps: bool = False,
    ) -> FinalSize:
        """Predict how many will have adopted in the end, with an interval.

        The interval comes from the errors on held-out cascades that had come as far. Its coverage is
        near `confidence` on average, if new cascades are like those of `fit`. That is not a guarantee.

        Parameters
        ----------
        adopters : list of nodes
            All who have adopted so far, in order.
        times : list, optional
            Theirs, in the unit that `fit` was given.
        confidence : float, default=0.9
            With fewer than 2 / (1 − confidence) − 1 cascades to learn from, which is 19 at the
            default, the interval rules nothing out.
        whole_steps : bool, default=False
            With ``steps=True``, says that `adopters` has all of its last step, which sharpens the
            answer. Otherwise the interval allows for both cases.

        Returns
        -------
        estimate : float
            A typical size, `adopters` included. It is a mean on the log scale, so it is below the
            expected size, which rare huge cascades raise.
        lower, upper : int
            The interval's ends, which are part of it. The three come as a named tuple.
        """
        check_is_fitted(self, "kernel_")
        confidence = check_confidence(confidence)
        regressions = self._size_from_order if times is None else self._size_from_times
        if not regressions:
            raise ValueError("The model was fitted without `times`, so it cannot use them here.")
        if check_flag(whole_steps, "whole_steps"):
            if not self._steps:
                raise ValueError("`whole_steps` needs a model that was fitted with `steps=True`.")
            regressions = regressions[1:]
        prefix = read_prefix(self._history.network, adopters, times, steps=self._steps)
        row = final_size.features(self._history, prefix, prefix.sizes - 1, self._time_unit)
        return final_size.predict(regressions, row, prefix, confidence)
