import itertools
from collections import Counter

import numpy as np

import probkern as pk
from probkern.columns.frames import read_cells
from probkern.columns.texts.ngrams import LatentAxes, NGrams

TEXTS = ["red red fox", "a red hen", "red fox den", "grey hen", "owl"]


def by_hand(bags):
    seen = Counter(term for bag in bags for term in set(bag))
    idf = {t: 1 + np.log((1 + len(bags)) / (1 + n)) for t, n in seen.items() if n > 1}
    counts = np.array([[bag.count(term) for term in idf] for bag in bags], float)
    X = np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0) * list(idf.values())
    return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-9)


def test_tfidf_and_its_axes_keep_the_cosines_of_the_definition():
    split = [text.split() for text in TEXTS]
    words = [[*w, *itertools.pairwise(w)] for w in split]
    letters = [
        [f" {w} "[i : i + n] for w in text for n in range(2, 6) for i in range(len(w) + 3 - n)]
        for text in split
    ]
    X = np.c_[0.7 * by_hand(words), by_hand(letters)]
    X /= np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-9)
    ngrams, sample = NGrams.fit(read_cells(TEXTS, "text"))
    vectors = ngrams.vectors([text.upper() for text in TEXTS])
    np.testing.assert_allclose((vectors @ vectors.T).toarray(), X @ X.T, atol=1e-5)
    Z = LatentAxes.fit(sample).project(vectors)
    np.testing.assert_allclose(Z @ Z.T, X @ X.T, atol=2e-3)


def test_a_process_learns_from_the_stems_of_unseen_words(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=80)
    endings = ["".join(rng.choice(list("aeiklmn"), 4)) for _ in y]
    texts = [f"it was {['dread', 'splend'][k]}{end}" for k, end in zip(y, endings, strict=True)]
    texts = [f"{text} {rng.choice(['today', 'again', 'here'])}" for text in texts]
    model = pk.GPRegressor("auto").fit({"text": texts[:60]}, y[:60])
    pk.save(model, tmp_path / "model.pk")
    found = pk.load(tmp_path / "model.pk").predict({"text": texts[60:]})
    np.testing.assert_allclose(found, y[60:], atol=0.25)
