"""Tag at 97% precision from 100 and 500 random sentences, beside a plain CRF and an HMM.

Usage: python benchmarks/tagging.py FOLDER [few|shifted|speed|full]...

FOLDER holds the Universal Dependencies treebanks English-EWT, English-PUD, Wolof-WTB and
Afrikaans-AfriBooms, each a folder of train.conllu.gz and test.conllu.gz. The defaults were chosen on
their dev splits.
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pycrfsuite
from common import best_times, print_machine, print_table

import probkern as pk
from probkern.labelling.tagging.scoring import matching
from probkern.labelling.tagging.text import shape

TARGET, SEEDS, EWT = 0.97, 5, "English-EWT"
SCRATCH = tempfile.TemporaryDirectory()


@cache
def corpus(name: str, split: str) -> pk.Corpus:
    return pk.read_corpus(Path(sys.argv[1], name, f"{split}.conllu.gz"))


def features(words: list[str]) -> list[list[str]]:
    lower = ["<s>", *(word.lower() for word in words), "</s>"]
    return [
        ["bias", f"w={w}", f"shape={shape(word)}", f"-1={lower[i]}", f"+1={lower[i + 2]}"]
        + [f"p={w[:k]}" for k in (1, 2, 3, 4)]
        + [f"s={w[-k:]}" for k in (1, 2, 3, 4)]
        for i, (word, w) in enumerate(zip(words, lower[1:], strict=False))
    ]


class CRF:
    def __init__(self, sentences, tags, raw):
        trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 100}, verbose=False)
        for words, own in zip(sentences, tags, strict=True):
            trainer.append(features(words), own)
        trainer.train(path := f"{SCRATCH.name}/crf")
        self.model = pycrfsuite.Tagger()
        self.model.open(path)

    def tag(self, text):
        guesses, accepted = [], []
        for words in text:
            guesses.append(self.model.tag(features(words)))
            accepted.append(
                [self.model.marginal(t, i) >= TARGET for i, t in enumerate(guesses[-1])]
            )
        return guesses, accepted, False


class HMM:
    """An unseen word is emitted as the rare words of its shape and last letters are."""

    def __init__(self, sentences, tags, raw):
        self.names = sorted({tag for own in tags for tag in own})
        k, uses = len(self.names), Counter(word.lower() for words in sentences for word in words)
        self.steps, self.emitted = np.full((k + 1, k), 0.1), defaultdict(lambda: np.zeros(k))
        for words, own in zip(sentences, tags, strict=True):
            codes = [*map(self.names.index, own)]
            np.add.at(self.steps, ([k, *codes[:-1]], codes), 1)
            for word, t in zip(words, codes, strict=True):
                for key in self.keys(word)[: 3 if uses[word.lower()] <= 2 else 1]:
                    self.emitted[key][t] += 1
        self.totals = self.steps.sum(axis=0)
        self.steps /= self.steps.sum(axis=1, keepdims=True)

    @staticmethod
    def keys(word):
        return [word.lower(), (shape(word), word[-2:]), (shape(word),)]

    def emission(self, word):
        p = self.totals / self.totals.sum()
        for key in reversed(self.keys(word)):
            counts = self.emitted.get(key, 0)
            p = (counts + p / 2) / (np.sum(counts) + 0.5)
        return p / self.totals

    def tag(self, text):
        guesses, accepted = [], []
        for words in text:
            e = np.array([*map(self.emission, words)])
            alpha, beta = e * self.steps[-1], np.ones_like(e)
            for i in range(1, len(e)):
                alpha[i] = alpha[i - 1] @ self.steps[:-1] * e[i] / alpha[i - 1].sum()
                beta[-1 - i] = self.steps[:-1] @ (beta[-i] * e[-i]) / beta[-i].sum()
            p = alpha * beta
            guesses.append([self.names[t] for t in p.argmax(axis=1)])
            accepted.append(p.max(axis=1) >= TARGET * p.sum(axis=1))
        return guesses, accepted, False


class Ours:
    method = "calibrated"

    def __init__(self, sentences, tags, raw):
        self.model = pk.Tagger(TARGET, method=self.method).fit(sentences, tags, unlabelled=raw)

    def tag(self, text):
        result = self.model.label(text)
        return result.guesses, result.accepted, any("unlike" in text for text in result.warnings)


class Bounds(Ours):
    method = "bounds"


METHODS = {"`Tagger`": Ours, '`method="bounds"`': Bounds, "CRF": CRF, "HMM": HMM}


def trained(method, name: str, n: int, seed: int):
    train = corpus(name, "train")
    order = np.random.default_rng(seed).permutation(len(train))
    sentences, tags = ([part[i] for i in order] for part in (train.sentences, train.tags))
    return method(sentences[:n], tags[:n], sentences[n:])


def measure(model, text, gold: pk.Corpus) -> list[float]:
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


def cell(runs: list[list[float]]) -> str:
    tagged, precision, *_ = 100 * np.nanmean(runs, axis=0)
    return f"{tagged:.1f} at {precision:.1f}" if tagged else "0"


def few() -> None:
    def rows():
        for name in (EWT, "Wolof-WTB", "Afrikaans-AfriBooms"):
            test = corpus(name, "test")
            for n in (100, 500):
                runs = [
                    [
                        measure(trained(method, name, n, seed), test.sentences, test)
                        for seed in range(SEEDS)
                    ]
                    for method in METHODS.values()
                ]
                missed, warned = (
                    sum(run[1] < TARGET for run in runs[0]),
                    sum(run[3] for run in runs[0]),
                )
                yield [name, n, *map(cell, runs), missed, warned]

    header = ["treebank", "sentences", *METHODS, "`Tagger`'s runs under 97%", "warned"]
    print_table("Per cent of words tagged, at their precision", header, rows())


def shifted() -> None:
    test, pud = corpus(EWT, "test"), corpus("English-PUD", "test")
    with gzip.open(Path(sys.argv[1], EWT, "test.conllu.gz"), "rt", encoding="utf-8") as file:
        lines = [line[9:] for line in file if line.startswith("# text = ")]

    def rows():
        for n in (100, 500):
            models = [trained(Ours, EWT, n, seed) for seed in range(SEEDS)]
            for name, runs in {
                "PUD": [measure(m, pud.sentences, pud) for m in models],
                "EWT, untokenised": [
                    measure(m, [*map(m.model.split, lines)], test) for m in models
                ],
            }.items():
                yield [name, n, cell(runs), sum(run[3] for run in runs)]

    print_table("Other text", ["text", "EWT sentences", "`Tagger`", "warned"], rows())


def compare(n: int) -> list:
    test, row, models = corpus(EWT, "test"), [f"{n:,}"], []
    for method in (Ours, CRF):
        start = time.perf_counter()
        models.append(trained(method, EWT, n, 0))
        seconds = time.perf_counter() - start
        row.append(f"{100 * measure(models[-1], test.sentences, test)[2]:.1f}% in {seconds:.1f} s")
    ours, crf = (model.model for model in models)
    pk.save(ours, f"{SCRATCH.name}/tagger.zip")
    for text in (test.sentences, corpus(EWT, "train").sentences):
        times = best_times(
            lambda t=text: ours.predict(t),
            lambda t=text: [crf.tag(features(s)) for s in t],
            repeats=3,
        )
        row.append(f"{sum(map(len, text)) / times[0]:,.0f} ({times[1] / times[0]:.1f}×)")
    return row


HEADER = ["sentences", "`Tagger`", "CRF", "words a second (÷ CRF), test split", "training split"]
RUN = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def speed() -> None:
    print_table("Accuracy, fitting time and speed on EWT", HEADER, [compare(500)])

    def rows():
        for copies in (1, 10):
            text = Path(SCRATCH.name, "text.conllu.gz")
            text.write_bytes(Path(sys.argv[1], EWT, "train.conllu.gz").read_bytes() * copies)
            tag = [sys.executable, "-m", "probkern", "tag", text, "--retag", "-o", os.devnull]
            start = time.perf_counter()
            # A child's peak starts at its parent's size, so a small process stands between.
            command = [sys.executable, "-c", RUN, *tag, "--model", f"{SCRATCH.name}/tagger.zip"]
            peak = int(subprocess.run(command, capture_output=True, check=True).stdout)
            words = copies * sum(map(len, corpus(EWT, "train").sentences))
            yield [f"{words:,}", f"{time.perf_counter() - start:.0f} s", f"{peak / 1e6:.2f} GB"]

    print_table("The command, with a stored model", ["words", "time", "peak memory"], rows())


def full() -> None:
    print_table("Trained on all of EWT", HEADER, [compare(len(corpus(EWT, "train")))])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    print_machine()
    for part in sys.argv[2:] or ("few", "shifted", "speed", "full"):
        {"few": few, "shifted": shifted, "speed": speed, "full": full}[part]()
