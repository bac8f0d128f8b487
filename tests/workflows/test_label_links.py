from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import probkern as pk
from probkern.cli import main
from tests.kernels.nodes.oracle import blocks

A, Y = blocks(400, np.random.default_rng(0), 7, 1)
NAMES = np.array([f"{i:04}" for i in range(400)])
TOPICS = np.where(np.random.default_rng(1).random(400) < 0.4, np.array(["x", "y"])[Y], "")
PAPERS = pd.DataFrame({"paper": NAMES, "topic": TOPICS})
LINKS = pd.DataFrame(NAMES[np.argwhere(np.triu(A))], columns=["citing", "cited"])
FIT = "papers.csv --edges links.csv --node paper --precision 0.9"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PAPERS.to_csv("papers.csv", index=False)
    LINKS.to_csv("links.csv", index=False)


def label(words, output="out.csv"):
    return CliRunner().invoke(main, ["label", "-t", "topic", "-o", output, *words.split()])


def test_the_command_fills_what_the_labeller_does_and_so_does_its_stored_model():
    assert "Promise: with" in label(f"{FIT} --save-model model.zip").stderr
    G = nx.relabel_nodes(nx.from_numpy_array(A), dict(enumerate(NAMES.tolist())))
    model = pk.Labeller(0.9, graph=G, node="paper").fit(PAPERS[["paper"]], TOPICS)
    expected = model.label(PAPERS[TOPICS == ""])
    found = pd.read_csv("out.csv", dtype=str, keep_default_na=False)[TOPICS == ""]
    assert found["topic"].tolist() == [label or "" for label in expected.labels]
    assert expected.accepted.mean() > 0.8

    assert label("papers.csv --model model.zip", "again.csv").exit_code == 0
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
    assert label(FIT.replace("papers.csv", "out.csv"), "again.csv").exit_code == 0
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()

    Path("new.csv").write_text("paper,year\n0001,1999\n0777,2001\n")
    assert "from line 3: unknown nodes" in label("new.csv --model model.zip").stderr
    assert "--edges cannot go with" in label("new.csv --model model.zip --edges links.csv").stderr


def test_the_table_and_its_links_in_one_workbook():
    with pd.ExcelWriter("book.xlsx") as book:
        PAPERS.to_excel(book, sheet_name="papers", index=False)
        LINKS.to_excel(book, sheet_name="links", index=False)
    words = "book.xlsx --edges book.xlsx --node paper --precision 0.9"
    assert "Name one with --edges-sheet" in label(words).stderr
    assert f"read {len(LINKS):,} links" in label(f"{words} --edges-sheet links").stderr


@pytest.mark.parametrize(
    ("words", "last_row", "message"),
    [
        (FIT, "0003,x", "line 402: the node '0003' in column 'paper' is repeated from line 5"),
        (FIT, ",x", "line 402: column 'paper' names no node"),
        (f"{FIT} --ignore paper", "", "cannot be in --ignore"),
        (f"{FIT} --node topic", "", "both --target and --node"),
        (f"{FIT} --node id", "", "no column 'id'"),
        (f"{FIT} --method bounds", "", "--edges cannot go with --method bounds"),
        (f"{FIT} --edges absent.csv", "", "absent.csv"),
        (f"{FIT} -o links.csv", "", "is an input"),
        ("papers.csv --edges links.csv", "", "--edges needs --node"),
        ("papers.csv --node paper", "", "--node needs --edges"),
    ],
)
def test_bad_input(words, last_row, message):
    with Path("papers.csv").open("a") as file:
        file.write(last_row)
    result = label(words)
    assert (result.exit_code, Path("out.csv").exists()) == (2, False)
    assert message in result.stderr
