"""How often 95% intervals hold the truth, on populations where it sits at an end of the bound."""

import itertools
from collections.abc import Iterator

import numpy as np
from common import print_table

import probkern as pk

CHAIN = [(0, 1, 4), (1, 2, 4), (2, 3, 4)]
PAIRS = [(*pair, 4) for pair in itertools.combinations(range(4), 2)]
QUESTION = {4: 0}, dict.fromkeys(range(4), 0)
RUNS, ROWS = 2000, 1000


def margin(joint: np.ndarray, over: tuple[int, ...]) -> np.ndarray:
    return np.einsum(joint, range(5), list(over))


def rows() -> Iterator[list]:
    rng = np.random.default_rng(0)
    base = 0.3 * rng.dirichlet(np.ones(32)).reshape((2,) * 5)
    base[0, 0, 0, 0] += [0.4, 0.1]
    base[1, 1, 1, 1, 1] += 0.2
    for name, scopes, options, method in [
        ("one sample, no confidence", CHAIN, {"shared": True}, "auto"),
        ("one sample", CHAIN, {"shared": True, "confidence": 0.95}, "auto"),
        (
            "one sample, best tree of all pairs",
            PAIRS,
            {"shared": True, "confidence": 0.95},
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
                    s: margin(samples[0 if "shared" in options else i], s)
                    for i, s in enumerate(scopes)
                }
                results.append(
                    pk.Marginals.from_counts(tables, **options).bounds(*QUESTION, method=method)
                )
            lower, upper = np.array(results).T
            cells.append(f"{np.mean((lower <= truth) & (truth <= upper)):.1%}")
        yield [name, *cells, f"{np.mean(upper - lower):.2f}"]


if __name__ == "__main__":
    header = ["tables", "truth at the lower end", "at the upper end", "mean width"]
    print_table(f"Coverage in {RUNS:,} runs of {ROWS:,} rows", header, rows())
