"""`probkern demo`."""

import math
import time
from collections.abc import Callable
from functools import partial
from itertools import product

import click

from .help import Command

_DIABETES_COLUMNS = (
    *("age", "sex", "body mass index", "blood pressure", "cholesterol", "LDL", "HDL"),
    *("cholesterol / HDL", "triglycerides", "blood sugar"),
)


@click.command(cls=Command, examples={"It needs no files, and writes none.": "probkern demo"})
def demo() -> None:
    """Show three short results on real data.

    It classifies digits, predicts a disease's progress with error bars, and bounds a probability.
    """
    click.echo("The first run compiles the numerical code, which takes a few seconds.\n", err=True)
    _learn()
    _predict()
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


def _predict() -> None:
    import numpy as np
    from sklearn.datasets import load_diabetes
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.metrics import root_mean_squared_error
    from sklearn.model_selection import train_test_split

    import probkern as pk

    X, y = load_diabetes(return_X_y=True, scaled=False)
    click.echo(
        f"2. Predict from a raw table of {len(X)} patients\n\n"
        "How far will diabetes progress in a year? A Gaussian process learns which columns matter,\n"
        'with pk.GPRegressor(kernel="auto"). Neither it nor gradient boosting is tuned by hand.\n'
    )
    X, new_X, y, new_y = train_test_split(X, y, random_state=0)
    gp = pk.GPRegressor(kernel="auto").fit(X, y)
    mean, std = gp.predict(new_X, return_std=True)
    boosted = HistGradientBoostingRegressor().fit(X, y).predict(new_X)
    click.echo(f"{'':20}{'error':>7}")
    for name, predicted in (("Gaussian process", mean), ("boosting", boosted)):
        click.echo(f"  {name:18}{root_mean_squared_error(new_y, predicted):7.1f}")
    held = np.sum(abs(new_y - mean) < 1.96 * std)
    ranked = sorted(zip(gp.relevances_.values(), _DIABETES_COLUMNS, strict=True), reverse=True)
    click.echo(
        f"\nError is the root mean square on {len(new_y)} other patients. "
        f"The process's 95% intervals hold {held}.\n"
        f"It relies most on {', '.join(f'{name} ({share:.0%})' for share, name in ranked[:3])}.\n"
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
        "3. Bound a probability from two tables\n\n"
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
