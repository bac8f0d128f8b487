"""Each class's share of many items, from the labels of a random few and a model's probabilities for all.

This is prediction-powered inference (Angelopoulos et al., 2023), with the weight of the model tuned
for each class. The labels correct the model's bias, so a poor model only widens the intervals, to
about those of the labels alone.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

CONFIDENCE = 0.95  # of each class's interval
_TAIL = (1 - CONFIDENCE) / 2
_Z = float(special.ndtri(1 - _TAIL))
_FEWEST_LABELS = 5  # of a class and of the rest, for the normal approximation
_MOST_WEIGHT = 1.5
# A sample may hold none of the model's rare errors. As in Agresti and Coull's interval, some are added.
_ADDED_ERRORS = 2


class Share(NamedTuple):
    estimate: float
    lower: float
    upper: float


class ProbabilitySums(NamedTuple):
    """A model's probabilities of each class, summed over items. They add up over batches."""

    n: float
    total: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray) -> "ProbabilitySums":
        p = np.asarray(probabilities, float)
        return cls(len(p), p.sum(axis=0), (p * p).sum(axis=0))

    @classmethod
    def without_model(cls, n: int, n_classes: int) -> "ProbabilitySums":
        return cls(n, np.zeros(n_classes), np.zeros(n_classes))

    def plus(self, other: "ProbabilitySums", weight: float = 1.0) -> "ProbabilitySums":
        return ProbabilitySums(
            self.n + weight * other.n,
            self.total + weight * other.total,
            self.squares + weight * other.squares,
        )

    @property
    def mean(self) -> np.ndarray:
        return self.total / self.n

    @property
    def variance(self) -> np.ndarray:
        return np.maximum(self.squares / self.n - self.mean**2, 0)


class LabelledSums(NamedTuple):
    """A random sample's labels, with the probabilities from models that did not learn from them."""

    counts: np.ndarray
    probabilities: ProbabilitySums
    on_own_class: np.ndarray  # each class's probability, summed over the items of that class

    @classmethod
    def of(cls, labels: np.ndarray, probabilities: np.ndarray) -> "LabelledSums":
        n, n_classes = probabilities.shape
        return cls(
            np.bincount(labels, minlength=n_classes),
            ProbabilitySums.of(probabilities),
            np.bincount(labels, probabilities[np.arange(n), labels], n_classes),
        )


def population_shares(sample: LabelledSums, others: ProbabilitySums) -> np.ndarray:
    """The estimate, lower and upper end for each class, in the population that both are drawn from."""
    n = sample.probabilities.n
    weight = _slope(sample) / (1 + n / others.n)
    variance = _residual_variance(sample, weight) / n + weight**2 * others.variance / others.n
    return _intervals(sample, others, weight, variance, n)


def batch_shares(sample: LabelledSums, others: ProbabilitySums) -> np.ndarray:
    """The same among the other items themselves, whose shares scatter around the population's."""
    size, weight = _worth(sample, others), _slope(sample)
    shares = _intervals(sample, others, weight, _residual_variance(sample, weight) / size, size)
    # A count is whole, and that of a rare class in a small batch is often 0.
    shares[:, 1] = np.floor(shares[:, 1] * others.n) / others.n
    shares[:, 2] = np.ceil(shares[:, 2] * others.n) / others.n
    return shares


def whole_shares(
    sample: LabelledSums, others: ProbabilitySums, outside: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """The same for a whole collection: the other items, and those that the sample says nothing of.

    `outside` counts the latter by class. `known` counts all labels in the collection, some of which
    may be on the other items. Both may go on to classes that the sample's model lacks.
    """
    shares = batch_shares(sample, others)
    unseen = _clopper_pearson(np.zeros(1), _worth(sample, others))[1, 0]
    shares = np.r_[shares, np.tile([0, 0, unseen], (outside.size - len(shares), 1))]
    total = outside.sum() + others.n
    counts = outside[:, None] + others.n * shares
    counts = np.clip(counts, known[:, None], known[:, None] + total - known.sum())
    # What the clipping added or took is spread over the unknown labels, so that estimates sum to one.
    guessed = counts[:, 0] - known
    counts[:, 0] = known + guessed * (total - known.sum()) / max(guessed.sum(), 1e-300)
    return np.c_[counts[:, 0], counts[:, :2].min(axis=1), counts.max(axis=1)] / total


def _worth(sample: LabelledSums, others: ProbabilitySums) -> float:
    """The size of a sample whose mean varies as the difference of these two means does."""
    return 1 / (1 / sample.probabilities.n + 1 / others.n)


def _covariance(sample: LabelledSums) -> np.ndarray:
    p = sample.probabilities
    return (sample.on_own_class - sample.counts * p.mean) / p.n


def _has_few_labels(sample: LabelledSums) -> np.ndarray:
    return np.minimum(sample.counts, sample.counts.sum() - sample.counts) < _FEWEST_LABELS


def _slope(sample: LabelledSums) -> np.ndarray:
    """Of each class's indicator on its probability. It is 0 where the labels must stand alone."""
    slope = _covariance(sample) / np.maximum(sample.probabilities.variance, 1e-12)
    return np.where(_has_few_labels(sample), 0, np.clip(slope, 0, _MOST_WEIGHT))


def _residual_variance(sample: LabelledSums, weight: np.ndarray) -> np.ndarray:
    p = sample.probabilities
    share = sample.counts / p.n
    variance = share * (1 - share) - 2 * weight * _covariance(sample) + weight**2 * p.variance
    return (p.n * np.maximum(variance, 0) + _ADDED_ERRORS) / max(p.n - 2, 1)


def _intervals(
    sample: LabelledSums,
    others: ProbabilitySums,
    weight: np.ndarray,
    variance: np.ndarray,
    size: float,
) -> np.ndarray:
    """`size` is the number of labels that the sample is worth with no model."""
    by_labels = sample.counts / sample.probabilities.n
    share = np.clip(by_labels + weight * (others.mean - sample.probabilities.mean), 0, 1)
    ends = np.where(weight > 0, _normal(share, variance), _clopper_pearson(by_labels, size))
    # Each class has a weight of its own, so the estimates sum only nearly to one.
    estimate = share / share.sum() if share.any() else by_labels
    return np.column_stack([estimate, np.minimum(ends[0], estimate), np.maximum(ends[1], estimate)])


def _normal(share: np.ndarray, variance: np.ndarray) -> np.ndarray:
    half = _Z * np.sqrt(variance)
    return np.clip([share - half, share + half], 0, 1)


def _clopper_pearson(share: np.ndarray, size: float) -> np.ndarray:
    hits, misses = share * size, (1 - share) * size
    lower = np.where(hits > 0, special.betaincinv(hits, misses + 1, _TAIL), 0)
    upper = np.where(misses > 0, special.betaincinv(hits + 1, misses, 1 - _TAIL), 1)
    return np.array([lower, upper])


def by_class(classes: Sequence[Hashable], shares: np.ndarray) -> dict[Hashable, Share]:
    return dict(zip(classes, map(Share._make, shares.tolist()), strict=True))


def shares_table(shares: Mapping[Hashable, Share]) -> list[str]:
    width = max(len(str(name)) for name in shares)
    return [
        f"  {name!s:{width}} {share.estimate:6.1%}  ({share.lower:.1%} to {share.upper:.1%})"
        for name, share in shares.items()
    ]
