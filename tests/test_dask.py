"""The same calls on Dask collections, in a cluster of two processes on this machine."""

import os
import time

import dask
import dask.array as da
import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.gaussian_process.kernels import RBF

import probkern as pk
from probkern._run.partitions import Partitions

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 4))
y = np.sin(X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=600)
KINDS = np.where(X[:, 0] > 0, "up", "down")
TABLE = pd.DataFrame(
    {"a": KINDS, "b": (y > 0) * 1, "c": np.digitize(X[:, 1], [-1, 2]), "y": y > 0.3}
)
CUTS = [(0, 1, 250, 0, 349, 0), (600,)]


@pytest.fixture(scope="module", autouse=True)
def client():
    ports = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **ports) as cluster,
        Client(cluster) as client,
    ):
        yield client


def array(values, sizes=CUTS[0]):
    return da.from_array(values, (sizes, *[3] * (values.ndim - 1)))


def frame(table, sizes=CUTS[0]):
    ends = np.cumsum([0, *sizes])
    return dd.from_map(lambda a, b: table.iloc[a:b], ends[:-1], ends[1:], meta=table.iloc[:0])


def never(*_, **__):
    raise AssertionError("something was computed")


@pytest.mark.parametrize("sizes", CUTS)
def test_gram_matrices_and_features(sizes):
    k, rows = pk.DeepKernel((5, 5), bias=1.0), array(X, sizes)
    features = pk.RandomFeatures(n_draws=30).fit(rows)
    with dask.config.set(scheduler=never):
        lazy = k(rows), k(X[:7], rows), k.diag(rows), features.transform(rows)
    local = k(X), k(X[:7], X), k.diag(X), pk.RandomFeatures(n_draws=30).fit_transform(X)
    for found, expected in zip(dask.compute(*lazy), local, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)
    np.testing.assert_allclose(
        k(frame(pd.DataFrame(X), sizes), X[:7]).compute(), k(X, X[:7]), atol=1e-12
    )


def test_float32_and_sparse_features():
    assert pk.DeepKernel()(array(X.astype("f4"))).dtype == np.float32
    features = pk.RandomFeatures(pk.CascadeKernel(nx.path_graph(4), output="nodes", n_draws=2)).fit(
        X > 0
    )
    with dask.config.set(scheduler="synchronous"):
        assert (features.transform(array(X > 0)).compute() != features.transform(X > 0)).nnz == 0


@pytest.mark.parametrize("sizes", CUTS)
@pytest.mark.parametrize(
    "target", [lambda v: v, lambda v: array(v, (77, 0, 523)), lambda v: frame(pd.Series(v))]
)
def test_nystrom_learners(sizes, target):
    local, model = (pk.NystromRegressor(n_centers=40) for _ in range(2))
    model.fit(array(X, sizes), target(y))
    with dask.config.set(scheduler=never):
        lazy = model.predict(array(X), return_std=True)
    np.testing.assert_allclose(
        dask.compute(*lazy), local.fit(X, y).predict(X, return_std=True), atol=1e-8
    )

    table = pd.DataFrame(X, columns=list("pqrs"))
    local, model = (pk.NystromClassifier(RBF(), n_centers=40) for _ in range(2))
    for _ in range(2):
        model.partial_fit(frame(table, sizes), target(KINDS))
        local.partial_fit(table, KINDS)
    found = model.decision_function(frame(table)).compute()
    np.testing.assert_allclose(found, local.decision_function(table), atol=1e-8)
    assert model.predict(frame(table)).compute().tolist() == local.predict(table).tolist()


@pytest.mark.parametrize("sizes", CUTS)
def test_centres_are_distinct_whatever_the_partitions(sizes):
    rows = np.where(np.arange(600)[:, None] < 540, 1.0, X)
    local = pk.NystromRegressor(n_centers=30).fit(rows, rows[:, 0])
    model = pk.NystromRegressor(n_centers=30).fit(array(rows, sizes), rows[:, 0])
    assert len(np.unique(model.centers_, axis=0)) == 30
    assert np.array_equal(model.centers_, local.centers_)
    np.testing.assert_allclose(model.predict(X), local.predict(X), atol=1e-4)


@pytest.mark.parametrize("sizes", CUTS)
def test_marginals_and_their_bounds(sizes):
    local, m = (
        pk.Marginals.from_data(t, target="y", confidence=0.9) for t in (TABLE, frame(TABLE, sizes))
    )
    assert m.states == local.states
    assert nx.utils.graphs_equal(m.graph, local.graph)
    with dask.config.set(scheduler=never):
        lazy = m.conditional_bounds(frame(TABLE, sizes))
        assert "lazy" in repr(lazy)
    assert np.array_equal(dask.compute(*lazy), local.conditional_bounds(TABLE))
    assert lazy.method == "closed_form"
    codes = TABLE[["b", "c"]].to_numpy()
    assert pk.Marginals.from_data(array(codes, sizes)).bounds({0: 1}) == pk.Marginals.from_data(
        codes
    ).bounds({0: 1})


@pytest.mark.parametrize("tables", [False, True])
def test_labels_and_one_verdict_for_all_partitions(tables):
    # Each partition alone is a biased sample.
    rows = TABLE.drop(columns="y").assign(x=y).sort_values("x")
    if tables:
        labeller = pk.Labeller(
            0.9, method="bounds", marginals=pk.Marginals.from_data(TABLE, target="y")
        )
        rows.loc[rows.index[[300, 599]], "a"] = "sideways"
    else:
        labeller = pk.Labeller(0.9).fit(rows.loc[range(200)], TABLE.y[:200])
    local = labeller.label(rows)
    with dask.config.set(scheduler=never):
        lazy = labeller.label(frame(rows))
    names = "labels", "accepted", "guesses", "scores", "bounds"
    for name, found in zip(names, dask.compute(*(getattr(lazy, n) for n in names)), strict=True):
        assert found.tolist() == pytest.approx(getattr(local, name).tolist(), abs=1e-6)
    assert (lazy.promise, lazy.warnings) == (local.promise, local.warnings)
    assert lazy.promise is not None
    if tables:
        assert lazy.shares is local.shares is None
    else:
        assert lazy.shares == {c: pytest.approx(share) for c, share in local.shares.items()}
    assert tables or labeller.label(frame(rows, (150,))).promise is None


@pytest.mark.parametrize("n_centers", [40, 600])
def test_rows_keep_their_targets_through_a_shuffle(n_centers):
    table = pd.DataFrame(X, columns=list("pqrs")).assign(y=y, group=np.arange(600) % 20)
    with dask.config.set({"scheduler": "threads", "dataframe.shuffle.method": "disk"}):
        shuffled = dd.from_pandas(table, 6).shuffle("group")
        model = pk.NystromRegressor(n_centers=n_centers, ridge=0.01)
        for _ in range(2):
            model.partial_fit(shuffled[list("pqrs")], shuffled.y)
        assert model.score(shuffled[list("pqrs")], shuffled.y) > 0.9


def test_a_small_first_batch_and_filtered_files(tmp_path):
    table, names = pd.DataFrame(X, columns=list("pqrs")).assign(y=y), list("pqrs")
    local, model = (
        pk.NystromRegressor(n_centers=40).partial_fit(table[names][:3], y[:3]) for _ in range(2)
    )
    dd.from_pandas(table, 4).to_parquet(tmp_path)
    stored = dd.read_parquet(tmp_path)
    stored, table = stored[stored.p > 0], table[table.p > 0]
    model.partial_fit(stored[names], stored.y)
    assert model.predict(stored[names]).compute().size == len(table)
    rows = stored[names].optimize()
    found = rows.assign(guess=model.predict(rows)).compute().guess
    np.testing.assert_allclose(
        found, local.partial_fit(table[names], table.y).predict(table[names]), atol=1e-6
    )


def test_errors_name_their_place():
    broken = X.copy()
    broken[260, 1] = np.nan
    with pytest.raises(ValueError, match=r"(?s)NaN at row 9, column 1.*partition 4"):
        pk.NystromRegressor(centers=X[:5]).fit(array(broken), y)
    with pytest.raises(ValueError, match=r"1 missing values .* first in row 260"):
        pk.Marginals.from_data(array(np.sign(broken)))
    with pytest.raises(ValueError, match="600 rows, but y has 599"):
        pk.NystromRegressor().fit(array(X), y[1:])
    with pytest.raises(ValueError, match="no rows"):
        pk.Marginals.from_data(frame(TABLE, (0, 0)))


def test_a_model_goes_to_each_worker_once():
    class Model:
        def __setstate__(self, state):
            self.copy = os.urandom(8)

        def __getstate__(self):
            return {"weights": 1}

    def note(model, _):
        time.sleep(0.02)
        return {(os.getpid(), model.copy)}

    copies = Partitions.of(array(X, 20)).map(note, Model()).reduce(set.union)
    assert len(copies) == len({pid for pid, _ in copies})


def test_a_worker_may_be_lost_in_mid_run(client, tmp_path):
    def fatal(block, block_id):
        if block_id[0] == 17 and not (tmp_path / "stopped").exists():
            (tmp_path / "stopped").touch()
            os._exit(1)
        return block

    rows = da.from_array(X, (25, -1)).map_blocks(fatal, meta=X[:0])
    local, model = (
        pk.NystromRegressor(RBF(), centers=X[:40]).partial_fit(X[:9], y[:9]) for _ in range(2)
    )
    model.partial_fit(rows, y)
    assert (tmp_path / "stopped").exists()
    np.testing.assert_allclose(model.predict(X), local.partial_fit(X, y).predict(X), atol=1e-8)
