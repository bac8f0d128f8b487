"""Label texts from 400 random labels: by their n-grams, with embeddings, and with a model's guesses."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from common import Figure, Options
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import probkern as pk
from probkern.columns.texts.embedding import Embedder

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LABELLED, MOST, SEEDS = 400, 5_000, 10
LABELLED_WITH_GUESSES, SEEDS_WITH_GUESSES = 150, 20
PEER = "logistic regression"


def one_run(
    table: pd.DataFrame, labeller: pk.Labeller, n: int, seed: int
) -> tuple[float, float, bool]:
    """The accuracy on all blank rows, the share filled, and whether the target was missed."""
    warnings.simplefilter("ignore")
    rows = drawn(table, seed)
    X, y = rows.drop(columns="label"), rows["label"].to_numpy()
    result = labeller.fit(X[:n], y[:n], unlabelled=X[n:]).label(X[n:])
    right, accepted = result.guesses == y[n:], result.accepted
    missed = accepted.any() and right[accepted].mean() < labeller.precision
    return right.mean(), accepted.mean(), missed


def drawn(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    return table.iloc[np.random.default_rng(seed).permutation(len(table))[:MOST]]


def peer_run(
    table: pd.DataFrame, embed: Callable | None, target: float, seed: int
) -> tuple[float, float, bool]:
    """The same figures for the usual model, which accepts at a probability of the target."""
    rows, n = drawn(table, seed), LABELLED
    X, y = rows["text"].str.strip().tolist(), rows["label"].to_numpy()
    model = LogisticRegression(C=100, max_iter=300)
    if embed is None:
        ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True)
        model = make_pipeline(ngrams, model)
    else:
        X = embed(X)
    p = model.fit(X[:n], y[:n]).predict_proba(X[n:])
    right, accepted = model.classes_[p.argmax(axis=1)] == y[n:], p.max(axis=1) >= target
    return right.mean(), accepted.mean(), accepted.any() and right[accepted].mean() < target


def embedded(texts: list[str]) -> Callable[[list[str]], list[np.ndarray]]:
    """MODEL as a function that looks its answers up, so that all seeds share one pass."""
    known = dict(zip(texts, Embedder(MODEL).vectors(texts), strict=True))
    return lambda some: [known[text] for text in some]


def figures(options: Options) -> Iterator[Figure]:
    first = 100 if options.dev else 0

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(options.data / f"{name}.csv.gz", keep_default_na=False)

    def mean(run: Callable, *arguments: object, n_seeds: int = SEEDS) -> np.ndarray:
        seeds = range(first, first + n_seeds)
        return np.mean(Parallel(-1)(delayed(run)(*arguments, seed) for seed in seeds), axis=0)

    def compared(case: str, table: pd.DataFrame, labeller: pk.Labeller) -> Iterator[Figure]:
        ours = mean(one_run, table, labeller, LABELLED)
        theirs = mean(peer_run, table, labeller.embed, labeller.precision)
        for i, measure in enumerate(("% right", "% accepted", "% of runs missed")):
            yield Figure(case, measure, ours[i], PEER, theirs[i])

    for name in ("banking20", "clinc", "hindi_topics", "chinese_reviews"):
        yield from compared(f"{name} at 90%", read(name), pk.Labeller(0.9))
    table = read("banking20")
    labeller = pk.Labeller(0.95, embed=embedded(table["text"].str.strip().tolist()))
    yield from compared("banking20 at 95%, with MiniLM", table, labeller)

    table, n = read("emotion_guesses"), LABELLED_WITH_GUESSES
    both = mean(one_run, table, pk.Labeller(0.9, guess="guess"), n, n_seeds=SEEDS_WITH_GUESSES)
    text = mean(one_run, table[["text", "label"]], pk.Labeller(0.9), n, n_seeds=SEEDS_WITH_GUESSES)
    blank = pd.concat(drawn(table, first + i)[n:] for i in range(SEEDS_WITH_GUESSES))
    alone = (blank["guess"] == blank["label"]).mean()
    case = "emotion_guesses, with `guess`"
    yield Figure(case, "% right", both[0], "the guesses alone", alone)
    yield Figure(case, "% right", both[0], "the text alone", text[0])
