"""The entity linker on AIDA, with the PPRforNED candidates."""

import gzip
import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import Figure, Heading, Options
from joblib import Parallel, delayed

import probkern as pk

RIVALS = {
    "local features only": {"k": 0},
    "one hard focus": {"k": 1, "beta": math.inf},
    **{f"K = {k}": {"k": k} for k in (1, 2, 4, 16, 32)},
    "all mentions summed": {"k": math.inf},
    "`remember=True`": {"remember": True},
}


def split(folder: Path, name: str) -> list[dict]:
    with gzip.open(folder / "aida_pprforned.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [document for document in map(json.loads, lines) if document["split"] == name]


def most_inlinks(documents: list[dict]) -> float:
    mentions = (m for d in documents for m in d["mentions"] if m["gold"] is not None)
    return np.mean(
        [max(m["candidates"], key=lambda c: c["inlinks"])["id"] == m["gold"] for m in mentions]
    )


def scores(folder: Path, names: list[str], settings: dict) -> list[float]:
    linker = pk.EntityLinker(**settings).fit(split(folder, "train"))
    return [linker.score(split(folder, name)) for name in names]


def figures(options: Options) -> Iterator[Figure | Heading]:
    folder, names = options.data, ["dev"] if options.dev else ["dev", "test"]
    runs = (delayed(scores)(folder, names, settings) for settings in [{}, *RIVALS.values()])
    ours, *others = Parallel(-1)(runs)
    for i, name in enumerate(names):
        yield Heading(f"The {name} split")
        case = "AIDA, K = 8"
        yield Figure(case, "% right", ours[i], "most in-links", most_inlinks(split(folder, name)))
        for rival, theirs in zip(RIVALS, others, strict=True):
            yield Figure(case, "% right", ours[i], rival, theirs[i])
