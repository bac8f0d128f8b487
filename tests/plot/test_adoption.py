import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot

import probkern as pk


def test_the_picture_shows_the_fit_the_adopters_and_the_next():
    model = pk.CascadeModel(nx.DiGraph(["ab", "ac"])).fit(9 * [["a", "b"]] + [["a", "c"]])
    pos = {"a": (0, 0), "b": (2, 0), "c": (0, 2)}
    ax = pk.plot.cascade(model, iter("a"), k=1, pos=pos)
    _, halves, _, adopted, likeliest = ax.collections
    np.testing.assert_array_equal(halves.get_segments(), [[(1, 0), (2, 0)], [(0, 1), (0, 2)]])
    np.testing.assert_allclose(
        np.divide(halves.get_linewidths(), 5), [*model.probabilities_.values()]
    )
    assert adopted.get_offsets().tolist() == [[0, 0]]
    assert likeliest.get_offsets().tolist() == [[2, 0]]
    assert not pk.plot.cascade(model, list("abc")).collections[-1].get_offsets().size
    with pytest.raises(TypeError, match="takes a CascadeModel"):
        pk.plot.cascade(model.kernel_, ["a"])
    pyplot.close("all")
