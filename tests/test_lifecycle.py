"""Every kernel and estimator gives the same answers when copied, stored, sent, shared or forked."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import networkx as nx
import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone

import probkern as pk
from tests.io.stored_models import NAMES, SENTENCES, TAGS, X, y

MANY = np.random.default_rng(0).normal(size=(1600, 2))  # enough for the threads to start
GRAPH, SEEDS = nx.karate_club_graph(), np.random.default_rng(0).random((300, 34)) < 0.1
ADOPTERS = [np.flatnonzero(row) for row in SEEDS[:30] if row.any()]


def tanh(X, W):
    return np.tanh(X @ W.T)


# Each model, what it is fitted on, the method that answers, and that method's input.
CASES = {
    "DeepKernel": (pk.DeepKernel(bias=1.0), None, "__call__", MANY),
    "MondrianKernel": (pk.MondrianKernel(n_draws=32), None, "__call__", MANY),
    "ScaledKernel": (pk.ScaledKernel(pk.MondrianKernel(), [1, 2]), None, "__call__", MANY),
    "ModelKernel": (pk.ModelKernel(tanh, pk.Normal(shape=2), n_draws=32), None, "__call__", MANY),
    "ConvKernel": (pk.ConvKernel((2,), pk.ConvLayer((2,)), n_draws=1), None, "__call__", MANY),
    "LikelihoodKernel": (pk.LikelihoodKernel(pk.Normal()), None, "__call__", MANY[:600]),
    "CascadeKernel": (pk.CascadeKernel(GRAPH, prior=pk.Beta(1, 9)), None, "__call__", SEEDS),
    "DegreeKernel": (pk.DegreeKernel(GRAPH), None, "__call__", SEEDS),
    "NodeKernel": (pk.NodeKernel(GRAPH, SEEDS.T), None, "__call__", np.arange(34.0)[:, None]),
    "NodeClassifier": (
        pk.NodeClassifier(GRAPH, SEEDS.T),
        (range(0, 34, 3), [0] * 6 + [1] * 6),
        "predict_proba",
        range(34),
    ),
    "CascadeModel": (pk.CascadeModel(GRAPH), (ADOPTERS,), "final_size", [0, 1]),
    "SVMClassifier": (pk.SVMClassifier(), (X, y), "decision_function", MANY),
    "GPRegressor": (pk.GPRegressor(), (X, X[:, 0]), "predict", MANY),
    "GPClassifier": (pk.GPClassifier(), (X[:20], y[:20]), "predict_proba", MANY),
    "RandomFeatures": (pk.RandomFeatures(n_draws=16), (X,), "transform", MANY),
    "ShrinkingGradientRegressor": (pk.ShrinkingGradientRegressor(), (X, X[:, 0]), "predict", MANY),
    "NystromRegressor": (pk.NystromRegressor(n_centers=9), (X, X[:, 0]), "predict", MANY),
    "NystromClassifier": (pk.NystromClassifier(n_centers=9), (X, y), "decision_function", MANY),
    "Labeller": (pk.Labeller(0.9), (X, y), "predict_proba", MANY),
    "Tagger": (
        pk.Tagger(0.6),
        (SENTENCES, TAGS),
        "predict",
        [["the", "dog", "runs"], ["a", "b", "c"]],
    ),
    "EntityLinker": (pk.EntityLinker(n_epochs=9), ([NAMES],), "predict", [NAMES]),
}
each = pytest.mark.parametrize("name", CASES)
forks = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def afresh(name):
    model, data, *_ = CASES[name]
    return clone(model) if data is None else clone(model).fit(*data)


def answer(name, model=None):
    """From the given model, or else from a clone that is fitted anew."""
    *_, method, question = CASES[name]
    return np.asarray(getattr(model or afresh(name), method)(question))


fitted = cache(afresh)


def check(name, *answers):
    expected = answer(name, fitted(name))
    for found in answers:
        assert found.dtype == expected.dtype
        assert (
            np.allclose(found, expected, 1e-6, 1e-9)
            if found.dtype.kind == "f"
            else (found == expected).all()
        )


def test_none_is_left_out():
    classes = [value for name in pk.__all__ if isinstance(value := getattr(pk, name), type)]
    models = {c.__name__ for c in classes if issubclass(c, pk.PriorKernel | BaseEstimator)}
    assert models == {*CASES, "PriorKernel"}


@each
def test_a_clone_a_pickle_and_a_model_file(name, tmp_path):
    check(name, answer(name), answer(name, pickle.loads(pickle.dumps(fitted(name)))))
    if name != "ModelKernel":  # a model file holds no code
        pk.save(fitted(name), tmp_path / "model.zip")
        check(name, answer(name, pk.load(tmp_path / "model.zip")))


@each
def test_several_threads_at_once(name):
    shared = afresh(name)
    with ThreadPoolExecutor(4) as pool:
        check(name, *pool.map(answer, [name] * 5, [shared, shared, shared, None, None]))


def test_a_worker_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for name in CASES:
            check(name, pool.apply_async(answer, (name, fitted(name))).get(300))


@forks
def test_after_a_fork():
    for name in CASES:
        answer(name, fitted(name))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for name in CASES:
            check(name, *pool.starmap_async(answer, [(name, fitted(name)), (name, None)]).get(120))


def on_a_cycle(states):
    rng = np.random.default_rng(0)
    hidden = rng.integers(states, size=(5000, 1))
    data = np.where(rng.random((5000, 4)) < 0.1, rng.integers(states, size=(5000, 4)), hidden)
    m = pk.Marginals.from_data(data, [(0, 1), (1, 2), (2, 3), (3, 0)])
    return tuple(m.bounds({0: 0}, {1: 0, 2: 0, 3: 0}))


@forks
def test_both_solvers_in_threads_and_after_a_fork():
    expected = [on_a_cycle(2), on_a_cycle(9)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(on_a_cycle, [2] * 8)), expected[:1] * 8)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_allclose(pool.map_async(on_a_cycle, [2, 9]).get(120), expected)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if len(case[1] or ()) == 2])
def test_a_fit_that_fails_changes_nothing(name, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    model, (rows, targets) = afresh(name), CASES[name][1]
    with monkeypatch.context() as patch:
        patch.setattr("probkern.graphs.nodes.fitting.sharpness", interrupt)
        patch.setattr("probkern.learners.svm.classifier.solve_pair", interrupt)
        patch.setattr("probkern._run.blocks.with_one_blas_thread", interrupt)
        with pytest.raises(KeyboardInterrupt):
            model.fit(rows if name in ("Tagger", "NodeClassifier") else 9 * rows[:, :1], targets)
    check(name, answer(name, model))
