from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

import probkern as pk
from probkern.graphs.nodes import labelled_views
from tests.kernels.nodes.oracle import blocks, grams, random_weights


def posterior(K, known, Y, noise, intercept):
    """Every node's mean. The intercept has a flat prior, so the dual weights sum to 0."""
    system = K[np.ix_(known, known)] + noise * np.eye(len(known))
    if not intercept:
        return K[:, known] @ np.linalg.solve(system, Y)
    bordered = np.pad(system, (0, 1), constant_values=1)
    bordered[-1, -1] = 0
    solution = np.linalg.solve(bordered, np.pad(Y, ((0, 1), (0, 0))))
    return K[:, known] @ solution[:-1] + solution[-1]


def by_refitting(A, X, known, y):
    """The scores under the best hyperparameters, with each node really left out."""
    Y, parts, intercept = np.eye(3)[y[known]], grams(A, X, known), X is not None
    quarters = [np.array(w) / 4 for w in product(range(5), repeat=len(parts)) if sum(w) == 4]

    def cosine(choice):
        K, noise = choice
        left_out = [
            posterior(K, np.delete(known, i), np.delete(Y, i, 0), noise, intercept)[node]
            for i, node in enumerate(known)
        ]
        F, T = (values - intercept * Y.mean(axis=0) for values in (np.array(left_out), Y))
        return np.vdot(F, T) / np.linalg.norm(F)

    kernels = [np.tensordot(w, parts, 1) for w in quarters]
    K, noise = max(product(kernels, 10 ** np.linspace(-3, 2, 11)), key=cosine)
    return posterior(K, known, Y, noise, intercept)


@pytest.mark.parametrize("width", [None, 4, 50])  # no features, the primal, and the dual
def test_it_is_the_gaussian_process_with_the_best_left_out_scores(width):
    rng = np.random.default_rng(0)
    A, y = blocks(60, rng, 6, 2, n_classes=3)
    X = width and rng.normal(size=(60, width)) + rng.normal(size=(3, width))[y] / width**0.5
    known = rng.permutation(60)[:20]
    model = pk.NodeClassifier(A, X).fit(known, y[known])
    np.testing.assert_allclose(
        model.decision_function(range(60)), by_refitting(A, X, known, y), atol=1e-8
    )
    p = model.predict_proba(range(60))
    np.testing.assert_allclose(p.sum(axis=1), 1)
    assert np.array_equal(p.argmax(axis=1), model.predict(range(60)))


@pytest.mark.parametrize("has_features", [False, True])
@pytest.mark.parametrize("most_for_the_dual", [10, 1000])
def test_views_too_wide_to_hold_give_the_same(has_features, most_for_the_dual, monkeypatch):
    rng = np.random.default_rng(1)
    A, y = blocks(120, rng, 6, 2, n_classes=3)
    X = sparse.csr_array(rng.random((120, 90)) < 0.1 + 0.1 * (np.arange(90) % 3 == y[:, None]))
    model = pk.NodeClassifier(A, X if has_features else None)
    expected = model.fit(range(50), y[:50]).decision_function(range(120))
    monkeypatch.setattr(labelled_views, "_MOST_VALUES_HELD", 0)
    monkeypatch.setattr(labelled_views, "_NARROW", 0)
    monkeypatch.setattr(labelled_views, "MOST_FOR_SELECTION", most_for_the_dual)
    found = model.fit(range(50), y[:50]).decision_function(range(120))
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("has_features", [False, True])
@pytest.mark.parametrize(("within", "between"), [(9, 1), (1, 9)])
def test_neighbours_may_agree_or_differ(within, between, has_features):
    rng = np.random.default_rng(2)
    A, y = blocks(400, rng, within, between)
    X = rng.normal(size=(400, 6)) + 0.6 * y[:, None] if has_features else None
    model = pk.NodeClassifier(A, X).fit(range(100), y[:100])
    assert model.score(range(100, 400), y[100:]) > 0.88


def test_the_probabilities_are_about_calibrated_past_a_thousand_labels():
    rng = np.random.default_rng(3)
    A, y = blocks(2400, rng, 3, 2, n_classes=3)
    X = rng.normal(size=(2400, 3)) + np.eye(3)[y]
    model = pk.NodeClassifier(sparse.csr_array(A), X).fit(np.arange(1200), y[:1200])
    p = model.predict_proba(np.arange(1200, 2400))
    assert p.max(axis=1).mean() == pytest.approx(np.mean(p.argmax(axis=1) == y[1200:]), abs=0.04)


def test_labels_by_node():
    model, labels = pk.NodeClassifier(nx.path_graph("abcd")), {"a": "x", "d": "y"}
    for nodes, y in ((["d", "a"], labels), (labels.keys(), labels.values())):
        assert model.fit(nodes, y).predict(["b", "c"]).tolist() == ["x", "y"]
    for y in (labels, pd.Series(labels), pd.Series(labels | {"b": "y"}), pd.Series(["y", "x"])):
        assert model.fit(["d", "a"], y).predict(["b", "c"]).tolist() == ["x", "y"]
        assert model.score(iter("da"), y) == 1
    frame = pd.DataFrame({"node": ["d", "a"], "y": ["y", "x"]}, index=["a", "d"])
    assert model.fit(frame["node"], frame["y"]).predict(["b", "c"]).tolist() == ["x", "y"]
    with pytest.raises(ValueError, match="no label for 'b'"):
        model.fit(["a", "b"], labels)


def test_an_index_that_may_only_number_the_rows_is_not_read_as_nodes():
    model = pk.NodeClassifier(nx.path_graph(3))
    with pytest.warns(UserWarning, match="taken by position"):
        assert model.fit([0, 1], pd.Series(["x", "y"], index=[1, 0])).predict([0]) == "x"
    with pytest.raises(ValueError, match=r"3 labels for 2 nodes.*y.loc\[nodes\]"):
        model.fit([0, 2], pd.Series(["x", "x", "y"]))


def test_the_unit_of_the_weights_does_not_matter():
    rng = np.random.default_rng(5)
    A, y = random_weights(40, rng, 0.3), np.arange(12) % 2
    found = [pk.NodeClassifier(A * unit).fit(range(12), y) for unit in (1e-6, 1, 1e6)]
    for model in found[1:]:
        np.testing.assert_allclose(*(m.predict_proba(range(39)) for m in (model, found[0])), 1e-4)


@pytest.mark.parametrize("has_features", [False, True])
def test_one_label_of_each_class(has_features):
    rng = np.random.default_rng(6)
    A, y = blocks(150, rng, 12, 0.5, n_classes=3)
    X = rng.normal(size=(150, 3)) + 1.5 * np.eye(3)[y] if has_features else None
    model = pk.NodeClassifier(A, X).fit([0, 1, 2], y[:3])
    assert model.view_weights_["propagated"] >= 1 / 3
    assert model.score(range(150), y) > 0.75
    assert 0.5 < model.predict_proba(range(150)).max(axis=1).mean() < 0.8


def test_new_features_for_a_loaded_model(tmp_path):
    G, X = nx.path_graph("cab"), np.eye(3)
    for model in (pk.NodeClassifier(G), pk.NodeKernel(G)):
        pk.save(model.set_params(features=X), tmp_path / "model.zip")
        loaded = pk.load(tmp_path / "model.zip")
        with pytest.warns(UserWarning, match="has its nodes sorted"):
            loaded.set_params(features=X)
        loaded.set_params(features=pd.DataFrame(X, index=list(G))).set_params(graph=G, features=X)


def test_features_that_say_nothing_give_the_commonest_class():
    model = pk.NodeClassifier(nx.cycle_graph(9), np.ones((9, 2))).fit([0, 1, 5], [1, 1, 0])
    assert model.predict(range(9)).tolist() == [1] * 9


def test_a_node_that_no_label_reaches():
    G = nx.Graph([("a", "b"), ("c", "d"), ("d", "e"), ("far", "off")])
    model = pk.NodeClassifier(G).fit(["a", "c", "d"], ["x", "y", "y"])
    with pytest.warns(UserWarning, match="1 of these nodes, such as 'far', have no path"):
        assert model.predict(["b", "far", "e"]).tolist() == ["x", "y", "y"]
    with pytest.warns(UserWarning, match="no path"):
        np.testing.assert_allclose(model.predict_proba(["off"]), [[1 / 3, 2 / 3]])


def test_named_nodes_in_any_order_through_scikit_learn_and_a_file(tmp_path):
    rng = np.random.default_rng(4)
    A, y = blocks(90, rng, 4, 2)
    X = rng.normal(size=(90, 3)) + 2 * y[:, None]
    names = [("n", int(i)) for i in rng.permutation(90)]
    G = nx.relabel_nodes(nx.from_numpy_array(A), dict(enumerate(names)))
    expected = pk.NodeClassifier(A, X).fit(range(30), y[:30]).predict_proba(range(90))
    model = pk.NodeClassifier(G, X).fit(names[29::-1], y[29::-1])
    pk.save(model, tmp_path / "model.zip")
    loaded = pk.load(tmp_path / "model.zip")
    np.testing.assert_allclose(loaded.predict_proba(names), expected, atol=1e-5)
    np.testing.assert_allclose(
        loaded.fit(names[:30], y[:30]).predict_proba(names), expected, 0, 1e-5
    )
    assert cross_val_score(pk.NodeClassifier(G, X), names, y, cv=3).min() > 0.8


@pytest.mark.parametrize(
    ("nodes", "y", "message"),
    [
        ([0, 9], [0, 1], "holds 9, which is not a node"),
        ([0, 1, 1], [0, 1, 1], "holds 1 more than once"),
        ([0, 1], [0, 1, 1], "3 labels for 2 nodes"),
        ([0, 1], ["a", None], "no label at row 1"),
        ([0, 1], [0, 0], "two classes"),
        ([0, 1], [0.5, 1], "continuous"),
        ([], [], "empty"),
        ([True, False, False, True], [0, 1], "mask"),
        (np.eye(2), [0, 1], "flat list"),
    ],
)
def test_bad_input(nodes, y, message):
    model = pk.NodeClassifier(nx.path_graph(4))
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(nodes, y)
    with pytest.raises(NotFittedError):
        model.predict([0])
