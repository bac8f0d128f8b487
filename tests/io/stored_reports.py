"""Labellers and taggers that between them give every warning, guarantee and use of a column.

Their answers are sentences. `python -m tests.io.stored_reports` adds the models that `stored/` lacks,
and never replaces one.
"""

import json
import warnings

import networkx as nx
import numpy as np

import probkern as pk
from tests.io.stored_models import FOLDER, SENTENCES, TAGS, marginals

N = 160
ROW = np.arange(N)
WAVE, NOISE = np.sin(ROW**2), np.sin(3.0 * ROW**2 + 1)
SIDE = np.where(WAVE > 0, "up", "down")
POINTS = np.c_[WAVE, NOISE]
FIRST_HALF = [label if i < N // 2 else None for i, label in enumerate(SIDE.tolist())]
MIXED = {
    "x": WAVE.tolist(),
    "gappy": [None if i % 7 == 0 else value for i, value in enumerate(NOISE.tolist())],
    "colour": [["red", "Red", "blue", None][i % 4] for i in ROW],
    "town": [f"t{i % 8}" if i % 4 else f"t{i}" for i in ROW],
    "note": [f"{['north', 'south', 'east'][i % 3]} {side} {i}" for i, side in enumerate(SIDE)],
    "id": ROW.tolist(),
    "code": [f"k{i * 7919}" for i in ROW],
    "day": [f"2020-0{1 + i % 3}-1{i % 5}" for i in ROW],
    "same": ["a"] * N,
    "empty": [None] * N,
    "late": [None if i < N // 2 else "x" for i in ROW],
    "it's a leak": FIRST_HALF,
}
VALVES = {"valve": [["open", "shut", "ajar", "off"][i % 4] for i in ROW]}
SLIPS = {
    "x": ["heavy" if i == 3 else f"{value:.3f}" for i, value in enumerate(WAVE)],
    "weight": [f"{i % 50} {['kg', 'lb'][i % 2]}" for i in ROW],
    "day": ["soon" if i == 5 else f"2020-01-{10 + i % 9}" for i in ROW],
}
SLIPPED_LABELS = [
    {1: "Up", 2: "Up", 3: "?", 4: "?"}.get(i % 40, side) for i, side in enumerate(SIDE.tolist())
]
NUMBERED = [["the", f"thing{i}", "runs"] for i in range(20)]


def by_bounds(precision=0.8, **options):
    return pk.Labeller(precision, method="bounds", **options)


def by_svm(precision=0.8, **options):
    return pk.Labeller(precision, estimator=pk.SVMClassifier(pk.DeepKernel((4,))), **options)


def rare_class():
    labels = np.where(ROW % 40 == 1, "odd", SIDE).astype(object)
    labels[6] = 'a "slip"'
    return by_bounds().fit({"side": SIDE.tolist()}, labels)


def labelled_hubs():
    """Only the oldest nodes have labels, and they have the most links."""
    labeller = pk.Labeller(0.6, graph=nx.barabasi_albert_graph(N, 2, seed=0), node="node")
    return labeller.fit({"node": ROW[:50]}, SIDE[:50], unlabelled={"node": ROW[50:]})


LABELLERS = {
    "columns": (lambda: by_bounds().fit(MIXED, FIRST_HALF), MIXED),
    "shifted": (lambda: by_bounds().fit(POINTS, SIDE, unlabelled=POINTS + 5), POINTS + 5),
    "shifted_once": (lambda: by_bounds().fit(POINTS, SIDE, unlabelled=POINTS + 5), POINTS),
    "repeated": (lambda: by_bounds().fit(np.tile(POINTS, (3, 1)), np.tile(SIDE, 3)), POINTS),
    "rare_class": (rare_class, {"side": ["up", "down"]}),
    "low_bounds": (lambda: by_bounds(0.99).fit(POINTS, SIDE), POINTS),
    "no_bound": (lambda: by_bounds().fit(POINTS[:, 1:], SIDE), POINTS[:, 1:]),
    "too_few": (lambda: by_svm(0.99).fit(POINTS[:30], SIDE[:30]), POINTS),
    "per_class": (lambda: by_svm(0.95, per_class=True).fit(POINTS[:60], SIDE[:60]), POINTS),
    "imprecise": (lambda: by_svm().fit(POINTS[:60, 1:], SIDE[:60]), POINTS[:, 1:]),
    "calibration": (
        lambda: by_svm().fit(POINTS[:30], SIDE[:30], calibration=(POINTS[30:], SIDE[30:])),
        POINTS + 0.01,
    ),
    "duplicates": (lambda: by_svm().fit(VALVES, ROW % 2 == 0, unlabelled=VALVES), VALVES),
    "slips": (lambda: by_bounds().fit(SLIPS, SLIPPED_LABELS), SLIPS),
    "shifted_nodes": (labelled_hubs, {"node": [150, 151]}),
    "tables": (lambda: by_bounds(0.6, marginals=marginals()).fit(), [[1, 1], [0, 1]]),
}
TAGGERS = {
    "too_few": lambda: pk.Tagger().fit(SENTENCES, TAGS),
    "low_bounds": lambda: pk.Tagger(method="bounds").fit(NUMBERED, [["D", "N", "V"]] * 20),
    "partly_tagged": lambda: pk.Tagger(0.6, method="bounds").fit(NUMBERED, [["D", "N", None]] * 20),
}


def of_report(report):
    facts = [report.promise, report.warnings, [*report.columns.values()], [*report.by_group]]
    return [*facts, report.reachable, report.labels_needed]


def ask_labeller(rows):
    def ask(model):
        with warnings.catch_warnings(action="ignore"):
            result = model.label(rows)
        reasons = [[result.reason(i), result.support(i)] for i in range(min(len(result), 4))]
        labels = [str(label) for label in result.labels[:20]]
        return [*of_report(model.report_), result.promise, result.warnings, reasons, labels]

    return ask


def ask_tagger(model):
    result = model.label([["the", "dog", "runs"]])
    return [*of_report(model.report_), result.tags, result.support(0, 0)]


REPORTS = {
    **{f"said_labeller_{k}": (build, ask_labeller(rows)) for k, (build, rows) in LABELLERS.items()},
    **{f"said_tagger_{k}": (build, ask_tagger) for k, build in TAGGERS.items()},
    "said_report": (lambda: rare_class().report_, of_report),
}

if __name__ == "__main__":
    from probkern.io.models.files import FORMAT_VERSION

    for name, (build, ask) in REPORTS.items():
        if not (path := FOLDER / f"{name}.v{FORMAT_VERSION}.zip").exists():
            pk.save(model := build(), path)
            path.with_suffix(".json").write_text(json.dumps(ask(model), indent=1) + "\n")
