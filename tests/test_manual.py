"""The examples, and the manual's commands."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from probkern.cli import main
from tests.tagging.language import corpus

ROOT = Path(__file__).parents[1]
PAGES = "\n".join(
    page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
)
COMMANDS = re.findall(r"^(?:\$ |\.venv/bin/)probkern (.*)", PAGES.replace("\\\n", ""), re.MULTILINE)
COMMANDS += [
    line.removeprefix("probkern ")
    for name in ("bound", "label")
    for line in main.commands[name].examples.values()
]
NEED_A_PATH = ("cifar10.py", "tag_treebank.py")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def treebank():
    blocks = (
        "".join(
            f"{i}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n"
            for i, (word, tag) in enumerate(zip(*pair, strict=True), 1)
        )
        for pair in zip(*corpus(60, 0), strict=True)
    )
    Path("sample.conllu").write_text("\n".join(blocks) + "\n", "utf-8")
    return "sample.conllu"


def test_the_readme_links_to_every_tutorial_and_to_nothing_that_is_missing():
    links = set(re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / "README.md").read_text("utf-8")))
    assert [link for link in links if not (ROOT / link).exists()] == []
    tutorials = {f"docs/tutorials/{page.name}" for page in ROOT.glob("docs/tutorials/*.md")}
    assert tutorials - links <= {"docs/tutorials/index.md"}


def run(name, *arguments, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_examples_run_from_any_directory(name, monkeypatch, capsys):
    if name in NEED_A_PATH:
        with pytest.raises(SystemExit, match=f"Usage: python {name}"):
            run(name, monkeypatch=monkeypatch)
    elif name == "label_parquet.py":  # its workers import the main module
        result = subprocess.run(
            [sys.executable, ROOT / "examples" / name], capture_output=True, text=True
        )
        assert "Accepted" in result.stdout, result.stderr
    else:
        run(name, monkeypatch=monkeypatch)
        assert capsys.readouterr().out


def test_the_treebank_example(treebank, monkeypatch, capsys):
    run("tag_treebank.py", treebank, monkeypatch=monkeypatch)
    assert "Most worth tagging next" in capsys.readouterr().out


@pytest.mark.parametrize("shape", [(12, 12, 3), (70, 64)])
def test_the_image_example_takes_any_size(shape, monkeypatch, capsys):
    example = runpy.run_path(str(ROOT / "examples" / "cifar10.py"))
    rng, y = np.random.default_rng(0), np.array(["rows", "columns"] * 12)
    X = rng.integers(80, size=(24, *shape), dtype=np.uint8)
    X[::2, ::3] += 150
    X[1::2, :, ::3] += 150
    assert example["fit"](X[:16], y[:16]).predict(X[16:]).tolist() == y[16:].tolist()
    np.savez("images.npz", X_train=X[:16], y_train=y[:16], X_test=X[16:], y_test=y[16:])
    run("cifar10.py", "images.npz", monkeypatch=monkeypatch)
    assert capsys.readouterr().out.count("100.0%") == 4


@pytest.mark.parametrize("labels", [[0.5, 2.5], [True, False, True], ["only"] * 2])
def test_the_image_example_recalls_a_few_images_and_their_mirror_images(labels):
    fit = runpy.run_path(str(ROOT / "examples" / "cifar10.py"))["fit"]
    X = np.random.default_rng(0).random((len(labels), 6, 9))
    model = fit(list(X), labels, kernel="RBF")
    assert model.predict(np.concatenate([X, X[:, :, ::-1]])).tolist() == labels * 2


@pytest.mark.parametrize("command", sorted({" ".join(line.split()) for line in COMMANDS}))
def test_the_manuals_commands(command, treebank):
    for folder in (".", "examples/flu"):
        shutil.copytree(ROOT / "examples" / "flu", folder, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples" / "wards", ".", dirs_exist_ok=True)
    grams = np.random.default_rng(0).lognormal(size=200)
    kinds = [("parcel" if g > 1 else "letter") * (i % 2) for i, g in enumerate(grams)]
    pd.DataFrame({"grams": grams, "kind": kinds}).to_csv("parcels.csv", index=False)
    pd.DataFrame({"paper": range(200), "topic": kinds}).to_csv("papers.csv", index=False)
    Path("links.csv").write_text("".join(f"{i},{i + 1}\n" for i in range(199)))
    Path("novel.txt").write_text("\n".join(map(" ".join, corpus(9, 1)[0])), "utf-8")
    words = [
        str(p)
        for word in shlex.split(command)
        for p in (Path().glob(word) if "*" in word else [word])
    ]
    result = CliRunner().invoke(main, words)
    assert result.exit_code == 0, result.output
    assert Path(words[-1]).stat().st_size if "-o" in words else " is between " in result.stdout
