import numpy as np
import pandas as pd
import pytest

import probkern as pk
from tests.bounds.oracle import full_program

TEXT = [["a", "b", "a"]] * 20 + [["a", "b", "a"], ["b", "b"], ["a", "a", "b"]]
TAGS = [["X", "Y", "X"]] * 20 + [["Y", "Y", "X"], ["X", "Y"], ["X", "X", "X"]]


def counted(pairs):
    """The tables of TEXT, with "" between sentences, as crosstabs."""
    words, tags = (np.array([item for s in rows for item in (*s, "")]) for rows in (TEXT, TAGS))
    chain = words if pairs == "words" else tags
    return pd.crosstab(words, tags, normalize=True), pd.crosstab(
        chain, np.roll(chain, -1), normalize=True
    )


@pytest.mark.parametrize("pairs", ["words", "tags"])
@pytest.mark.parametrize(
    "tags", [{1: "Y"}, {0: "X", 1: "Y"}, ["X", "Y", "X"], ["Y", None, ["X", "Y"]]]
)
def test_agrees_with_the_full_program(pairs, tags):
    word_tag, links = counted(pairs)
    first = 0 if pairs == "words" else 3
    tables = {(i, i + 3): word_tag.to_numpy() for i in range(3)}
    tables |= {(i, i + 1): links.to_numpy() for i in (first, first + 1)}
    wanted = tags.items() if isinstance(tags, dict) else enumerate(tags)
    query = {3 + i: [" XY".index(t) for t in tag] for i, tag in wanted if tag}
    expected = full_program((3,) * 6, tables, query, {0: 1, 1: 2, 2: 1})
    given = pk.SequenceMarginals(word_tag, **{pairs[:-1] + "_pairs": links})
    for s in (pk.SequenceMarginals.from_data(TEXT, TAGS, pairs=pairs), given):
        assert tuple(s.bounds(["a", "b", "a"], tags)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("pairs", "method"), [("words", "closed_form"), ("tags", "max_flow")])
@pytest.mark.parametrize("words", [["a", "b", "a"], ["b", "b"], ["a"]])
def test_tag_bounds_equal_the_linear_program(pairs, method, words):
    s = pk.SequenceMarginals.from_data(TEXT, TAGS, pairs=pairs)
    result, m = s.tag_bounds(words), s.marginals(words)
    given = {f"w{i}": word for i, word in enumerate(words)}
    expected = [
        [m.bounds({f"t{i}": t}, given, method="lp") for t in s.tags] for i in range(len(words))
    ]
    np.testing.assert_allclose(np.stack(result, axis=2), expected, atol=1e-7)
    assert len(words) < 3 or result.method == method


def test_bad_input():
    s = pk.SequenceMarginals.from_data([["a", "b"]], [["X", "Y"]])
    with pytest.raises(ValueError, match="Unknown state 'z' of variable 'word' at position 1"):
        s.tag_bounds(["a", "z"])
    with pytest.raises(pk.ImpossibleEvidenceError):
        s.tag_bounds(["b", "a"])
    with pytest.raises(ValueError, match="each of the 2 words"):
        s.bounds(["a", "b"], ["X"])
    with pytest.raises(TypeError, match="list of words"):
        s.tag_bounds("a b")
    with pytest.raises(pk.ContradictionError, match=r"on tag 0.*gap of 0\.2"):
        pk.SequenceMarginals(np.eye(2) / 2, tag_pairs=[[0.6, 0.1], [0.1, 0.2]])
    with pytest.raises(ValueError, match="exactly one"):
        pk.SequenceMarginals(np.eye(2) / 2)
