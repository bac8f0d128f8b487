"""Fit an independent cascade by expectation–maximisation (Saito, Nakano and Kimura, 2008)."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ...kernels.graph.arcs import Graph
from ...priors import Beta
from .observed import Cascades, ranges, spans_by_cost

_STRENGTHS = (1, 4, 16, 64, 256, 1024)  # of the default prior, in trials of an arc
_ARCS_AT_ONCE = 2**20


class Trials(NamedTuple):
    """What some cascades say about the arcs.

    An arc is a *candidate* for an adoption that it could have caused. It *failed* in a cascade if
    its source adopted, and it is known not to have passed that on.
    """

    arcs: np.ndarray  # for each candidate, its arc
    adoptions: np.ndarray  # and its adoption, numbered from 0 among those that have a candidate
    failures: np.ndarray  # for each arc of the graph

    def chances(self, candidates: np.ndarray) -> np.ndarray:
        """Each adoption's chance that one of its candidates, of these probabilities, was live."""
        with np.errstate(divide="ignore"):
            return -np.expm1(np.bincount(self.adoptions, np.log1p(-candidates)), dtype=float)

    @property
    def n_explained(self) -> int:
        """How many adoptions have a candidate."""
        return int(self.adoptions.max(initial=-1)) + 1

    def log_likelihood(self, p: np.ndarray) -> float:
        adopted = np.log(self.chances(p[self.arcs])).sum()
        return float(adopted + special.xlog1py(self.failures, -p).sum())


class Contacts:
    """Each case of an arc whose source adopted and which did not fail. All other cases did.

    With `steps`, a source has one chance, in the step after its own. Otherwise every earlier
    neighbour is a candidate, and an arc fails only if its target never adopts.
    """

    def __init__(self, graph: Graph, cascades: Cascades, *, steps: bool) -> None:
        self._graph = graph
        self._cascades = cascades
        times = cascades.positions if cascades.times is None else cascades.times
        degrees = np.diff(graph.starts)[cascades.nodes]
        parts = []
        for span in spans_by_cost(degrees, _ARCS_AT_ONCE):
            sources, arcs = ranges(graph.starts[cascades.nodes[span]], degrees[span])
            sources += span.start
            targets = cascades.find(cascades.owners[sources], graph.targets[arcs])
            delays = times[targets] - times[sources]
            kept = targets >= 0
            if steps:
                kept &= delays <= 1
            parts.append((arcs[kept], targets[kept], delays[kept] > 0))
        self._arcs, self._targets, self._is_candidate = map(
            np.concatenate, zip(*parts, strict=True)
        )

    def trials(self, used: np.ndarray) -> Trials:
        """Those of the cascades whose adoptions are `used`."""
        kept = used[self._targets]
        exposures = np.repeat(self._cascades.totals(used), np.diff(self._graph.starts))
        failures = exposures - np.bincount(self._arcs[kept], minlength=exposures.size)
        kept &= self._is_candidate
        adoptions = np.unique(self._targets[kept], return_inverse=True)[1]
        return Trials(self._arcs[kept], adoptions, failures)


def pooled_probability(trials: Trials) -> float:
    """The likeliest single probability for all arcs, with half a success and half a failure added."""
    sizes, counts = np.unique(np.bincount(trials.adoptions), return_counts=True)
    failures = trials.failures.sum()

    def loss(logit: float) -> float:
        log_miss = special.log_expit(-logit)
        adopted = counts @ np.log(-np.expm1(sizes * log_miss))
        return -(adopted + (failures + 0.5) * log_miss + 0.5 * special.log_expit(logit))

    return float(special.expit(optimize.minimize_scalar(loss, bounds=(-30, 30)).x))


def climb(trials: Trials, prior: Beta, *, rough: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The arcs' probabilities at a mode of the posterior, and the objective after each iteration.

    A `rough` fit stops sooner, and is enough for cross-validation.
    """
    max_iter, least_gain = (100, 1e-4) if rough else (2000, 1e-8)  # the gain is for each adoption
    hits, misses = prior.a - 1, prior.b - 1
    start = pooled_probability(trials)

    def log_prior_and_failures(p: np.ndarray, failures: np.ndarray) -> float:
        return float(special.xlogy(hits, p).sum() + special.xlog1py(failures + misses, -p).sum())

    # An arc that was never a candidate is at its mode at once. A flat prior may leave it none.
    free, slots, n_candidates = np.unique(trials.arcs, return_inverse=True, return_counts=True)
    totals = trials.failures + hits + misses
    result = np.divide(hits, totals, out=np.full(totals.size, start), where=totals > 0)
    settled = log_prior_and_failures(np.delete(result, free), np.delete(trials.failures, free))
    failures = trials.failures[free]
    totals = totals[free] + n_candidates

    p = np.full(free.size, start)
    chances = trials.chances(p[slots])
    objectives: list[float] = []
    for _ in range(max_iter):
        successes = p * np.bincount(slots, 1 / chances[trials.adoptions], free.size)
        p = (np.minimum(successes, n_candidates) + hits) / totals
        chances = trials.chances(p[slots])
        objectives.append(np.log(chances).sum() + log_prior_and_failures(p, failures))
        if len(objectives) > 1 and objectives[-1] - objectives[-2] <= least_gain * chances.size:
            break
    result[free] = p
    return result, settled + np.array(objectives)


def choose_prior(contacts: Contacts, cascades: Cascades) -> Beta:
    """Its mode is the pooled probability, and its strength best predicts held-out cascades."""
    mode = pooled_probability(contacts.trials(np.ones(cascades.nodes.size, bool)))
    priors = [Beta(1 + n * mode, 1 + n * (1 - mode)) for n in _STRENGTHS]
    odd = cascades.owners % 2 == 1
    halves = contacts.trials(odd), contacts.trials(~odd)

    def held_out_likelihood(prior: Beta) -> float:
        return sum(
            test.log_likelihood(climb(train, prior, rough=True)[0])
            for train, test in (halves, halves[::-1])
        )

    return max(priors, key=held_out_likelihood)
