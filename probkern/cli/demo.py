"""`probkern demo`."""

import math
import time
from collections.abc import Callable
from functools import partial
from itertools import product

import click


@click.command()
def demo() -> None:
    """Learn from real data, then bound a probability."""
    click.echo("The first run compiles the numerical code, which takes a few seconds.\n", err=True)
    _learn()
    _bound()


def _milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def _learn() -> None:
    from sklearn.datasets import load_digits
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.svm import SVC

    import probkern as pk

    X, y = load_digits(return_X_y=True)
    click.echo(
        f"1. Learn to read {len(X):,} handwritten digits\n\n"
        "A kernel scores how alike two images are. The deep kernel averages, exactly, over every\n"
        "threshold network of four layers. RBF is scikit-learn's usual choice.\n"
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    deep = pk.SVMClassifier().fit(X, y).kernel_
    click.echo(f"{'':14}{'accuracy':>10}{'Gram time':>13}")
    for name, learner, kernel in (
        ("deep kernel", pk.SVMClassifier(), deep),
        ("RBF", SVC(), rbf_kernel),
    ):
        accuracy = 100 * cross_val_score(learner, X, y, cv=folds).mean()
        click.echo(f"  {name:12}{accuracy:9.1f}%{_milliseconds(partial(kernel, X)):10.1f} ms")
    click.echo(
        "\nAccuracy is on images that the learner did not see. Gram time is for scoring all pairs.\n"
    )


def _bound() -> None:
    import numpy as np
    from sklearn.datasets import load_breast_cancer

    import probkern as pk

    data = load_breast_cancer()

    def grade(measure: str, above: str, below: str) -> np.ndarray:
        values = data.data[:, list(data.feature_names).index(measure)]
        return np.where(values > np.median(values), above, below)

    rows = {
        "size": grade("mean radius", "large", "small"),
        "outline": grade("mean concave points", "dented", "round"),
        "texture": grade("mean texture", "uneven", "even"),
        "tumour": data.target_names[data.target],
    }
    tables = [("size", "outline", "tumour"), ("outline", "texture", "tumour")]
    given = {"size": "large", "outline": "dented", "texture": "uneven"}
    marginals = pk.Marginals.from_data(rows, tables)
    click.echo(
        "2. Bound a probability from two tables\n\n"
        f"Two reports count the same {len(data.target)} breast biopsies by the look of their cells.\n"
        "Neither gives size and texture together.\n"
    )
    for first, second, _ in tables:
        click.echo(f"  {first:9}{second:9}{'benign':>8}{'malignant':>11}")
        for a, b in product(marginals.states[first], marginals.states[second]):
            tumours = rows["tumour"][(rows[first] == a) & (rows[second] == b)]
            click.echo(f"  {a:9}{b:9}{sum(tumours == 'benign'):8}{sum(tumours == 'malignant'):11}")
        click.echo()
    lower, upper = marginals.bounds({"tumour": "malignant"}, given=given)
    matching = np.all([rows[name] == state for name, state in given.items()], axis=0)
    truth = np.mean(rows["tumour"][matching] == "malignant")
    click.echo(
        "Of the biopsies that are large, dented and uneven, what share is malignant?\n"
        f"From the tables alone, with no model: between {math.floor(1000 * lower) / 10:.1f}% and "
        f"{math.ceil(1000 * upper) / 10:.1f}%.\n"
        f"The full records, which the bound did not use, give {truth:.1%}."
    )
