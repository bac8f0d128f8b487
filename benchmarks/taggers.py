"""Our tagger and its peers, alike in use: `tag` gives guesses and which are accepted."""

import tempfile
from collections import Counter, defaultdict

import numpy as np
import pycrfsuite

import probkern as pk
from probkern.tagging.sentences import shape

TARGET = 0.97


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
        self.folder = tempfile.TemporaryDirectory()
        trainer.train(path := f"{self.folder.name}/crf")
        self.model = pycrfsuite.Tagger()
        self.model.open(path)

    def tag(self, text):
        guesses, accepted = [], []
        for words in text:
            guesses.append(self.model.tag(features(words)))
            accepted.append(
                [self.model.marginal(t, i) >= TARGET for i, t in enumerate(guesses[-1])]
            )
        return guesses, accepted


class HMM:
    """An unseen word is emitted as the rare words of its shape and last letters are."""

    def __init__(self, sentences, tags, raw):
        self.names = sorted({tag for own in tags for tag in own})
        k = len(self.names)
        uses = Counter(word.lower() for words in sentences for word in words)
        self.steps = np.full((k + 1, k), 0.1)
        self.emitted = defaultdict(lambda: np.zeros(k))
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
        return guesses, accepted


class Ours:
    method = "calibrated"

    def __init__(self, sentences, tags, raw, lexicon=None):
        self.model = pk.Tagger(TARGET, method=self.method)
        self.model.fit(sentences, tags, unlabelled=raw, lexicon=lexicon)

    def tag(self, text):
        result = self.model.label(text)
        return result.guesses, result.accepted


class Bounds(Ours):
    method = "bounds"
