"""Arguments that could be taken for something else: each is read rightly, or refused."""

from fractions import Fraction

import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, special, stats

import probkern as pk
from probkern.kernels import products
from tests.kernels.outside import WaveKernel

FRAME = pd.DataFrame({"a": [1.0, 2.0], "b": [0.0, 5.0]})


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, lambda d: dd.from_dict(d, 1)])
def test_two_frames_must_have_their_columns_in_one_order(form):
    with pytest.raises(ValueError, match="same columns in different orders"):
        pk.DeepKernel()(FRAME, form({"b": [0.0], "a": [1.0]}))


def test_numbered_priors_must_agree_with_numbered_columns():
    k = pk.LikelihoodKernel({0: pk.Beta(), 1: pk.Normal()})
    with pytest.raises(ValueError, match="in that order"):
        k(pd.DataFrame({1: [0.0], 0: [1.0]}))


def test_counts_too_large_for_the_arithmetic_are_refused():
    with pytest.raises(ValueError, match=r"row 1, column 0.* up to 2\*\*40"):
        pk.LikelihoodKernel(pk.Gamma(2, 1), normalize=True)([[1], [2**50]])


@pytest.mark.parametrize(
    ("make", "X"),
    [
        (lambda n: pk.LikelihoodKernel(pk.Normal(0, n(20)), noise=n(20)), [[1.0], [9.0]]),
        (lambda n: pk.DegreeKernel(nx.path_graph(3), n(20)), np.eye(3)),
        (
            lambda n: pk.ConvKernel(
                (n(20), n(20)), pk.ConvLayer(channels=n(200), both_signs=True), n_draws=n(1)
            ),
            np.eye(20)[None],
        ),
    ],
)
def test_small_integer_types_do_not_overflow(make, X):
    assert np.array_equal(make(np.uint8)(X), make(int)(X))


def test_a_fraction_is_a_number():
    assert np.array_equal(pk.Beta(Fraction(1, 2)).sample(3), pk.Beta(0.5).sample(3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pk.Normal(shape={3, 2}), "size in shape"),
        (lambda: pk.ConvLayer(pool={4, 1}), "size in pool"),
        (lambda: pk.DeepKernel(np.array(4)), "one width for each layer"),
        (lambda: pk.Normal().sample(range(2**64, 2**64 + 1)), "too few"),
        (lambda: pk.ConvKernel((4, 4))(np.ma.masked_equal(np.eye(4)[None], 1)), "masked"),
        (lambda: WaveKernel(np.nan, normalize=True)([[1.0]]), r"K\(x, x\) = nan at row 0"),
    ],
)
def test_refused_with_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones((3, 2)), "2 parts"),
        ((["1"], [1.0]), r"weights\[0\] must hold numbers"),
        (([1.0], np.ma.masked_all(1)), r"weights\[1\] must hold numbers"),
    ],
)
def test_a_users_weights_are_checked(weights, message):
    k = pk.ModelKernel(lambda X, W: X * W[0] * W[1], (pk.Normal(), pk.Normal()), n_draws=8)
    view = pk.KernelView(k)
    with pytest.raises(ValueError, match=message):
        view.at_weights(view.prepare([[1.0]])[0], weights)


def test_draws_are_the_same_when_made_in_parts():
    u = special.ndtr(pk.Normal(shape=3).sample(100_000)[-5:])
    np.testing.assert_allclose(u, special.ndtr(pk.Normal(shape=3).sample(range(99_995, 100_000))))
    k = pk.ModelKernel(np.dot, stats.uniform(np.zeros(3)))
    np.testing.assert_allclose(k.sample(100_000)[-5:], u)
    prior = pk.Dirichlet((1, 2), shape=2)
    assert np.array_equal(prior.sample(17_000)[-3:], prior.sample(range(16_997, 17_000)))


@pytest.mark.parametrize(
    "kernel",
    [
        pk.DeepKernel((np.inf,) * 3),
        pk.LikelihoodKernel(pk.Gamma(2, 1), normalize=True),
        pk.LikelihoodKernel(pk.Normal(), normalize=True),
    ],
)
@pytest.mark.parametrize("n_empty", [0, 200])
def test_tiles_are_the_same_when_computed_in_parts(monkeypatch, kernel, n_empty):
    X = np.random.default_rng(0).poisson(2, (6, 4))[[0, 1, 2, 3, 4, 5, 1, 4, 4]]
    if n_empty:
        X = sparse.csr_array(np.pad(X, [(0, 0), (0, n_empty)]))
    whole = kernel(X)
    monkeypatch.setattr(products, "_STEPS_PER_CALL", 1)
    assert np.array_equal(kernel(X), whole)
