import io

import numpy as np
import pytest
from matplotlib import pyplot

import probkern as pk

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
