"""Node classification beside a graph convolutional network and networkx, and on a million nodes."""

import csv
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
from common import Figure, Heading, Options, best_times, growth
from networkx.algorithms import node_classification
from scipy import sparse
from scipy.sparse import csgraph
from sklearn.metrics import roc_auc_score

import probkern as pk

WITH_FEATURES = ("Cora", "Citeseer", "Texas", "Actor", "Minesweeper")
WITHOUT = ("Cora", "Citeseer", "Pubmed")
PROPAGATORS = {
    "networkx, harmonic": node_classification.harmonic_function,
    "networkx, local and global consistency": node_classification.local_and_global_consistency,
}
PRECISION, N_LABELS, N_RUNS = 0.9, 500, 100
GCN_RUNS = 10


class Data(NamedTuple):
    edges: np.ndarray
    A: sparse.csr_array
    X: sparse.csr_array | None
    y: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]]  # the nodes to learn from, and those to score


def adjacency(edges: np.ndarray, n: int) -> sparse.csr_array:
    one_way = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(n, n))
    return one_way + one_way.T


def load(name: str, options: Options) -> Data:
    file = np.load(options.data / f"{name.lower()}.npz")
    y, X = file["labels"], None
    if "x_data" in file:
        arrays = file["x_data"].astype(float), file["x_indices"], file["x_indptr"]
        X = sparse.csr_array(arrays, shape=tuple(file["x_shape"]))
    masks = zip(file["train"], file["val" if options.dev else "test"], strict=True)
    splits = [(np.flatnonzero(known), np.flatnonzero(scored)) for known, scored in masks]
    return Data(file["edges"], adjacency(file["edges"], y.size), X, y, splits)


def ours(data: Data, known: np.ndarray, scored: np.ndarray) -> np.ndarray:
    model = pk.NodeClassifier(data.A, data.X).fit(known, data.y[known])
    p = np.zeros((scored.size, data.y.max() + 1))  # a split may lack a class
    p[:, model.classes_] = model.predict_proba(scored)
    return p


def gcn(data: Data, known: np.ndarray, scored: np.ndarray, seed: int = 0) -> np.ndarray:
    """Two layers with the settings of Kipf and Welling (2017). The features stay sparse."""
    import torch
    from torch.nn import functional

    def tensor(matrix: sparse.csr_array, values: torch.Tensor | None = None) -> torch.Tensor:
        values = torch.tensor(matrix.data, dtype=torch.float32) if values is None else values
        return torch.sparse_csr_tensor(matrix.indptr, matrix.indices, values, matrix.shape)

    torch.manual_seed(seed)
    looped = data.A + sparse.eye_array(data.y.size)
    scaling = sparse.diags_array(looped.sum(axis=1) ** -0.5)
    S = tensor(sparse.csr_array(scaling @ looped @ scaling))
    X = sparse.csr_array(sparse.diags_array(1 / np.maximum(data.X.sum(axis=1), 1)) @ data.X)
    values, y = tensor(X).values(), torch.tensor(data.y[known], dtype=torch.int64)
    first, second = (
        torch.nn.init.xavier_uniform_(torch.empty(shape, requires_grad=True))
        for shape in ((X.shape[1], 16), (16, data.y.max() + 1))
    )

    def forward(training: bool) -> torch.Tensor:
        hidden = (S @ (tensor(X, functional.dropout(values, 0.5, training)) @ first)).relu()
        return S @ (functional.dropout(hidden, 0.5, training) @ second)

    groups = [{"params": [first], "weight_decay": 5e-4}, {"params": [second]}]
    optimiser = torch.optim.Adam(groups, lr=0.01)
    for _ in range(200):
        optimiser.zero_grad()
        functional.cross_entropy(forward(True)[known], y).backward()
        optimiser.step()
    return forward(False).softmax(dim=1).detach().numpy()[scored]


def with_features(name: str, data: Data) -> Iterator[Figure]:
    def score(p: np.ndarray, y: np.ndarray) -> float:
        return roc_auc_score(y, p[:, 1]) if p.shape[1] == 2 else np.mean(p.argmax(axis=1) == y)

    own = np.mean([score(ours(data, *split), data.y[split[1]]) for split in data.splits])
    runs = enumerate(islice(cycle(data.splits), GCN_RUNS))
    theirs = np.mean([score(gcn(data, *split, seed), data.y[split[1]]) for seed, split in runs])
    yield Figure(name, "% AUC" if data.y.max() == 1 else "% right", own, "GCN", theirs)
    if name == "Cora":
        split = data.splits[0]
        times = best_times(lambda: ours(data, *split), lambda: gcn(data, *split), repeats=3)
        yield Figure(name, "time", times[0], "GCN", times[1])


def propagated(method: str, data: Data, known: np.ndarray) -> np.ndarray:
    G = nx.from_scipy_sparse_array(data.A)
    nx.set_node_attributes(G, dict(zip(known.tolist(), data.y[known], strict=True)), "label")
    return np.array(PROPAGATORS[method](G))


def without_features(name: str, data: Data) -> Iterator[Figure]:
    ((known, scored),) = data.splits
    right = ours(data._replace(X=None), known, scored).argmax(axis=1) == data.y[scored]
    _, components = csgraph.connected_components(data.A)
    reached = np.isin(components[scored], components[known])
    for method in PROPAGATORS:
        theirs = (propagated(method, data, known) == data.y)[scored]
        yield Figure(f"{name}, all nodes", "% right", right.mean(), method, theirs.mean())
        if not reached.all():
            case = f"{name}, nodes with a path to a label"
            yield Figure(case, "% right", right[reached].mean(), method, theirs[reached].mean())


def command(data: Data, options: Options) -> Iterator[Figure]:
    """`probkern label` on the links alone, beside a peer that labels every node."""
    peer, runs = "networkx, harmonic", []
    with tempfile.TemporaryDirectory() as folder:
        table, links, output = (Path(folder, f"{name}.csv") for name in ("in", "links", "out"))
        np.savetxt(links, data.edges, "%d", ",", header="citing,cited", comments="")
        for seed in range(N_RUNS):
            rng = np.random.default_rng(seed + 100 * options.dev)
            known, others = np.split(rng.permutation(data.y.size), [N_LABELS])
            topics = np.full(data.y.size, "", object)
            topics[known] = data.y[known]
            table.write_text("paper,topic\n" + "".join(f"{i},{t}\n" for i, t in enumerate(topics)))
            pk.label_file(
                table, "topic", edges=links, node="paper", precision=PRECISION, output=output
            )
            with output.open(newline="") as file:
                found = np.array([int(row["topic"] or -1) for row in csv.DictReader(file)])[others]
            filled, y = found >= 0, data.y[others]
            theirs = np.mean(propagated(peer, data, known)[others] == y)
            runs.append((filled.sum(), np.sum(found == y), theirs))
    n_filled, n_right, theirs = np.array(runs).T
    case = f"Cora's links, {N_LABELS} labels, at {PRECISION:.0%}"
    yield Figure(case, "% accepted", n_filled.mean() / others.size, peer, 1, rival=False)
    yield Figure(case, "% precision", n_right.sum() / n_filled.sum(), peer, theirs.mean())
    missed = np.mean(n_right < PRECISION * n_filled)
    yield Figure(case, "% of runs missed", missed, peer, np.mean(theirs < PRECISION))


def large(n: int, n_edges: int) -> tuple[float, int]:
    """Seconds and peak bytes, inputs included. It runs in a process of its own."""
    rng, n_classes = np.random.default_rng(0), 4
    y = np.arange(n) % n_classes
    edges = rng.integers(n, size=(n_edges, 2))
    agree = rng.random(n_edges) < 0.6
    edges[agree, 1] += y[edges[agree, 0]] - y[edges[agree, 1]]
    A, X = adjacency(edges, n), rng.normal(size=(n, 32))
    X[np.arange(n), y] += 1
    del edges
    pk.NodeClassifier(nx.path_graph(3)).fit([0, 2], [0, 1])  # imports and loads compiled code
    start = time.perf_counter()
    guesses = pk.NodeClassifier(A, X).fit(np.arange(1000), y[:1000]).predict(np.arange(n))
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert np.mean(guesses == y) > 0.6
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def scale() -> Iterator[Figure]:
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        small, big = (pool.apply(large, (n, 5 * n)) for n in (250_000, 10**6))
    yield from growth("a quarter of both", small, "a million nodes, five million edges", big)


def figures(options: Options) -> Iterator[Figure | Heading]:
    yield Heading("With features")
    for name in WITH_FEATURES:
        yield from with_features(name, load(name, options))
    yield Heading("Without features")
    for name in WITHOUT:
        yield from without_features(name, load(name, options))
    yield Heading("At a stated precision")
    yield from command(load("Cora", options), options)
    yield Heading("A million nodes")
    yield from scale()
