"""Tag at 97% precision from 100 and 500 random sentences, beside a plain CRF and an HMM."""

import gzip
import os
import tempfile
import time
import warnings
from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from common import Figure, Options, best_times, command_cost, growth
from joblib import Parallel, delayed
from taggers import CRF, HMM, TARGET, Bounds, Ours, features

import probkern as pk
from probkern.tagging.gold import matching

SEEDS = 5
EWT = "English-EWT"
Model = Ours | CRF | HMM


@cache
def corpus(treebank: Path, split: str) -> pk.Corpus:
    return pk.read_corpus(treebank / f"{split}.conllu.gz")


def trained(method: type[Model], treebank: Path, n: int, seed: int) -> Model:
    train = corpus(treebank, "train")
    order = np.random.default_rng(seed).permutation(len(train))
    sentences, tags = ([part[i] for i in order] for part in (train.sentences, train.tags))
    return method(sentences[:n], tags[:n], sentences[n:])


def measure(model: Model, text: list, gold: pk.Corpus) -> list[float]:
    """The share tagged, precision, accuracy, and whether it warned. A word split wrongly is wrong."""
    guesses, accepted, warned = model.tag(text)
    right = [np.zeros(len(words), bool) for words in text]
    for s, words in enumerate(text):
        for i, j in matching(words, gold.sentences[s]):
            right[s][i] = guesses[s][i] == gold.tags[s][j]
    right, accepted = np.concatenate(right), np.concatenate(accepted)
    return [
        accepted.mean(),
        right[accepted].mean() if accepted.any() else np.nan,
        right.mean(),
        warned,
    ]


def one_run(treebank: Path, n: int, seed: int, split: str) -> dict[str, list[float]]:
    warnings.simplefilter("ignore")
    gold = corpus(treebank, split)
    methods = {"ours": Ours, "bounds": Bounds, "CRF": CRF, "HMM": HMM}
    models = {name: trained(method, treebank, n, seed) for name, method in methods.items()}
    found = {name: measure(model, gold.sentences, gold) for name, model in models.items()}
    if treebank.name == EWT:
        with gzip.open(treebank / f"{split}.conllu.gz", "rt", encoding="utf-8") as file:
            lines = [line[9:] for line in file if line.startswith("# text = ")]
        found["untokenised"] = measure(
            models["ours"], [*map(models["ours"].model.split, lines)], gold
        )
        if split == "test":
            pud = corpus(treebank.with_name("English-PUD"), split)
            found["PUD's text"] = measure(models["ours"], pud.sentences, pud)
    return found


def few(folder: Path, split: str) -> Iterator[Figure]:
    missed = []
    first = 100 if split == "dev" else 0
    for name, n in product((EWT, "Wolof-WTB", "Afrikaans-AfriBooms"), (100, 500)):
        seeds = range(first, first + SEEDS)
        case = f"{name.split('-')[0]}, {n} sentences"
        runs = Parallel(-1)(delayed(one_run)(folder / name, n, seed, split) for seed in seeds)
        means = {key: np.nanmean([run[key] for run in runs], axis=0) for key in runs[0]}
        ours, crf = means["ours"], means["CRF"]
        missed += [(run["ours"][1] < TARGET, run["CRF"][1] < TARGET) for run in runs]
        yield Figure(case, "% accepted", ours[0], "CRF", crf[0])
        yield Figure("the same", "% accepted", ours[0], "HMM", means["HMM"][0])
        yield Figure("the same", "% precision", ours[1], "CRF", crf[1])
        if n == 500:
            yield Figure(
                'the same, `method="bounds"`', "% accepted", means["bounds"][0], "CRF", crf[0]
            )
            for text in [text for text in ("untokenised", "PUD's text") if text in means]:
                yield Figure(
                    f"{case}, {text}",
                    "% precision",
                    means[text][1],
                    "the test split",
                    ours[1],
                    False,
                )
    ours, crf = np.mean(missed, axis=0)
    yield Figure("all of the above", "% of runs missed", ours, "CRF", crf)


def speed(treebank: Path, split: str, n: int, stored: Path) -> Iterator[Figure]:
    gold = corpus(treebank, split)
    models, seconds = [], []
    for method in (Ours, CRF):
        start = time.perf_counter()
        models.append(trained(method, treebank, n, 0))
        seconds.append(time.perf_counter() - start)
    right = [measure(model, gold.sentences, gold)[2] for model in models]
    ours, crf = (model.model for model in models)
    pk.save(ours, stored)
    times = best_times(
        partial(ours.predict, gold.sentences),
        lambda: [crf.tag(features(s)) for s in gold.sentences],
    )
    yield Figure(f"English, {n:,} sentences, `fit`", "time", seconds[0], "CRF", seconds[1])
    yield Figure(
        f"`predict` on {sum(map(len, gold.sentences)):,} words", "time", times[0], "CRF", times[1]
    )
    yield Figure("the same", "% right", right[0], "CRF", right[1])


def figures(options: Options) -> Iterator[Figure]:
    split = "dev" if options.dev else "test"
    treebank = options.data / EWT
    yield from few(options.data, split)
    with tempfile.TemporaryDirectory() as folder:
        model, text = Path(folder, "model.zip"), Path(folder, "text.conllu.gz")
        train = corpus(treebank, "train")
        costs = []
        for n in (len(train), 500):
            yield from speed(treebank, split, n, model)
        for copies in (1, 10):
            text.write_bytes((treebank / "train.conllu.gz").read_bytes() * copies)
            costs.append(command_cost("tag", text, "--retag", "--model", model, "-o", os.devnull))
    words = sum(map(len, train.sentences))
    yield from growth(
        f"{words:,} words", costs[0], f"`probkern tag`, {10 * words:,} words", costs[1]
    )
