"""The entity linker on AIDA with the PPRforNED candidates.

Usage: python benchmarks/linking.py FILE, a gzipped file of JSON lines. Each is a document as the
linker takes it, with a "split" of "train", "dev" or "test".
"""

import gzip
import json
import math
import sys
from functools import cache

import numpy as np
from common import print_table

import probkern as pk

METHODS = {
    "local features only": (0, 1.0),
    "hard, K = 1": (1, math.inf),
    **{f"soft, K = {k}": (k, 1.0) for k in (1, 2, 4, 8, 16, 32)},
    "all mentions summed": (math.inf, 1.0),
}


@cache
def split(name):
    with gzip.open(sys.argv[1], "rt", encoding="utf-8") as lines:
        return [document for document in map(json.loads, lines) if document["split"] == name]


def most_inlinks(documents):
    mentions = (m for d in documents for m in d["mentions"] if m["gold"] is not None)
    return np.mean(
        [max(m["candidates"], key=lambda c: c["inlinks"])["id"] == m["gold"] for m in mentions]
    )


def rows():
    yield (
        "most in-links",
        *[f"{100 * most_inlinks(split(name)):.1f}" for name in ("dev", "test")] * 2,
    )
    for title, (k, beta) in METHODS.items():
        linkers = (
            pk.EntityLinker(k, beta=beta, remember=r).fit(split("train")) for r in (False, True)
        )
        yield (
            title,
            *(f"{100 * m.score(split(name)):.1f}" for m in linkers for name in ("dev", "test")),
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    header = ["method", "dev", "test", "dev, `remember=True`", "test, `remember=True`"]
    print_table("Per cent of the mentions with a gold entity", header, rows())
