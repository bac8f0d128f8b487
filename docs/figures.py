"""Draw the manual's pictures into figures/. Each function here makes the one of its name.

python docs/figures.py [NAME...]. The tutorials draw their own: see tutorials/run.py.
"""

import math
import runpy
import sys
from pathlib import Path

import matplotlib
import networkx as nx
import numpy as np
from matplotlib import pyplot
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import probkern as pk

HERE = Path(__file__).resolve().parent


def example(name):
    return runpy.run_path(str(HERE.parent / "examples" / f"{name}.py"))


def panels(n, height=3, **options):
    return pyplot.subplots(
        1, n, figsize=(9 if n > 1 else 6, height), layout="constrained", **options
    )[1]


def band(ax, model, grid, X, y):
    mean, std = model.predict(grid[:, None], return_std=True)
    ax.fill_between(grid, mean - 2 * std, mean + 2 * std, alpha=0.25)
    ax.plot(X, y, "k.", markersize=3 if len(X) < 200 else 0.5)
    ax.plot(grid, mean, "C0")


def digits():
    """The README's result. Each panel has the first images of its kind, so none was picked."""
    X, y = load_digits(return_X_y=True)
    known, blank = train_test_split(range(len(y)), train_size=300, random_state=0)
    labeller = pk.Labeller(precision=0.98).fit(X[known], y[known], unlabelled=X[blank])
    result = labeller.label(X[blank])
    is_right, accepted = result.guesses == y[blank], result.accepted
    left, right = panels(2, 2.2)
    left.figure.suptitle(
        f"Given {len(known)} labelled digits, and asked for 98% precision on {len(blank):,} others",
        fontweight="bold",
    )
    left.set_title(f"it labels {accepted.sum():,}, and {is_right[accepted].mean():.1%} are right")
    right.set_title(
        f"it abstains on {np.sum(~accepted)}, where its guesses are {is_right[~accepted].mean():.0%} right"
    )
    for ax, chosen, colours in ((left, accepted, "Blues"), (right, ~accepted, "Oranges")):
        for place, row in enumerate(np.flatnonzero(chosen)[:24]):
            x, top = 12 * (place % 8), 11 * (place // 8)
            image = X[blank[row]].reshape(8, 8)
            ax.imshow(image, cmap=colours, vmin=0, vmax=16, extent=(x, x + 8, top + 8, top))
            ax.text(x + 8.3, top + 8, result.guesses[row] if accepted[row] else "?", size=10)
        ax.set(xlim=(-1, 97), ylim=(31, -1))
        ax.set_axis_off()


def idea():
    k = pk.ModelKernel(lambda X, W: np.sign(X - W), pk.Normal(std=2.0))
    grid, X = np.linspace(-3, 3, 300), np.linspace(-3, 3, 40)[:, None]
    y = (abs(X[:, 0]) < 1) + 0.1 * pk.Normal().sample(40)
    left, middle, right = panels(3)
    left.plot(grid, k.f(grid[:, None], k.sample(6)) * np.linspace(0.9, 1, 6))
    left.set(title="models f(x, w) from the prior", xlabel="x")
    middle.imshow(k(grid[:, None]), origin="lower", extent=(-3, 3, -3, 3), cmap="Blues")
    middle.set(title="their kernel K(x, x′)", xlabel="x", ylabel="x′")
    band(right, pk.GPRegressor(k, noise=0.15).fit(X, y), grid, X, y)
    right.set(title="a fit that no one of them gives", xlabel="x")


def kernels():
    angle, ax = np.linspace(0, math.pi, 400), panels(1, 3.4)
    for widths in [(1,), (4,) * 4, (64,) * 4, (math.inf,) * 4]:
        k = pk.DeepKernel(widths, normalize=True)
        values = k([[1, 0]], np.c_[np.cos(angle), np.sin(angle)])
        ax.plot(np.degrees(angle), values[0], label=f"widths={widths}")
    ax.set(xlabel="angle between the rows, in degrees", ylabel="normalised kernel")
    ax.legend()


def learners():
    found = example("error_bars")
    for ax, (name, gp) in zip(panels(3, sharey=True), found["models"].items(), strict=True):
        band(ax, gp, np.linspace(-4, 4, 300), found["X"], found["y"])
        ax.set(title=name, ylim=(-2.5, 2.5))


def relevances():
    pk.plot.relevances(example("predict_diabetes")["gp"])


def prediction():
    found = example("predict_diabetes")
    ax = pk.plot.prediction(found["gp"], found["patients"], found["y"], column="body mass index")
    ax.set(ylabel="progression of diabetes")


def sampling():
    prior = {"frequency": pk.Normal(std=5.0, shape=1), "phase": pk.Normal(std=9.0)}
    k = pk.ModelKernel(lambda X, W: np.cos(X @ W["frequency"].T + W["phase"]), prior, n_draws=512)
    X, frequencies = 4 * pk.Beta(shape=1).sample(60), np.linspace(0, 10, 200)
    y = np.sin(5 * X[:, 0]) + 0.1 * pk.Normal().sample(60, stream=1)
    gp, (left, right) = pk.GPRegressor(k).fit(X, y), panels(2)
    band(left, gp, np.linspace(0, 5, 300), X, y)
    left.set(xlabel="x", ylabel="y")
    right.plot(
        frequencies,
        gp.alpha({"frequency": frequencies[:, None], "phase": np.full(200, -np.pi / 2)}),
    )
    right.set(xlabel="frequency of a sine", ylabel="α")


def cascades():
    pk.plot.reach(pk.CascadeKernel(nx.karate_club_graph(), prior=0.2, n_draws=10_000), {0})


def adoption():
    found = example("fit_cascades")
    pk.plot.cascade(found["model"], found["adopters"], found["times"])


def scale():
    X = 6 * pk.Beta(shape=1).sample(600)
    y = np.sin(X[:, 0] ** 2 / 3) + 0.1 * pk.Normal().sample(600, stream=1)
    k = pk.DeepKernel((math.inf,) * 2, activation="relu", bias=3.0)
    models = {f"{m} centres": pk.NystromRegressor(k, n_centers=m) for m in (5, 30)}
    models["exact, on 600 rows"] = pk.GPRegressor(k, tune_kernel=False)
    for ax, (name, model) in zip(panels(3, sharey=True), models.items(), strict=True):
        band(ax, model.fit(X, y), np.linspace(0, 6, 300), X, y)
        ax.set(title=name)


def bounds():
    found, (left, right) = example("published_tables"), panels(2, width_ratios=(2, 3))
    pk.plot.graph(found["marginals"], {"flu": "yes"}, found["PATIENTS"]["cough, fever"], ax=left)
    pk.plot.intervals(found["results"], ax=right)


def areas():
    pk.plot.groups(example("ecological_inference")["result"])


def counts():
    tables = {("cough", "flu"): [[72, 2], [8, 18]], ("fever", "flu"): [[78, 4], [2, 16]]}

    def interval(size, **options):
        scaled = {key: size // 100 * np.array(table) for key, table in tables.items()}
        return pk.Marginals.from_counts(scaled, **options).bounds(
            {"flu": 1}, {"cough": 1, "fever": 1}
        )

    results = {
        f"{size:,} rows, {name}": interval(size, confidence=0.95, same_rows=same)
        for size in (100, 1000, 10_000)
        for name, same in (("separate samples", False), ("one sample", True))
    }
    pk.plot.intervals(results | {"the tables as they stand": interval(100)})


def sequences():
    text = (
        [["they", "can", "fish"]] * 14
        + [["they", "can", "go"]] * 4
        + [["a", "can"], ["we", "can", "go"]]
    )
    tags = [["DET", "NOUN"] if len(words) == 2 else ["PRON", "AUX", "VERB"] for words in text]
    s = pk.SequenceMarginals.from_data(text, tags)
    windows = ["can"], ["they", "can"], ["they", "can", "fish"], ["they", "can", "go"]
    ax = pk.plot.intervals({" ".join(w): s.bounds(w, {w.index("can"): "AUX"}) for w in windows})
    ax.set(xlabel='p("can" is AUX | these words)')


def labelling():
    y = np.arange(1000) % 2
    X = pk.Normal(shape=4).sample(1000) + y[:, None]
    pk.plot.precision_coverage(pk.Labeller(precision=0.9).fit(X, y).report_)


def nodes():
    pk.plot.node_classes(example("label_graph")["classifier"])


def tagging():
    tagger = example("john_hit_the_ball")["tagger"]
    words = tagger.split("Mary dropped the umbrella and they bat the ball")
    result, ax = tagger.label([words]), panels(1, 2.8)
    colours = np.where(result.accepted[0], "C0", "0.75")
    ax.bar_label(
        ax.bar(range(len(words)), result.scores[0], color=colours), result.guesses[0], size=8
    )
    ax.set_xticks(range(len(words)), words, size=8)
    ax.set(ylabel="score", ylim=(0, 1.1), title="accepted in blue, left open in grey")


def attention():
    scores = np.array([4, 3, 2.5, 1, 0.5, 0, -1, -2])
    for ax, k in zip(panels(3, 2.4, sharey=True), (1, 2, 4), strict=True):
        ax.bar([f"{u:g}" for u in scores], pk.multifocal_attention(scores, k))
        ax.set(title=f"K = {k}" + " (soft-max)" * (k == 1), xlabel="score")


def linking():
    pk.plot.attention(example("link_entities")["decisions"])


def toy():
    found, (left, right) = example("toy_comparison"), panels(2, 3.2)
    for name, errors in found["by_size"].items():
        left.semilogx(found["SIZES"], 100 * np.array(errors), marker=".", label=name)
    left.set(xlabel="training points", ylabel="test error, per cent")
    right.semilogx(found["DRAWS"], 100 * np.array(found["by_draws"]), marker=".", label="sampled")
    exact = 100 * found["by_size"]["deep"][found["SIZES"].index(60)]
    right.axhline(exact, color="gray", linestyle="--", label="exact")
    right.set(xlabel="networks drawn, with 60 training points", ylim=0)
    for ax, ticks in ((left, found["SIZES"]), (right, found["DRAWS"])):
        ax.minorticks_off()
        ax.set_xticks(ticks, map(str, ticks))
        ax.legend()


if __name__ == "__main__":
    matplotlib.use("Agg")
    matplotlib.rc("legend", frameon=False)
    (HERE / "figures").mkdir(exist_ok=True)
    for draw in (
        *(idea, kernels, learners, sampling, cascades, adoption, scale, bounds),
        *(counts, sequences, labelling, nodes, tagging, attention, linking, toy),
        *(areas, relevances, prediction, digits),
    ):
        if sys.argv[1:] and draw.__name__ not in sys.argv:
            continue
        draw()
        pyplot.savefig(
            HERE / "figures" / f"{draw.__name__}.png", dpi=110, metadata={"Software": None}
        )
        pyplot.close()
