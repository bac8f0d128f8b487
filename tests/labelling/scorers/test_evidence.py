"""Texts, embeddings and guesses, through the labeller."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB

import probkern as pk
from probkern.cli import main
from probkern.columns.encoders import guess_key
from probkern.columns.texts.embedding import Embedder
from probkern.labelling.scorers.guesses import _confusion
from probkern.learners.cross_fitted import sparse_linear

N = 80  # labelled rows, of 200


def noise(rng, n=200):
    """Texts that say nothing of any label."""
    return ["".join(rng.choice(list("很好吃快慢送水量大小味道菜饭汤面"), 8)) for _ in range(n)]


def test_held_out_scores_are_those_of_scikit_learn_on_the_other_folds(monkeypatch):
    rng = np.random.default_rng(0)
    X, y, folds = (
        sparse.csr_array(rng.random((30, 9), np.float32)),
        np.arange(30) % 3,
        np.arange(30) % 2,
    )
    data = sparse_linear.SparseTraining(X, np.eye(3)[y], folds)
    ridge = Ridge(0.3, fit_intercept=False).fit(X[1::2].toarray(), data.Y[1::2] - 1 / 3)
    found = sparse_linear.fit_sparse_ridge(data).held_out[::2]
    np.testing.assert_allclose(found, 8 * ridge.predict(X[::2]), atol=1e-3)
    monkeypatch.setattr(sparse_linear, "_EM_STEPS", 0)
    bayes = MultinomialNB(alpha=0.01, fit_prior=False).fit(X[1::2], y[1::2])
    found = special.softmax(2 * sparse_linear.fit_sparse_naive_bayes(data).held_out[::2], axis=1)
    np.testing.assert_allclose(found, bayes.predict_proba(X[::2]), atol=1e-4)


def test_texts_that_could_be_memorised_fill_nothing():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"text": noise(rng)}), rng.integers(2, size=200)
    assert not pk.Labeller(0.8).fit(X[:N], y[:N], unlabelled=X[N:]).label(X[N:]).accepted.any()


def test_text_without_spaces_is_learnt_and_stored(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    # Both classes have the same letters, in another order.
    X = pd.DataFrame(
        {"text": [t[:4] + ["上海", "海上"][k] + t[4:] for t, k in zip(noise(rng), y, strict=True)]}
    )
    model = pk.Labeller(0.9).fit(X[:N], y[:N], unlabelled=X[N:])
    assert np.mean(model.label(X[N:]).labels == y[N:]) > 0.9
    pk.save(model, tmp_path / "model.pk")
    for copy in (pk.load(tmp_path / "model.pk"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


def test_a_function_embeds_each_distinct_text_once(tmp_path):
    rng, calls = np.random.default_rng(0), Counter()
    texts = noise(rng, 170)
    meanings = dict(zip(texts, rng.integers(2, size=170).tolist(), strict=True))
    X = pd.DataFrame({"text": [*texts, *texts[100:129], None]})
    y = np.array([meanings.get(text, 0) for text in X["text"]])

    def embed(some):
        calls.update(some)
        return [[meanings[text], 1] for text in some]

    model = pk.Labeller(0.9, embed=embed).fit(X[:N], y[:N], unlabelled=X[N:150])
    assert model.score(X[N:], y[N:]) > 0.95
    assert model.label(X[N:]).accepted.mean() > 0.8
    assert calls == Counter(texts)
    with pytest.raises(TypeError, match=r"Labeller\.embed .* cannot be saved"):
        pk.save(model, tmp_path / "model.pk")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embed": 3}, "name such as"),
        ({"embed": lambda texts: np.ones(len(texts))}, "gave the shape"),
        ({"embed": lambda texts: texts}, "array of numbers"),
        ({"embed": lambda texts: np.full((len(texts), 2), np.nan)}, "NaN or infinity"),
        ({"embed": len, "method": "bounds"}, "not for 'bounds'"),
        ({"embed": len, "guess": "text"}, "needs a column of free text"),
        ({"guess": "says"}, "'says' is not among"),
        ({"guess": ["a", "b"]}, "name of a column"),
        ({"guess": "late"}, "blank on every labelled row"),
    ],
)
def test_bad_options(options, message):
    X = {"text": noise(np.random.default_rng(0), 60), "late": [None] * 40 + [1] * 20}
    with pytest.raises((TypeError, ValueError), match=message):
        pk.Labeller(**options).fit(X, [0, 1] * 20 + [None] * 20)


def test_a_guessers_confusion_is_recovered():
    truth = np.array([[0.9, 0.05, 0.6], [0.05, 0.9, 0.1], [0.05, 0.05, 0.3]])
    rng = np.random.default_rng(0)
    counts = np.transpose([rng.multinomial(5_000, column) for column in truth.T])
    np.testing.assert_allclose(_confusion(counts, np.eye(3, dtype=bool)), truth, atol=0.02)


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_guesses_that_swap_two_classes_are_put_right(estimator):
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=200)
    X = np.c_[rng.normal(size=200), np.array([0, 1, 3, 2])[y]]
    model = pk.Labeller(0.9, guess=1, estimator=estimator).fit(X[:N], y[:N])
    assert model.score(X[N:], y[N:]) == 1
    assert f"agreed with {np.sum(y[:N] < 2)} of {N} given labels" in model.report_.columns[1]


def test_the_command_takes_guesses_however_they_are_spelt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    y = rng.choice(["joy", "1"], 200)
    says = [rng.choice(["Joy.", "joy"] if k == "joy" else ["1", "1.0"]) for k in y]
    table = pd.DataFrame({"text": noise(rng), "LLM": ["no idea", "", *says[2:]], "kind": y})
    table.assign(kind=table["kind"][:N]).to_csv("in.csv", index=False)
    words = "label in.csv -t kind -o out.csv --precision 0.9 --guess llm --save-model m.pk"
    result = CliRunner().invoke(main, words.split())
    assert f"agreed with {N - 2} of {N - 1} given labels" in result.stderr
    table[N:].drop(columns="kind").to_csv("new.csv", index=False)
    assert pk.label_file("new.csv", "kind", model="m.pk", output="again.csv").n_filled > 100
    assert pd.read_csv("again.csv")["pk_kind_guess"].tolist() == y[N:].tolist()
    with pytest.raises(ValueError, match="cannot be `guess`"):
        pk.label_file("in.csv", "kind", guess="kind", output="out.csv")
    with pytest.raises(ValueError, match="stores no code"):
        pk.label_file("in.csv", "kind", embed=len, save_model="m.pk", output="out.csv")


def test_a_guess_has_one_key_however_it_is_dressed():
    kinds = [
        ["top_up", "Top-up!", '"top up".', "**Top up**", "\u201ctop_up.\u201d"],
        ["1", "1.0", "True"],
        ["好", "好。"],
        *([text] for text in ["-1", "1.1", "1.10", "1-1", "A", "A-", "A*", "*", "*****", "!", ""]),
    ]
    keys = [set(map(guess_key, spellings)) for spellings in kinds]
    assert all(len(found) == 1 for found in keys)
    assert len(set.union(*keys)) == len(kinds)


def test_a_files_guesses_are_text_like_its_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    says = np.random.default_rng(0).choice(["1.1", "1.10", "2"], 200)
    pd.DataFrame({"llm": says, "kind": [*says[:N], *[""] * (200 - N)]}).to_csv(
        "in.csv", index=False
    )
    summary = pk.label_file("in.csv", "kind", guess="llm", save_model="m.pk", output="out.csv")
    assert f"agreed with {N} of {N}" in summary.report.columns["llm"]
    pk.label_file("in.csv", "kind", model="m.pk", output="again.csv")
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "out.csv").read_text()


def test_labels_copied_onto_a_text_gain_nothing_where_its_guesses_differ():
    rng = np.random.default_rng(0)
    y = np.repeat(rng.integers(2, size=200), 3)
    X = pd.DataFrame({"text": np.repeat(noise(rng), 3), "llm": rng.integers(2, size=600)})
    model = pk.Labeller(0.8, guess="llm").fit(X[:240], y[:240], unlabelled=X[240:])
    assert model.report_.overall.accepted == 0


def test_duplicates_are_scored_each_by_its_own_guess():
    rng = np.random.default_rng(0)
    texts, y = noise(rng, N), rng.integers(2, size=N)
    model = pk.Labeller(0.9, guess="llm").fit({"text": texts, "llm": y}, y)
    same, other = (model.predict_proba({"text": texts, "llm": says}) for says in (y, 1 - y))
    # A labelled duplicate has half the say.
    assert np.mean((same - other)[np.arange(N), y]) > 0.4


@pytest.mark.parametrize("form", [iter, sparse.csr_array, sparse.csr_matrix, pd.DataFrame])
def test_a_function_may_give_its_vectors_in_any_usual_form(form):
    found = Embedder(lambda texts: form(np.eye(len(texts)))).vectors(["a", "b"])
    np.testing.assert_array_equal(found, np.eye(2))


def test_guesses_that_name_no_class_are_listed(tmp_path):
    y = ["joy", "fear"] * 20
    others = {"llm": ["jyo", "anger", "Anger.", None, "joy"]}
    pk.save(pk.Labeller(guess="llm").fit({"llm": y}, y, unlabelled=others), tmp_path / "m.pk")
    assert pk.load(tmp_path / "m.pk").report_.columns["llm"].endswith("called 'anger', 'jyo'")
