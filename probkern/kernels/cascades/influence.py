"""Influence maximisation: check what `best_seeds` was asked for, and run the method that serves it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..._run.blocks import spans
from ..._run.checks import check_choice, check_confidence, check_flag, check_integer, check_output
from .greedy import choose
from .reach import Reach
from .reverse import MOST_SETS, ReverseSearch

UserScore = Callable[[np.ndarray], ArrayLike]


def maximise_influence(
    reach: Reach,
    k: int,
    candidates: np.ndarray,
    *,
    score: UserScore | None,
    method: str,
    return_ratio: bool,
    confidence: float,
    n_sets: int | None,
) -> tuple[list[int], float]:
    """The seeds' columns, and a ratio that is certified only with `return_ratio`."""
    k = check_integer(k, "k", 0)
    if k > candidates.size:
        raise ValueError(f"k is {k}, but there are only {candidates.size:,} candidates.")
    if score is not None and not callable(score):
        raise TypeError(f"score must be a function, such as a model's predict, got {score!r}.")
    reverse = check_choice(method, "method", ("greedy", "reverse")) == "reverse"
    needs_sets = check_flag(return_ratio, "return_ratio") or reverse
    confidence = check_confidence(confidence)
    if needs_sets and score is not None:
        raise ValueError(
            "Reverse-reachable sets measure the spread, in which every node counts 1, so score "
            "cannot go with method='reverse' or return_ratio=True."
        )
    if n_sets is not None:
        n_sets = check_integer(n_sets, "n_sets", 1)
        if n_sets > MOST_SETS:
            raise ValueError(f"n_sets may be up to {MOST_SETS:,}, got {n_sets:,}.")
        if not needs_sets:
            raise ValueError("n_sets applies only to method='reverse' or return_ratio=True.")

    if not needs_sets or k == 0:
        return _greedy(reach, k, candidates, score), 1.0
    search = ReverseSearch(
        reach.diffusion, reach.random_state, reach.max_steps, k, candidates, n_sets
    )
    seeds = search.cover.seeds if reverse else _greedy(reach, k, candidates, None)
    if not return_ratio or k == candidates.size:  # all the candidates are the best choice of k
        return seeds, 1.0
    return seeds, search.ratio(seeds, confidence)


def _greedy(reach: Reach, k: int, candidates: np.ndarray, score: UserScore | None) -> list[int]:
    n_nodes = reach.diffusion.network.n_nodes
    if score is None:
        return choose(lambda rows: reach.spread(rows)[0], k, candidates, n_nodes, submodular=True)

    def checked_scores(rows: sparse.csr_array) -> np.ndarray:
        blocks = (rows[span].toarray() for span in spans(rows.shape[0], max(1, 2**23 // n_nodes)))
        return np.concatenate(
            [check_output(score(X), score, (len(X),), "(rows,)", X) for X in blocks]
        )

    return choose(checked_scores, k, candidates, n_nodes, submodular=False)
