"""Small models of the kinds that format 2 first held: learnt priors, graphs, facts and texts."""

import warnings
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd

import probkern as pk
from probkern.columns.texts import embedding
from probkern.learners.gp import conditioning

ROW = np.arange(40)
WAVE = np.sin(ROW**2)
SIDE = np.where(WAVE > 0, "up", "down")
FRAME = pd.DataFrame(
    {
        "x": WAVE,
        "gappy": np.where(ROW % 7 == 0, np.nan, WAVE + np.cos(ROW)),
        "colour": [["red", "blue", None][i % 3] for i in ROW],
        "day": pd.date_range("2020-01-01", periods=ROW.size, freq="37h"),
        "note": [f"{['north', 'south'][i % 2]} of the {side} {i}" for i, side in enumerate(SIDE)],
    }
)
NEW = FRAME[:5].assign(x=WAVE[:5] + 0.1)
TARGET = WAVE + np.cos(3 * ROW**2) / 5
CLUB = nx.karate_club_graph()
TRAITS = np.sin(np.arange(68) ** 2).reshape(34, 2)
CLUBS = [CLUB.nodes[node]["club"] for node in CLUB]
ADOPTERS = [[node, *list(CLUB[node])[: 1 + node % 4]] for node in CLUB]
TIMES = [list(range(len(nodes))) for nodes in ADOPTERS]
TREATED, UNTREATED = (pk.P({"y": 1}, {"a": a}) for a in (1, 0))


def with_error_bars(model):
    return model.predict(NEW, return_std=True)


def by_neighbours():
    x = np.sin(np.arange(300) ** 2)
    with mock.patch.object(conditioning, "MOST_ROWS_SOLVED_EXACTLY", 200):
        return pk.GPRegressor("auto").fit(x[:, None], x**2 + np.roll(x, 1) / 5)


def with_facts():
    facts = TREATED - UNTREATED >= 0.1, TREATED / UNTREATED <= 3, pk.E("y", {"a": 0}) >= 0.05
    return pk.Marginals({("a",): [0.5, 0.5], ("y",): [0.8, 0.2]}).assuming(*facts)


def letter_counts(texts):
    return [[text.count(letter) for letter in "dnpsu"] for text in texts]


def with_a_made_up_embedding(function):
    """The model's name then opens `letter_counts`, so that nothing is downloaded."""
    return mock.patch.object(embedding, "open_model", mock.Mock(return_value=letter_counts))(
        function
    )


def labelled(rows):
    def ask(model):
        with warnings.catch_warnings(action="ignore"):
            result = model.label(rows)
        return [result.accepted, result.scores]

    return ask


GUESSED = {"note": FRAME["note"].tolist(), "says": np.where(ROW % 5, SIDE, "up").tolist()}
MEMBERS = {"member": list(CLUB), "x": TRAITS[:, 0].tolist()}

MODELS = {
    "auto_regressor": (lambda: pk.GPRegressor("auto").fit(FRAME, TARGET), with_error_bars),
    "auto_neighbours": (
        by_neighbours,
        lambda model: model.predict(WAVE[:5, None], return_std=True),
    ),
    "auto_student": (
        lambda: pk.GPRegressor("auto", likelihood="student").fit(FRAME, TARGET),
        with_error_bars,
    ),
    "auto_poisson": (
        lambda: pk.GPRegressor("auto", likelihood="poisson").fit(FRAME, np.exp(1 + WAVE).round()),
        with_error_bars,
    ),
    "auto_classifier": (
        lambda: pk.GPClassifier("auto").fit(FRAME, SIDE),
        lambda model: model.predict_proba(NEW),
    ),
    "scaled_kernels": (
        lambda: (
            pk.ScaledKernel(pk.MondrianKernel(0.5), [1.0, 2.0])
            + pk.DeepKernel((np.inf,), activation="erf", bias_variance=0.1, tangent=True)
        ),
        lambda kernel: kernel(TRAITS[:4]),
    ),
    "sir_cascades": (
        lambda: pk.CascadeKernel(CLUB, "sir", prior=0.1, recovery=0.5, n_draws=16),
        lambda kernel: kernel(np.eye(34)[:3]),
    ),
    "node_kernel": (lambda: pk.NodeKernel(CLUB, TRAITS), lambda k: k(k.encode([0, 1, 33]))),
    "node_classifier": (
        lambda: pk.NodeClassifier(CLUB, TRAITS).fit(range(0, 34, 3), CLUBS[::3]),
        lambda model: model.predict_proba([1, 2, 32]),
    ),
    "cascade_model": (
        lambda: pk.CascadeModel(CLUB).fit(ADOPTERS, TIMES),
        lambda model: [model.next_adopters([0, 1], k=3), model.final_size([0, 1], [0, 1])],
    ),
    "facts": (with_facts, lambda m: m.bounds(TREATED)),
    "max_entropy": (lambda: with_facts().max_entropy(), lambda joint: joint.marginal().round(6)),
    "labeller_guesses": (
        lambda: pk.Labeller(0.8, guess="says").fit(GUESSED, SIDE),
        labelled(GUESSED),
    ),
    "labeller_embedding": (
        with_a_made_up_embedding(lambda: pk.Labeller(0.8, embed="a/model").fit(GUESSED, SIDE)),
        with_a_made_up_embedding(labelled({"note": ["west of the up"], "says": ["up"]})),
    ),
    "labeller_graph": (
        lambda: pk.Labeller(0.6, graph=CLUB, node="member").fit(MEMBERS, CLUBS),
        labelled(MEMBERS),
    ),
}
