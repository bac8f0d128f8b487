"""Tag from 100 and 500 random sentences: tokenised text beside a plain CRF and an HMM, and raw text."""

import os
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import Figure, Heading, Options, best_times, command_cost, growth
from joblib import Parallel, delayed
from taggers import CRF, HMM, TARGET, Bounds, Ours, features

import probkern as pk
from probkern.tagging.sentences import is_punctuation
from probkern.tagging.tokenisation.learning import learn_tokeniser
from probkern.tagging.tokenisation.rules import learn_rules
from probkern.tagging.tokenisation.tokens import Cut, n_letters, text_of, word_keys

SEEDS = 5
EWT = "English-EWT"
TOKENISED = (EWT, "Wolof-WTB", "Afrikaans-AfriBooms")
RAW = {"Chinese-PUD": 0.95, "Vietnamese-VTB": 0.95, EWT: TARGET}
LEXICON_SENTENCES = 1_000
Model = Ours | CRF | HMM


class Tagged(NamedTuple):
    sentences: list
    tags: list

    def take(self, places: Sequence[int]) -> "Tagged":
        return Tagged(*([part[i] for i in places] for part in self))


class Result(NamedTuple):
    accepted: float
    precision: float
    right: float


@cache
def corpus(treebank: Path, split: str) -> Tagged:
    read = pk.read_corpus(treebank / f"{split}.conllu.gz")
    return Tagged(read.sentences, read.tags)


def drawn(treebank: Path, n: int, seed: int, split: str = "train") -> tuple[Tagged, Tagged]:
    """n random sentences, and the rest."""
    whole = corpus(treebank, split)
    order = np.random.default_rng(seed).permutation(len(whole.tags))
    return whole.take(order[:n]), whole.take(order[n:])


def result_of(accepted: np.ndarray, right: np.ndarray) -> Result:
    precision = right[accepted].mean() if accepted.any() else np.nan
    return Result(accepted.mean(), precision, right.mean())


def measure(model: Model, gold: Tagged) -> Result:
    guesses, accepted = model.tag(gold.sentences)
    return result_of(np.concatenate(accepted), np.concatenate(guesses) == np.concatenate(gold.tags))


def lexicon_of(tagged: Tagged) -> dict[str, set[str]]:
    lexicon = defaultdict(set)
    for words, tags in zip(*tagged, strict=True):
        for word, tag in zip(words, tags, strict=True):
            lexicon[word].add(tag)
    return lexicon


def tokenised_run(treebank: Path, n: int, split: str, seed: int) -> dict[str, Result]:
    warnings.simplefilter("ignore")
    sample, rest = drawn(treebank, n, seed)
    methods = {"ours": Ours, "CRF": CRF, "HMM": HMM}
    if n == 100:
        lexicon = lexicon_of(rest.take(range(LEXICON_SENTENCES)))
        methods["lexicon"] = partial(Ours, lexicon=lexicon)
    else:
        methods["bounds"] = Bounds
    models = {name: method(*sample, rest.sentences) for name, method in methods.items()}
    found = {name: measure(model, corpus(treebank, split)) for name, model in models.items()}
    if treebank.name == EWT and split == "test":
        found["PUD"] = measure(models["ours"], corpus(treebank.with_name("English-PUD"), split))
    return found


def keys_of(sentences: list) -> list:
    return word_keys(token for words in sentences for token in words.tokens)


def sentence_spans(sentences: list) -> list:
    return [*pairwise(np.cumsum([0, *(n_letters(text_of(words.tokens)) for words in sentences)]))]


def f1(ours: list, gold: list) -> float:
    return 2 * len(set(ours) & set(gold)) / (len(ours) + len(gold))


def raw_run(treebank: Path, split: str, seed: int) -> dict[str, Sequence[float]]:
    """A tag is right only on a word whose span and form are those of the treebank."""
    warnings.simplefilter("ignore")
    if (treebank / "train.conllu.gz").exists():
        (sample, rest), gold = drawn(treebank, 500, seed), corpus(treebank, split)
    else:
        rest, (sample, gold) = Tagged([], []), drawn(treebank, 500, seed, "test")
    lines, more = ([text_of(words.tokens) for words in part.sentences] for part in (gold, rest))
    running = ("" if treebank.name.startswith("Chinese") else " ").join(lines)
    raw = learn_tokeniser(sample.sentences).split([*lines, *more], Cut.WORDS)
    tagger = pk.Tagger(RAW[treebank.name]).fit(*sample, unlabelled=raw)
    truths = dict(zip(keys_of(gold.sentences), np.concatenate(gold.tags), strict=True))

    found: dict[str, Sequence[float]] = {}
    texts = {"sentences": raw[: len(lines)], "running text": tagger.split_text(running)}
    for name, text in texts.items():
        result, keys = tagger.label(text), keys_of(text)
        accepted = np.concatenate(result.accepted)
        right = np.concatenate(result.guesses) == [truths.get(key, "") for key in keys]
        found[name] = result_of(accepted, right)
        if name == "sentences":
            is_word = np.array([not is_punctuation(form) for *_, form in keys])
            found["sentences, without punctuation"] = result_of(accepted[is_word], right[is_word])

    rules = learn_rules(sample.sentences)
    (ends,) = rules.sentence_ends([running])
    by_rules = rules.split([running[a:b].strip() for a, b in pairwise([0, *ends])], Cut.SENTENCES)
    for name, text in (("learnt", texts["running text"]), ("rules", by_rules)):
        spans = sentence_spans(text), sentence_spans(gold.sentences)
        found[name] = f1(keys_of(text), [*truths]), f1(*spans)
    return found


def repeated(run: partial, split: str) -> dict[str, np.ndarray]:
    """For each name, a row for each seed."""
    first = 100 if split == "dev" else 0
    runs = Parallel(-1)(delayed(run)(split, seed) for seed in range(first, first + SEEDS))
    return {name: np.array([found[name] for found in runs]) for name in runs[0]}


def compared(
    case: str, ours: np.ndarray, peer: str, theirs: np.ndarray, rival: bool = True
) -> list[Figure]:
    return [
        Figure(case, name, np.nanmean(ours[:, i]), peer, np.nanmean(theirs[:, i]), rival)
        for i, name in enumerate(("% accepted", "% precision"))
    ]


def quality(folder: Path, split: str) -> Iterator[Figure | Heading]:
    tokenised = {
        (name.split("-")[0], n): repeated(partial(tokenised_run, folder / name, n), split)
        for name, n in product(TOKENISED, (100, 500))
    }
    raw = {name: repeated(partial(raw_run, folder / name), split) for name in RAW}

    yield Heading("Raw text")
    for name, target in RAW.items():
        for text in ("sentences", "sentences, without punctuation", "running text"):
            case = f"{name.split('-')[0]}, {text}"
            accepted, precision, _ = raw[name][text].mean(axis=0)
            yield Figure(case, "% accepted", accepted, "the target", None)
            yield Figure(case, "% precision", precision, "the target", target)
    yield Heading("Tokenisation")
    for name, (i, unit) in product(RAW, enumerate(("word", "sentence"))):
        learnt, rules = (raw[name][way][:, i].mean() for way in ("learnt", "rules"))
        yield Figure(name.split("-")[0], f"% {unit} F1", learnt, "its own rules", rules)

    yield Heading("Tokenised text")
    for (language, n), runs in tokenised.items():
        case = f"{language}, {n} sentences"
        for peer in ("CRF", "HMM"):
            yield from compared(case, runs["ours"], peer, runs[peer])
        if n == 500:
            yield from compared(f'{case}, `method="bounds"`', runs["bounds"], "CRF", runs["CRF"])
        if n == 500 and "PUD" in runs:
            yield from compared(
                f"{case}, on PUD", runs["PUD"], "EWT's test split", runs["ours"], False
            )
    yield Heading("A lexicon")
    for (language, n), runs in tokenised.items():
        if "lexicon" in runs:
            case = f"{language}, {n} sentences"
            yield from compared(case, runs["lexicon"], "no lexicon", runs["ours"], False)

    yield Heading("Runs that miss the target")
    missed = {
        "tokenised": [runs["ours"][:, 1] < TARGET for runs in tokenised.values()],
        "with a lexicon": [
            r["lexicon"][:, 1] < TARGET for r in tokenised.values() if "lexicon" in r
        ],
        "raw sentences": [raw[name]["sentences"][:, 1] < RAW[name] for name in RAW],
        "running text": [raw[name]["running text"][:, 1] < RAW[name] for name in RAW],
    }
    missed["all together"] = [runs for group in missed.values() for runs in group]
    for name, group in missed.items():
        case = f"{name}, {np.size(group)} runs"
        yield Figure(case, "% of runs missed", np.mean(group), "what 90% confidence allows", 0.1)


def speed(treebank: Path, split: str, n: int, stored: Path) -> Iterator[Figure]:
    gold, (sample, rest) = corpus(treebank, split), drawn(treebank, n, 0)
    models: dict[type, Model] = {}

    def fit(method: type[Model]) -> None:
        models[method] = method(*sample, rest.sentences)

    fits = best_times(partial(fit, Ours), partial(fit, CRF), repeats=15 if n <= 500 else 1)
    ours, crf = models[Ours].model, models[CRF].model
    pk.save(ours, stored)
    predictions = best_times(
        partial(ours.predict, gold.sentences),
        lambda: [crf.tag(features(s)) for s in gold.sentences],
    )
    right = [measure(models[method], gold).right for method in (Ours, CRF)]
    pairs = {"time to fit": fits, "time to predict": predictions, "% right": right}
    for name, (own, theirs) in pairs.items():
        yield Figure(f"English, {n:,} sentences", name, own, "CRF", theirs)


def streaming(treebank: Path, model: Path) -> Iterator[Figure]:
    sentences = corpus(treebank, "train").sentences
    running = " ".join(text_of(words.tokens) for words in sentences)
    text, n = model.with_name("text.txt"), sum(map(len, sentences))
    costs = []
    for copies in (1, 5):
        text.write_text(f"{running}\n" * copies, encoding="utf-8")
        costs.append(command_cost("tag", text, "--model", model, "-o", os.devnull))
    yield from growth(f"{n:,} words", costs[0], f"`probkern tag`, {5 * n:,} words", costs[1])


def figures(options: Options) -> Iterator[Figure | Heading]:
    split = "dev" if options.dev else "test"
    treebank = options.data / EWT
    yield from quality(options.data, split)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.zip")
        yield Heading("Speed")
        for n in (len(corpus(treebank, "train").tags), 500):
            yield from speed(treebank, split, n, model)
        yield Heading("Streaming")
        yield from streaming(treebank, model)
