import copy
import math
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import probkern as pk
from probkern.linking.documents import each_document
from probkern.linking.scoring import Scored, encode


def story(seed, own=False):
    """Six mentions whose right candidates link to each other, among stray links."""
    rng = np.random.default_rng(seed)
    ids = 100 * seed + rng.permutation(24).reshape(6, 4)
    links = [(a, b) for a in ids[:, 0] for b in ids[:, 0] if a != b and rng.random() < 0.4]
    links += [tuple(rng.choice(ids.ravel(), 2)) for _ in range(40)]

    def candidate(i):
        if own:
            return {"id": i, "features": [1e12 + 1e3 * rng.normal()]}
        return {"id": i, "inlinks": rng.integers(99), "links": [b for a, b in links if a == i]}

    mentions = [{"gold": row[0], "candidates": [candidate(i) for i in row]} for row in ids]
    return {"mentions": mentions} | (
        {"pairs": {pair[::way]: [1e-3] for pair in links for way in (1, -1)}} if own else {}
    )


TRAIN, TEST = [story(seed) for seed in range(20)], [story(seed) for seed in range(20, 40)]


@pytest.fixture(scope="module")
def linker():
    return pk.EntityLinker(3).fit(TRAIN)


@pytest.mark.parametrize(("k", "beta"), [(2.5, 1.0), (1, math.inf), (math.inf, 1.0), (0, 1.0)])
def test_scores_follow_the_definition_and_the_gradient_the_loss(k, beta):
    given = story(0)
    given["mentions"][1]["candidates"] += given["mentions"][0]["candidates"][:2]
    doc = encode(next(each_document([given])), 0, {})
    n, groups = doc.local.shape[1], np.split(np.arange(doc.starts[-1]), doc.starts[1:-1])
    golds, counts = np.array([0, 1, 6, 12]), np.array([1.0, 2, 1, 3])

    def scores(w):
        local, pair = doc.local @ w[:n], np.zeros((24, 24))
        pair[np.repeat(range(24), np.diff(doc.pair_starts)), doc.partners] = doc.pairs @ w[n:]
        total = local.copy()
        for c in range(local.size if k else 0):
            others = [g for g in groups if c not in g]
            q = [
                max(pair[doc.entities[c], doc.entities[g]] + local[g]) - local[g].max()
                for g in others
            ]
            total[c] += pk.soft_top_k(q, k, beta=beta)
        return total

    def loss(w):
        s, own = scores(w), (groups[i] for i in doc.owners[golds])
        return counts @ [max(s[g] + (g != c)) - s[c] for g, c in zip(own, golds, strict=True)]

    w, steps = np.random.default_rng(1).normal(size=(2, n + doc.pairs.shape[1]))
    scored = Scored(doc, w, k, beta)
    np.testing.assert_allclose(scored.scores, scores(w), atol=1e-12)
    slope = (loss(w + 1e-7 * steps) - loss(w - 1e-7 * steps)) / 2e-7
    assert scored.hinge(golds, counts) @ steps == pytest.approx(slope, rel=1e-5)


def test_several_foci_beat_one_and_none(linker):
    hard, local = (pk.EntityLinker(k, beta=math.inf).fit(TRAIN).score(TEST) for k in (1, 0))
    assert linker.score(TEST) > max(0.8, hard) > 0.45 > local


def test_own_features_at_any_scale():
    train, test = ([story(seed, own=True) for seed in range(a, a + 20)] for a in (0, 20))
    linker = pk.EntityLinker(3).fit(train)
    assert linker.score(test) > 0.7
    assert linker.pair_weights_["feature 0"] > 0
    with pytest.raises(ValueError, match=r"Document 0, mention 0, id \d+ has 0 features"):
        linker.predict(TEST)


def test_the_order_of_candidates_and_the_gold_never_matter(linker):
    def flipped(document):
        return {
            "mentions": [m | {"candidates": m["candidates"][::-1]} for m in document["mentions"]]
        }

    again = pk.EntityLinker(3).fit(map(flipped, TRAIN))
    assert again.pair_weights_ == linker.pair_weights_
    tied = {"mentions": [{"candidates": [{"id": "b"}, {"id": 9}, {"id": "a"}]}]}
    blind = [{"mentions": [m | {"gold": None} for m in d["mentions"]]} for d in (*TEST, tied)]
    assert again.predict(map(flipped, blind)) == linker.predict([*TEST, tied])


def test_mentions_without_gold_candidates_or_neighbours(linker):
    odd = copy.deepcopy(TEST[0])
    first, second, *_ = odd["mentions"]
    first["gold"], second["gold"] = None, "elsewhere"
    odd["mentions"] += [{"text": "?", "candidates": [], "gold": 1}, first]
    documents = [
        odd,
        {"mentions": []},
        {"mentions": [second]},
        {"mentions": [{"candidates": None}]},
    ]
    found = pk.EntityLinker(n_epochs=3).fit(documents).predict(documents)
    assert [len(entities) for entities in found] == [8, 0, 1, 1]
    (plain,) = linker.predict(TEST[:1])
    assert linker.predict([odd]) == [[*plain, None, plain[0]]]
    assert linker.score([odd]) <= 4 / 6
    assert linker.explain(documents[2])[0].attended == ()


def test_a_training_link_is_remembered_but_not_for_its_own_document():
    def named(text, gold):
        return {"mentions": [{"text": text, "gold": gold, "candidates": [{"id": 1}, {"id": 2}]}]}

    documents = [named("Zoë", 2), named("ZOE", 2), named("Bo", 1), named("bo.", 1)]
    assert pk.EntityLinker(remember=True).fit(documents).score(documents) == 1
    assert pk.EntityLinker().fit(documents).score(documents) == 0.5
    assert (
        pk.EntityLinker(remember=True)
        .fit(documents[::2])
        .local_weights_["log training links of this text"]
        == 0
    )


def test_the_example_names_what_it_attended_to():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "link_entities.py"))
    rosalind = example["decisions"][0]
    assert (rosalind.entity, rosalind.local_entity) == (
        "Rosalind Achterberg",
        "Rosalind (given name)",
    )
    assert {focus.text for focus in rosalind.attended} == {"Harbour Party", "Senate", "Tomas"}
    assert 1 < sum(focus.weight for focus in rosalind.attended) <= 2
    shown = pk.plot.attention(example["decisions"]).images[0].get_array()
    assert sorted(shown[0][shown[0] > 0]) == sorted(focus.weight for focus in rosalind.attended)


def test_a_grid_search_takes_documents():
    search = GridSearchCV(pk.EntityLinker(n_epochs=3), {"k": [0, 3]}, cv=2).fit(TRAIN)
    assert search.best_params_ == {"k": 3}


def test_other_spellings_of_a_candidate():
    def read(**candidate):
        return next(each_document(one(id=2, **candidate)))

    for links in ({1: True, 3: False}, {1: 4, 3: 0}, {1: {}}, np.array([1.0]), iter([1]), {1}):
        assert read(links=links).links == {(2, 1)}
    assert read(features=iter([4, 5])).mentions[0].candidates[1].features == (4.0, 5.0)
    for gap in (np.nan, pd.NA):
        assert read(title=gap, inlinks=gap, links=gap, features=gap) == read()


def test_a_gold_of_another_type_is_not_counted_as_a_miss(linker):
    document = {"mentions": [{"gold": "1", "candidates": [{"id": 1}]}]}
    assert linker.predict([document]) == [[1]]
    for method in (linker.score, pk.EntityLinker().fit):
        with pytest.raises(ValueError, match="Document 1, mention 0: the gold '1' is not"):
            method([TRAIN[0], document])


def test_a_long_document_is_scored_alike_on_another_thread(linker, monkeypatch):
    expected = linker.explain(TEST[0])
    monkeypatch.setattr("probkern.linking.scoring._BRIEF", 0)
    assert linker.explain(TEST[0]) == expected


def one(**candidate):
    return [{"mentions": [{"gold": 1, "candidates": [{"id": 1}, candidate]}]}]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (TRAIN[0], "list of documents"),
        ([{}], "Document 0 has no 'mentions'"),
        ([{"mentions": [{"text": "a"}]}], "Document 0, mention 0 has no 'candidates'"),
        (one(title="A"), "mention 0, candidate 1: id must be"),
        (one(id=2, inlinks=-1), "inlinks must be a count"),
        (one(id=2, links="12"), "links must be a list"),
        (one(id=2, features=[np.nan]), "features must be a list of numbers"),
        (one(id=2, features={1.0, 2.0}), "features must be a list of numbers"),
        (one(id=2, links=b"12"), "links must be a list"),
        (one(id=2, links=pd.DataFrame({"to": [1]})), "links must be a list, got DataFrame"),
        (one(id=2, links=[True, False]), "each link must be an integer or a string"),
        (one(id=2, links=["1"]), "the link '1' is not the candidate 1"),
        (one(id=2, inlinks=np.array([3, 4])), "inlinks must be a count"),
        (one(id=float(2**60 + 1)), "lost its last digits"),
        ([one(id=2)[0] | {"pairs": [["1", "2", [1]]]}], "the pair's id '1' is not the candidate 1"),
        ([{"mentions": [{"candidates": {1: {}}}]}], "candidates must be a list, got dict"),
        (pd.DataFrame(TRAIN), "list of documents, each a dict, got DataFrame"),
        (one(id=1, title="B"), "two different candidates with the id 1"),
        ([one(id=2)[0] | {"pairs": [[1, 2]]}], r"\[id, id, features\]"),
        ([{"mentions": [{"gold": "1", "candidates": [{"id": 1}]}]}], "No mention has a 'gold'"),
        ([{"mentions": [{"candidates": [{"id": i}]} for i in range(1001)]}], "limits are 1,000"),
    ],
)
def test_bad_documents(documents, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pk.EntityLinker().fit(documents)
