import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import probkern as pk
from probkern.linking.decisions import Focus
from probkern.selective.shares import Share

M = pk.Marginals({("$a_$", "y"): [[0.4, 0.1], [0.1, 0.4]], ("b", "y"): [[0.4, 0.1], [0.1, 0.4]]})


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_the_graph_has_an_edge_for_each_table_and_names_stay_text():
    ax = pk.plot.graph(M, {"y": 1}, {"$a_$": [0]})
    ax.figure.savefig(io.BytesIO())
    assert len(ax.collections[0].get_segments()) == 2
    with pytest.raises(ValueError, match="Unknown variable"):
        pk.plot.graph(M, {"z": 1})


def test_bars_span_the_intervals_and_outer_ones_are_dashed():
    exact, outer = (
        M.conditional_bounds([[1, 1]], "y"),
        M.bounds({"y": 1}, {"b": 1}, method="best_tree"),
    )
    lines = pk.plot.intervals({"rows": exact, "outer": outer}).lines
    np.testing.assert_allclose(
        [line.get_xdata() for line in lines], [[0, 0.25], [0.75, 1], [0.8, 0.8]]
    )
    assert [line.get_linestyle() for line in lines] == ["-", "-", "--"]


def test_a_relaxation_is_dashed_as_any_outer_bound_is():
    relaxed = pk.Interval(0.2, 0.6, "relaxation")
    assert pk.plot.intervals(relaxed).lines[0].get_linestyle() == "--"


def test_an_unbounded_ratio_runs_to_the_edge():
    m = pk.Marginals({("a",): [0.5, 0.5], ("y",): [0.8, 0.2]})
    ratio = m.bounds("P(y=1 | a=1) / P(y=1 | a=0)")
    assert ratio.upper == np.inf
    ax = pk.plot.intervals([ratio, (2, 3)])
    assert list(ax.lines[0].get_xdata()) == [ratio.lower, ax.get_xlim()[1]]
    assert ax.get_xlim()[1] > 3


def test_plain_pairs_keep_their_names_and_stay_in_view():
    ax = pk.plot.intervals(pd.Series({"loss": (-0.4, 0.1), "gain": (3, 45)}))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["loss", "gain"]
    assert ax.get_xlim()[0] < -0.4 < 45 < ax.get_xlim()[1]
    ax = pk.plot.intervals(np.array([[0.1, 0.2]]), labels=iter(["only"]))
    assert ax.get_xlim() == (-0.02, 1.02)


def test_class_shares_are_bars_with_a_dot_at_the_estimate():
    ax = pk.plot.intervals({"a": Share(0.3, 0.2, 0.5), "b": Share(0.7, 0.5, 0.8)})
    found = [list(line.get_xdata()) for line in ax.lines]
    assert found == [[0.2, 0.5], [0.5, 0.8], [0.3, 0.7]]
    assert (list(ax.lines[-1].get_ydata()), ax.get_xlabel()) == ([0, 1], "share")


def test_zero_is_marked_only_among_signed_intervals():
    assert list(pk.plot.intervals([(-0.4, 0.1)]).lines[-1].get_xdata()) == [0, 0]
    for ends in [(0, 0.4), (30, 45)]:
        assert len(pk.plot.intervals([ends]).lines) == 1


def test_a_large_graph_names_its_seeds_alone():
    kernel = pk.CascadeKernel(nx.path_graph(70), max_steps=1)
    pos = {node: (node, 0) for node in range(70)}
    texts = pk.plot.reach(kernel, {3, 65}, pos=pos).texts
    assert [(text.get_text(), text.xy[0]) for text in texts] == [("3", 3), ("65", 65)]
    assert not pk.plot.reach(kernel, range(11), pos=pos).texts


def attending(text):
    return pk.Decision("it", 1, attended=(Focus(0, text, 2, weight=0.5, support=1.0),))


def test_decisions_may_come_singly_or_from_an_iterator():
    for decisions in (attending("a"), iter([attending("a")])):
        assert pk.plot.attention(decisions).images[0].get_array().tolist() == [[0.5]]


PATH = pk.CascadeKernel(nx.path_graph(2), prior=0.5, max_steps=1)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: pk.plot.graph(M.graph), "takes a Marginals, got Graph"),
        (lambda: pk.plot.graph(M, "y"), "query must be a dict"),
        (lambda: pk.plot.graph(M, ax=pyplot.figure()), "one matplotlib Axes, got Figure"),
        (lambda: pk.plot.graph(M, ax=pyplot.subplots(2)[1]), "one matplotlib Axes, got ndarray"),
        (lambda: pk.plot.intervals((0.2, 0.5)), "A single pair goes in a list"),
        (lambda: pk.plot.intervals(["01"]), "not an Interval"),
        (lambda: pk.plot.intervals([(0.5, 0.2)]), "lower end above"),
        (lambda: pk.plot.intervals(pd.DataFrame({"low": [0, 0], "high": [1, 1]})), "got DataFrame"),
        (lambda: pk.plot.intervals([(0, 1)] * 2, labels="ab"), "labels must be a list"),
        (lambda: pk.plot.reach(PATH, {0}, pos=np.eye(2)), "pos must be a dict"),
        (lambda: pk.plot.reach(PATH, {0}, pos={0: (0, 0), 1: (0, np.nan)}), "give node 1 two"),
        (lambda: pk.plot.attention([attending("a"), attending("b")]), "several documents"),
    ],
)
def test_what_cannot_be_drawn_is_refused(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()
