"""Draw the manual's pictures, from the examples."""

import math
import runpy
from pathlib import Path

import matplotlib
import networkx as nx
import numpy as np

import probkern as pk

EXAMPLES = Path(__file__).parents[1] / "examples"


def draw(folder: Path) -> None:
    matplotlib.use("Agg")
    from matplotlib import pyplot

    folder.mkdir(exist_ok=True)
    angle = np.linspace(0, math.pi, 400)
    figure, ax = pyplot.subplots(figsize=(6, 3.4), layout="constrained")
    for widths in [(1,), (4,) * 4, (64,) * 4, (math.inf,) * 4]:
        values = pk.DeepKernel(widths, normalize=True)(
            [[1, 0]], np.c_[np.cos(angle), np.sin(angle)]
        )
        ax.plot(np.degrees(angle), values[0], label=f"widths={widths}")
    ax.set(xlabel="angle between the rows, in degrees", ylabel="normalised kernel")
    ax.legend(frameon=False)
    figure.savefig(folder / "kernels.png", dpi=130)

    example, grid = runpy.run_path(str(EXAMPLES / "error_bars.py")), np.linspace(-4, 4, 300)
    figure, axes = pyplot.subplots(1, 3, figsize=(9, 2.8), sharey=True, layout="constrained")
    for ax, (name, gp) in zip(axes, example["models"].items(), strict=True):
        mean, std = gp.predict(grid[:, None], return_std=True)
        ax.fill_between(grid, mean - 2 * std, mean + 2 * std, alpha=0.25)
        ax.plot(grid, mean)
        ax.plot(example["X"], example["y"], "k.", markersize=3)
        ax.set(title=name, ylim=(-2.5, 2.5))
    figure.savefig(folder / "learners.png", dpi=130)

    example = runpy.run_path(str(EXAMPLES / "published_tables.py"))
    figure, (left, right) = pyplot.subplots(
        1, 2, figsize=(9, 3), width_ratios=(2, 3), layout="constrained"
    )
    pk.plot.graph(
        example["marginals"], {"flu": "yes"}, example["PATIENTS"]["cough, fever"], ax=left
    )
    pk.plot.intervals(example["results"], ax=right)
    figure.savefig(folder / "bounds.png", dpi=130)

    example = runpy.run_path(str(EXAMPLES / "label_digits.py"))
    ax = pk.plot.precision_coverage(example["labeller"].report_)
    ax.figure.savefig(folder / "labelling.png", dpi=130)

    cascades = pk.CascadeKernel(nx.karate_club_graph(), prior=0.2, n_draws=10_000)
    pk.plot.reach(cascades, {0}).figure.savefig(folder / "cascades.png", dpi=130)

    toy = runpy.run_path(str(EXAMPLES / "toy_comparison.py"))
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    for name, errors in toy["by_size"].items():
        left.semilogx(toy["SIZES"], 100 * np.array(errors), marker=".", label=name)
    left.set(xlabel="training points", ylabel="test error, per cent")
    right.semilogx(toy["DRAWS"], 100 * np.array(toy["by_draws"]), marker=".", label="sampled")
    exact = 100 * toy["by_size"]["deep"][toy["SIZES"].index(60)]
    right.axhline(exact, color="gray", linestyle="--", label="exact")
    right.set(xlabel="networks drawn, with 60 training points", ylim=0)
    for ax, ticks in ((left, toy["SIZES"]), (right, toy["DRAWS"])):
        ax.minorticks_off()
        ax.set_xticks(ticks, map(str, ticks))
        ax.legend(frameon=False)
    figure.savefig(folder / "toy.png", dpi=130)

    example = runpy.run_path(str(EXAMPLES / "link_entities.py"))
    pk.plot.attention(example["decisions"]).figure.savefig(folder / "linking.png", dpi=130)
    pyplot.close("all")
