import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import probkern as pk
from tests.kernels.nodes.oracle import blocks

N, KNOWN = 600, 200
RNG = np.random.default_rng(0)
A, Y = blocks(N, RNG, 6, 1.2)
FRAME = pd.DataFrame({"id": range(N), "x": RNG.normal(size=N) + Y})


def fitted(graph=A, frame=FRAME[["id"]], y=Y, node="id", **options):
    model = pk.Labeller(0.9, graph=graph, node=node, **options)
    return model.fit(frame[:KNOWN], y[:KNOWN], unlabelled=frame[KNOWN:])


def precision(result, y=Y[KNOWN:]):
    return np.mean((result.guesses == y)[result.accepted])


@pytest.mark.parametrize(("within", "between"), [(8, 1), (0.3, 9)])
def test_links_alone_label_whether_neighbours_agree_or_differ(within, between):
    graph, _ = blocks(N, np.random.default_rng(1), within, between)
    result = fitted(graph).label(FRAME[KNOWN:])
    assert result.promise
    assert result.accepted.mean() > 0.7
    assert precision(result) > 0.9


def test_the_guarantee_holds_over_samples_and_the_guard_is_quiet():
    rng = np.random.default_rng(2)
    graph, y = blocks(1000, rng, 4, 1.1)
    model, results = pk.Labeller(0.85, graph=sparse.csr_array(graph), node=0), []
    for _ in range(30):
        known, others = np.split(rng.permutation(1000)[:, None], [300])
        result = model.fit(known, y[known[:, 0]]).label(others)
        assert not any("random sample" in warning for warning in result.warnings)
        if result.accepted.any():
            results.append(precision(result, y[others[:, 0]]))
    assert len(results) >= 15
    assert np.count_nonzero(np.array(results) < 0.85) <= 5


def test_labels_that_the_links_do_not_explain_are_not_accepted():
    noise = np.random.default_rng(3).integers(2, size=N)
    model = fitted(frame=FRAME, y=noise)
    assert not model.label(FRAME[KNOWN:]).accepted.any()
    assert model.report_.reachable is None or model.report_.reachable < 0.6


def test_labels_gathered_by_following_links_withdraw_the_guarantee():
    G = nx.grid_2d_graph(25, 25)
    frame = {"at": list(G)}
    y = [(column < 12) if row < 8 else None for row, column in G]
    report = pk.Labeller(0.9, graph=G, node="at").fit(frame, y).report_
    assert report.promise is None
    assert "how near they are to labelled nodes" in report.warnings[0]


def test_labels_on_the_hubs_withdraw_the_guarantee():
    order = np.argsort(-A.sum(axis=1), kind="stable")
    model = pk.Labeller(0.9, graph=A, node=0).fit(order[:KNOWN, None], Y[order[:KNOWN]])
    with pytest.warns(UserWarning, match="their number of links"):
        assert model.label(order[KNOWN:, None]).promise is None


def test_the_columns_of_neighbours_are_used_and_a_node_with_no_row_is_left_open(tmp_path):
    rng = np.random.default_rng(4)
    G, x = nx.random_regular_graph(3, N, seed=0), rng.normal(size=N)
    y = nx.to_numpy_array(G, range(N)) @ x > 0
    frame = FRAME.assign(x=x)
    model = fitted(G, frame[:-5], y)
    result = model.label(frame[KNOWN:])
    assert result.accepted.mean() > 0.8
    assert precision(result, y[KNOWN:]) > 0.9
    assert not result.accepted[-5:].any()
    assert "had no row" in result.reason(-1)
    pk.save(model, tmp_path / "model.zip")
    loaded = pk.load(tmp_path / "model.zip").label(frame[KNOWN:])
    assert np.array_equal(loaded.scores, result.scores)
    assert np.array_equal(loaded.accepted, result.accepted)


def test_a_calibration_set_and_suggested_rows():
    model = pk.Labeller(0.9, graph=A, node="id")
    model.fit(FRAME[:120], Y[:120], calibration=(FRAME[120:300], Y[120:300]))
    result = model.label(FRAME[300:])
    assert "calibration rows" in result.promise
    assert precision(result, Y[300:]) > 0.9
    model.fit(FRAME[["id"]][:KNOWN], Y[:KNOWN], suggested=np.arange(KNOWN) < 30)
    assert model.report_.overall.size == KNOWN - 30


def test_names_order_and_the_weights_unit_do_not_matter(tmp_path):
    expected = fitted().predict_proba(FRAME[KNOWN:])
    names = 2**60 + np.arange(N)  # a float could not tell them apart
    G = nx.relabel_nodes(nx.from_numpy_array(A / 1000), dict(enumerate(names.tolist())))
    order = np.r_[KNOWN - 1 : -1 : -1, KNOWN:N]
    for frame in (
        pl.DataFrame({"id": names[order]}),
        pd.DataFrame({"id": names[order].astype(str)}),
    ):
        model = fitted(G, frame, Y[order])
        np.testing.assert_allclose(model.predict_proba(frame[KNOWN:]), expected, atol=1e-5)
    pk.save(clone(model), tmp_path / "unfitted.zip")
    again = pk.load(tmp_path / "unfitted.zip").fit(frame[:KNOWN], Y[order][:KNOWN])
    np.testing.assert_allclose(again.predict_proba(frame[KNOWN:]), expected, atol=1e-5)


def test_a_dask_frame():
    model = fitted()
    lazy, eager = model.label(dd.from_pandas(FRAME[KNOWN:], 3)), model.label(FRAME[KNOWN:])
    assert np.array_equal(lazy.accepted.compute(scheduler="sync"), eager.accepted)
    assert lazy.promise == eager.promise


class OneColumnOnly(LogisticRegression):
    def fit(self, X, y):
        assert np.shape(X)[1] == 1
        return super().fit(X, y)


@pytest.mark.parametrize(("frame", "node"), [(FRAME, "id"), (FRAME.to_numpy(), 0)])
def test_a_users_estimator_does_not_get_the_names(frame, node):
    model = fitted(frame=frame, node=node, estimator=OneColumnOnly())
    assert [use.split()[0] for use in model.report_.columns.values()] == ["names", "passed"]
    assert precision(model.label(frame[KNOWN:])) > 0.9


@pytest.mark.parametrize("columns", [{}, {"x": [1.0, 1.0, 2.0, 3.0]}])
def test_two_labels_are_too_few_but_no_error(columns):
    frame = {"id": [0, 1, 2, 3], **columns}
    model = pk.Labeller(graph=nx.path_graph(4), node="id").fit(frame, ["a", "b", None, None])
    assert model.report_.promise is None
    assert np.isfinite(model.predict_proba(frame)).all()


@pytest.mark.parametrize(
    ("options", "ids", "message"),
    [
        ({}, [0, 1, 9], "'id' of X holds '9' at row 2, which is not a node"),
        ({}, [0, 1, None], "names no node at row 2"),
        ({}, [0, 1, 0], "node '0' twice, at row 0 of X and row 2 of X"),
        ({"node": "name"}, [0, 1, 2], "no column 'name'"),
        ({"node": None}, [0, 1, 2], "go together"),
        ({"graph": None}, [0, 1, 2], "go together"),
        ({"node": [0, 1, 2]}, [0, 1, 2], "name of a column"),
        ({"graph": [(0, 1)]}, [0, 1, 2], "networkx graph or a square matrix"),
        ({"graph": nx.empty_graph(3)}, [0, 1, 2], "no links"),
        ({"graph": nx.path_graph([0, 1, 2, "2"])}, [0, 1, 2], "2 and '2'"),
        ({"method": "bounds"}, [0, 1, 2], "not for 'bounds'"),
        ({"estimator": LogisticRegression()}, [0, 1, 2], "no column to learn from"),
    ],
)
def test_bad_input(options, ids, message):
    model = pk.Labeller(**{"graph": nx.path_graph(3), "node": "id"} | options)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit({"id": ids}, ["a", "b", "a"])
