import networkx as nx
import numpy as np
import pytest
from matplotlib import colors, pyplot
from sklearn.exceptions import NotFittedError

import probkern as pk


def test_the_picture_shows_labels_guesses_and_nodes_out_of_reach():
    G = nx.Graph(["ab", "cd", "yz"])
    model = pk.NodeClassifier(G)
    with pytest.raises(NotFittedError):
        pk.plot.node_classes(model)
    pos = {node: (i, 0) for i, node in enumerate(G)}
    ax = pk.plot.node_classes(model.fit(["c", "a"], ["_two", "_one"]), pos=pos)
    _, guessed, labelled = ax.collections
    blue, orange = colors.to_rgba_array(["tab:blue", "tab:orange"])
    assert labelled.get_offsets().tolist() == [[0, 0], [2, 0]]
    np.testing.assert_allclose(labelled.get_facecolors(), [blue, orange])
    b, d, *unreached = guessed.get_facecolors()
    assert (b[2] > b[0] > blue[0], d[0] > d[2] > orange[2]) == (True, True)
    assert np.equal(unreached, 1).all()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_one", "_two"]
    with pytest.raises(TypeError, match="takes a NodeClassifier"):
        pk.plot.node_classes(G)
    pyplot.close("all")
