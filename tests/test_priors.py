import dataclasses

import numpy as np
import pytest
from scipy import stats

import probkern as pk


@pytest.mark.parametrize(
    ("prior", "oracle"),
    [
        (pk.Normal(1.0, 3.0), stats.norm(1, 3)),
        (pk.Beta(0.5, 4), stats.beta(0.5, 4)),
        (pk.Gamma(2.5, 4), stats.gamma(2.5, scale=0.25)),
        (pk.Dirichlet([0.3, 1, 2]), stats.beta(0.3, 3)),
    ],
)
def test_draws_follow_the_distribution(prior, oracle):
    draws = prior.sample(20_000).reshape(20_000, -1)[:, 0]
    assert stats.kstest(draws, oracle.cdf).pvalue > 0.001


def test_bernoulli():
    assert stats.binomtest(int(pk.Bernoulli(0.2).sample(20_000).sum()), 20_000, 0.2).pvalue > 0.001
    assert not pk.Bernoulli(0.0).sample(1000).any()


def test_seeds_streams_and_entries_are_independent():
    prior = pk.Normal(shape=3)
    keys = [(0, 0), (1, 0), (0, 1), (1, 1)]
    draws = np.hstack([prior.sample(20_000, random_state=s, stream=t) for s, t in keys])
    assert abs(np.corrcoef(draws.T) - np.eye(12)).max() < 0.03


def test_draws_match_the_generator_written_in_plain_integers():
    def mix(z):
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    golden = 0x9E3779B97F4A7C15
    key = mix((mix(7 + golden) + 2 * golden) % 2**64)
    expected = [((mix(mix(i * golden % 2**64) ^ key) >> 12) + 0.5) / 2**52 for i in range(3, 9)]
    assert pk.Beta().sample(range(3, 9), random_state=7, stream=2) == pytest.approx(expected)


def test_a_sparse_dirichlet_does_not_underflow():
    assert pk.Dirichlet([1e-5] * 3, shape=(2,)).sample(50).sum(axis=2) == pytest.approx(1)


def test_priors_are_frozen_values():
    assert {pk.Dirichlet([1, 2], shape=[3])} == {pk.Dirichlet((1.0, 2.0), shape=(3,))}
    with pytest.raises(dataclasses.FrozenInstanceError):
        pk.Normal().mean = 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pk.Normal(std=0), "std"),
        (lambda: pk.Normal(float("nan")), "mean"),
        (lambda: pk.Bernoulli(1.5), "p must"),
        (lambda: pk.Beta(1, -1), "Beta's b"),
        (lambda: pk.Gamma(1, float("inf")), "rate"),
        (lambda: pk.Dirichlet([1, 0]), r"alpha\[1\]"),
        (lambda: pk.Normal(shape=(0,)), "shape"),
        (lambda: pk.Normal().sample(2, random_state=None), "random_state"),
    ],
)
def test_bad_parameters(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_gammas_shape_is_not_taken_for_its_a():
    with pytest.raises(ValueError, match=r"Gamma\(a=2\)"):
        pk.Gamma(shape=2, rate=1)
    assert pk.Gamma(1.0, shape=2) == pk.Gamma(shape=(2,))
