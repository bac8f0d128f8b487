"""The forms that graphs, cascades and times may take, and those that are refused."""

from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError

import probkern as pk

G = nx.path_graph(4)
CASCADES = [[0, 1, 2], [1, 0], [3], [2, 3, 1]]
TIMES = [[0, 5, 7], [10, 30], [4], [1, 1, 9]]
START = pd.Timestamp("2020-01-01")


def answers(graph=G, cascades=CASCADES, times=TIMES):
    model = pk.CascadeModel(graph).fit(cascades, times)
    return model.probabilities_, model.next_adopters([1]), model.final_size([0, 1], [0, 6])


def test_columns_generators_and_dates_mean_the_same():
    expected = answers()
    dates = [START + pd.to_timedelta(clock, "s") for clock in TIMES]
    for cascades, times in [
        (pd.Series(CASCADES), pd.Series(TIMES)),
        (pl.Series(CASCADES), pl.Series(TIMES)),
        (map(iter, CASCADES), map(tuple, TIMES)),
        (map(np.array, CASCADES), [list(np.array(clock, np.uint8)) for clock in TIMES]),
        (CASCADES, [list(map(Decimal, clock)) for clock in TIMES]),
        ([dict.fromkeys(cascade).keys() for cascade in CASCADES], TIMES),
        (CASCADES, dates),
        (CASCADES, [clock.to_numpy().astype("M8[ns]") for clock in dates]),
        (CASCADES, [clock - START for clock in dates]),
    ]:
        assert answers(G, cascades, times) == expected


def test_times_in_months_and_in_small_integers():
    months = [np.datetime64("2020-01") + np.array(clock) for clock in TIMES]
    assert answers(times=months) == answers(times=[clock.astype("M8[D]") for clock in months])
    wide = [[-100, 100, 101], *TIMES[1:]]
    assert answers(times=[list(np.array(clock, np.int8)) for clock in wide]) == answers(times=wide)


def test_matrices_weights_loops_and_parallel_edges_mean_the_same():
    multigraph = nx.MultiGraph([*G.edges, (0, 1), (2, 2)])
    assert answers(multigraph) == answers(7 * nx.to_scipy_sparse_array(G)) == answers()


def test_nodes_may_be_strings_or_tuples():
    for names in ("abcd", [(0, 0), (0, 1), (1, 0), (1, 1)]):
        graph = nx.relabel_nodes(G, dict(enumerate(names)))
        model = pk.CascadeModel(graph).fit([tuple(names[i] for i in c) for c in CASCADES], TIMES)
        assert model.next_adopters([names[1]]) == [names[i] for i in answers()[1]]


def test_cascades_that_never_spread():
    model = pk.CascadeModel(G).fit(30 * [[0], [2]])
    assert max(model.probabilities_.values()) < 0.01
    assert model.final_size([0]) == (1, 1, 1)
    assert np.isnan(model.explained_)


@pytest.mark.parametrize(
    ("cascades", "times", "message"),
    [
        ([], None, "is empty"),
        ([[0], []], None, "Cascade 1 is empty"),
        ([0, 1], None, "Cascade 0 is 0, and not a list"),
        ([[0], {1, 2}], None, "Cascade 1 is a set"),
        ([{0: 0, 1: 1}], None, "Cascade 0 is a dict"),
        ({"first": [0, 1]}, None, "is a dict"),
        (pd.DataFrame({"cascade": [0], "node": [1]}), None, "groupby"),
        (pd.Series([0, 1]).groupby([0, 0]), None, r"agg\(list\)"),
        ([[(0, 0.5), (1, 2.5)]], None, "holds pairs"),
        ([[0, "1"]], None, "holds '1', which is not a node"),
        ([[0, [1]]], None, r"holds \[1\], which is not a node"),
        ([[0, 1, 0]], None, "holds 0 more than once"),
        ([[True, False]], None, "mask"),
        ([[0], [1]], [[0]], "2 cascades, but `times` has 1"),
        ([[0, 1]], [[0]], "1 times for 2 adopters"),
        ([[0, 1]], [[3, 2]], "falls from 3 to 2 at position 1"),
        ([[0, 1]], [[0, np.nan]], "nan at position 1"),
        ([[0, 1]], [[0, np.inf]], "inf at position 1"),
        ([[0, 1]], [[0, 10**400]], "at position 1"),
        ([[0, 1]], [[START, pd.NaT]], "NaT at position 1"),
        ([[0, 1]], [["0", "1"]], "'0' at position 0"),
        ([[0, 1]], [[0, START]], "mixes"),
        ([[0, 1]], [[0, np.timedelta64(1, "D")]], "mixes"),
        (pd.Series([[0], [1]]), pd.Series([[0], [1]], index=[1, 0]), "indexes differ"),
    ],
)
def test_bad_cascades_are_refused(cascades, times, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pk.CascadeModel(G).fit(cascades, times)


def test_bad_arguments_are_refused_and_change_nothing():
    model = pk.CascadeModel(G)
    with pytest.raises(NotFittedError):
        model.next_adopters([0])
    before = model.fit(CASCADES).final_size([0])
    for call, message in [
        (lambda: pk.CascadeModel(G, steps=True).fit(CASCADES), "give `times`"),
        (lambda: pk.CascadeModel(G, steps=True).fit([[0, 1]], [[0, 0.5]]), "whole number"),
        (lambda: pk.CascadeModel(G, prior=pk.Beta(0.5, 2)).fit(CASCADES), "at least 1"),
        (lambda: pk.CascadeModel(G, prior=0.1).fit(CASCADES), "a Beta"),
        (lambda: model.fit([[9]]), "not a node"),
        (lambda: model.next_adopters([]), "is empty"),
        (lambda: model.next_adopters([0], -1), "k must be"),
        (lambda: model.final_size([0], [0]), "fitted without `times`"),
        (lambda: model.final_size([0], confidence=90), "between 0 and 1"),
        (lambda: model.final_size([0], whole_steps=True), "steps=True"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert model.final_size([0]) == before
