"""One small model of each kind, and what it answers.

`python -m tests.io.stored_models` adds the models that `stored/` lacks. A file there is never
replaced: it stands for what users have stored.
"""

import json
from copy import copy
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.gaussian_process import kernels

import probkern as pk
from probkern.tagging.tagger import with_audit
from probkern.tagging.tokenisation.tokens import Token, Words, words_in
from tests.io import stored_learnt

FOLDER = Path(__file__).parent / "stored"
X = np.sin(np.arange(1, 121) ** 2).reshape(60, 2)
y = np.where(X[:, 0] > 0, "up", "down")
ROWS = {
    "x": X[:, 0].tolist(),
    "side": y.tolist(),
    "text": [f"{['north', 'south', 'east'][i % 3]} {label} {i}" for i, label in enumerate(y)],
}
TABLES = {("a", "y"): [[40, 10], [10, 40]], ("b", "y"): [[45, 10], [5, 40]]}
SENTENCES = [["a", "dog", "runs"], ["the", "cat", "runs"], ["dogs", "run"]] * 4
TAGS = [["D", "N", "V"], ["D", "N", "V"], ["N", "V"]] * 4
NAMES = {
    "mentions": [
        {
            "text": text,
            "gold": 2 * i + 1,
            "candidates": [
                {"id": 2 * i, "title": text, "inlinks": 90, "features": [0.5]},
                {"id": 2 * i + 1, "title": f"{text}_(Ed_band)", "links": [1, 3], "features": [i]},
            ],
        }
        for i, text in enumerate(["Zoë", "Ed", "Bo Li"])
    ],
    "pairs": [[1, 5, [2.0]]],
}


def marginals():
    return pk.Marginals.from_counts(TABLES, confidence=0.9, same_rows=True, target="y")


def labelled(model):
    result = model.label({name: values[::-1] for name, values in ROWS.items()} | {"x": X[:, 1]})
    return [result.accepted, result.scores, result.bounds]


def tagged(model):
    result = model.label([model.split("The dogs runs, a cat run.")])
    return [result.accepted, result.scores, result.bounds]


def from_raw_text():
    """With a lexicon that draws both of its warnings, and a sentence that shows no raw text."""
    sentences, tags = [["dogs", "run"]], [["N", "V"]]
    for noun, verb in product(["dog", "cat", "sea lion", "owl"], ["runs", "naps"]):
        tokens = [Token("au", ("à", "le")), Token(noun, (noun,)), Token(verb, (verb,), False)]
        tokens.append(Token(":", (":",)))
        sentences.append(Words(words_in(tokens), tokens, shows_spaces=True))
        tags.append(["P", "D", "N", "V", "X"])
    return pk.Tagger(0.6).fit(sentences, tags, lexicon={"dogs": "n", "run": ["n", "v"], "owl": "n"})


def tagged_raw(model):
    result = model.label(model.split_text("Au sea lion naps: au bee runs: www.a.org 猫"))
    return [np.concatenate(own) for own in (result.accepted, result.scores)]


def on_graph():
    G = nx.MultiDiGraph([("a", 1, {"p": 0.5}), ("a", 1, {"p": 0.2}), (1, (2, "b"), {"p": 0.7})])
    beta = pk.CascadeKernel(G, "lt", prior=pk.Beta(2, 3), output="nodes")
    return pk.CascadeKernel(G, prior="p", log1p=True) + beta + pk.DegreeKernel(G)


def few_patches():
    patches = pk.ConvKernel((2,), pk.ConvLayer((2,))).with_patches(X).patches
    return type(patches)(patches.bank[:20], patches.patch, patches.floor)


def with_centroids():
    layer = pk.ConvLayer((2,), channels=3, pooling="gaussian")
    fitted = pk.ConvKernel((2,), layer, n_draws=2).with_patches(X, contrast=False, cluster=True)
    return pk.ConvKernel((2,), layer, patches=fitted.patches, n_draws=2)


def on_rows(method):
    return lambda model: getattr(model, method)(X[:5] + 0.1)


def standard_kernels():
    periodic = kernels.ExpSineSquared() * kernels.RBF([1.0, 2.0])
    return periodic + kernels.DotProduct() + kernels.RationalQuadratic() + kernels.PairwiseKernel()


def with_names(learner, target):
    return lambda: learner().fit(pd.DataFrame(X[:20], columns=["a", "b"]), target[:20])


def on_named_rows(method):
    return lambda model: getattr(model, method)(pd.DataFrame(X[:5] + 0.1, columns=["a", "b"]))


MODELS = {
    "bernoulli": (lambda: pk.Bernoulli(0.3, shape=(2,)), lambda prior: prior.sample(9)),
    "dirichlet": (lambda: pk.Dirichlet((1.0, 2.0, 3.0)), lambda prior: prior.sample(2)),
    "gamma": (lambda: pk.Gamma(2.0, 3.0), lambda prior: prior.sample(2)),
    "standard_kernels": (standard_kernels, on_rows("__call__")),
    "compound_kernel": (
        lambda: kernels.CompoundKernel([kernels.RBF(), pk.DeepKernel()]),
        on_rows("__call__"),
    ),
    "gp_regressor_named": (with_names(pk.GPRegressor, X[:, 0]), on_named_rows("predict")),
    "nystrom_classifier_named": (
        with_names(lambda: pk.NystromClassifier(n_centers=8), y),
        on_named_rows("decision_function"),
    ),
    "svm_unfitted": (
        lambda: pk.SVMClassifier(pk.DeepKernel((8, 8), bias=1.0), C=2.0),
        lambda model: copy(model).fit(X[:20], y[:20]).decision_function(X[20:25]),
    ),
    "prior": (lambda: pk.Beta(2, 3, shape=(2,)), lambda prior: prior.sample(2)),
    "deep_kernel": (lambda: pk.DeepKernel((4, np.inf), bias=0.5), on_rows("__call__")),
    "kernel_sum": (
        lambda: (
            2 * pk.DeepKernel(n_draws=50) + kernels.Matern([1.0, 2.0]) ** 2 + kernels.WhiteKernel()
        ),
        on_rows("__call__"),
    ),
    "cascades": (on_graph, lambda kernel: kernel(np.eye(3))),
    "conv": (
        lambda: pk.ConvKernel((2,), [pk.ConvLayer((2,))], patches=few_patches(), n_draws=2),
        on_rows("__call__"),
    ),
    "conv_centroids": (with_centroids, on_rows("__call__")),
    "likelihood": (
        lambda: pk.LikelihoodKernel(
            {0: pk.Normal(), 1: pk.Normal(1, 2)}, tune=["noise"], n_draws=9
        ),
        on_rows("log"),
    ),
    "random_features": (lambda: pk.RandomFeatures(n_draws=6).fit(X), on_rows("transform")),
    "shrinking": (
        lambda: pk.ShrinkingGradientRegressor(pk.DeepKernel(n_draws=20)).fit(X, X[:, 0]),
        lambda model: [
            model.predict(X[:5]),
            copy(model).partial_fit(X[:9], X[:9, 1]).predict(X[:5]),
        ],
    ),
    "linker": (
        lambda: pk.EntityLinker(2, remember=True, n_epochs=9).fit([NAMES, NAMES]),
        lambda linker: [decision.margin for decision in linker.explain(NAMES)],
    ),
    "nystrom_classifier": (
        lambda: pk.NystromClassifier(n_centers=8).fit(X, y),
        lambda model: model.decision_function(X[:5], return_std=True),
    ),
    "nystrom_regressor": (
        lambda: pk.NystromRegressor(n_centers=8).partial_fit(X[:6], X[:6, 0]),
        lambda model: copy(model).partial_fit(X, X[:, 0]).predict(X[:5], return_std=True),
    ),
    "svm": (lambda: pk.SVMClassifier().fit(X[:20], y[:20]), on_rows("decision_function")),
    "gp_regressor": (lambda: pk.GPRegressor().fit(X[:12], X[:12, 0]), on_rows("sample_y")),
    "gp_classifier": (lambda: pk.GPClassifier().fit(X[:12], y[:12]), on_rows("predict_proba")),
    "marginals": (marginals, lambda m: m.bounds({"y": 1}, {"a": 1, "b": 1})),
    "sequence_marginals": (
        lambda: pk.SequenceMarginals.from_data(SENTENCES, TAGS),
        lambda s: s.tag_bounds(["a", "dog"]),
    ),
    "labeller": (lambda: pk.Labeller(0.9).fit(ROWS, y), labelled),
    "labeller_from_format_1": (lambda: pk.load(FOLDER / "labeller.v1.zip"), labelled),
    "labeller_bounds": (lambda: pk.Labeller(0.8, method="bounds").fit(ROWS, y), labelled),
    "labeller_svm": (lambda: pk.Labeller(0.9, estimator=pk.SVMClassifier()).fit(ROWS, y), labelled),
    "tagger": (lambda: pk.Tagger(0.6).fit(SENTENCES, TAGS), tagged),
    "tagger_bounds": (lambda: pk.Tagger(0.6, method="bounds").fit(SENTENCES, TAGS), tagged),
    "tagger_raw": (from_raw_text, tagged_raw),
    "tagger_audited": (
        lambda: with_audit(pk.Tagger(0.6).fit(SENTENCES, TAGS), SENTENCES, TAGS),
        tagged,
    ),
    "labeller_tables": (
        lambda: pk.Labeller(0.6, method="bounds", marginals=marginals()).fit(),
        lambda model: model.label([[1, 1], [0, 1]]).bounds,
    ),
    **stored_learnt.MODELS,
}

if __name__ == "__main__":
    from probkern.io.models.files import FORMAT_VERSION

    for name, (build, ask) in MODELS.items():
        if not (path := FOLDER / f"{name}.v{FORMAT_VERSION}.zip").exists():
            pk.save(model := build(), path)
            answers = np.array(ask(model), float).round(9).tolist()
            path.with_suffix(".json").write_text(json.dumps(answers) + "\n")
