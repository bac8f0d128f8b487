"""How often 95% intervals hold the truth, on populations where it sits at an end of the bound."""

import itertools
from collections.abc import Iterator

import numpy as np
from common import Figure, Options

import probkern as pk

CHAIN = [(0, 1, 4), (1, 2, 4), (2, 3, 4)]
PAIRS = [(*pair, 4) for pair in itertools.combinations(range(4), 2)]
QUESTION = {4: 0}, dict.fromkeys(range(4), 0)
RUNS, ROWS = 2000, 1000


def margin(joint: np.ndarray, over: tuple[int, ...]) -> np.ndarray:
    return np.einsum(joint, range(5), list(over))


def figures(_: Options) -> Iterator[Figure]:
    rng, found = np.random.default_rng(0), {}
    base = 0.3 * rng.dirichlet(np.ones(32)).reshape((2,) * 5)
    base[0, 0, 0, 0] += [0.4, 0.1]
    base[1, 1, 1, 1, 1] += 0.2
    for name, scopes, options, method in [
        ("no confidence", CHAIN, {"same_rows": True}, "auto"),
        ("one sample", CHAIN, {"same_rows": True, "confidence": 0.95}, "auto"),
        (
            "one sample, best tree of all pairs",
            PAIRS,
            {"same_rows": True, "confidence": 0.95},
            "best_tree",
        ),
        ("separate samples", CHAIN, {"confidence": 0.95}, "auto"),
    ]:
        cells = []
        for end in ("lower", "upper"):
            witness = pk.Marginals({s: margin(base, s) for s in scopes}).witness(*QUESTION, end=end)
            joint, truth, results = witness.marginal(), witness.probability(*QUESTION), []
            for _ in range(RUNS):
                samples = rng.multinomial(ROWS, joint.ravel(), len(scopes)).reshape(
                    -1, *joint.shape
                )
                tables = {
                    s: margin(samples[0 if "same_rows" in options else i], s)
                    for i, s in enumerate(scopes)
                }
                results.append(
                    pk.Marginals.from_counts(tables, **options).bounds(*QUESTION, method=method)
                )
            lower, upper = np.array(results).T
            cells.append(np.mean((lower <= truth) & (truth <= upper)))
        found[name] = min(cells), np.mean(upper - lower)
    held, width = found.pop("no confidence")
    for name, (own_held, own_width) in found.items():
        yield Figure(name, "% held", own_held, "plain frequencies", held)
        yield Figure(name, "width", own_width, "plain frequencies", width, rival=False)
