import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import probkern as pk
from probkern.cli import main

QUICK = {"method": "bounds", "precision": 0.8}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"valve": rng.choice(["open", "shut"], 300), "kg": rng.random(300)})
    frame["floor"] = np.where(
        np.arange(300) % 3, frame.valve.map({"open": "wet", "shut": "dry"}), "?"
    )
    frame.to_csv("in.csv", index=False)
    return frame


def test_the_function_writes_what_the_command_writes():
    arguments = "label in.csv -t floor -o a.csv --blank ? --ignore kg --seed 3 --suggest 2"
    run = CliRunner().invoke(main, [*arguments.split(), "--save-model", "a.zip"])
    options = {"blank": "?", "ignore": "kg", "seed": 3, "suggest": 2, "save_model": Path("b.zip")}
    summary = pk.label_file(Path("in.csv"), target="floor", output=Path("b.csv"), **options)
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert Path("a.zip").read_bytes() == Path("b.zip").read_bytes()
    assert run.stderr == f"{summary}\n"
    assert (summary.n_filled, summary.n_blank, summary.n_given) == (100, 0, 200)
    assert summary.report.columns == {"valve": "2 categories", "kg": "ignored, as asked"}


def test_a_shift_withdraws_the_guarantee(table):
    fitted = pk.label_file(
        "in.csv", "floor", output="a.csv", blank=["?"], save_model="m.zip", **QUICK
    )
    table.assign(kg=table.kg + 5, floor="").to_csv("later.csv", index=False)
    later = pk.label_file("later.csv", "floor", output="b.csv", model="m.zip")
    assert fitted.promise is not None
    assert later.promise is None
    assert "they differ in 'kg'" in later.warnings[0]
    with pytest.raises(ValueError, match="`precision` cannot go with `model`"):
        pk.label_file("later.csv", "floor", output="c.csv", model="m.zip", precision=0.95)


def test_messages_name_arguments_and_the_command_names_flags():
    with pytest.raises(ValueError, match="add `overwrite=True`"):
        pk.label_file("in.csv", "floor", output="in.csv")
    refused = CliRunner().invoke(main, ["label", "in.csv", "-t", "floor", "-o", "in.csv"])
    assert refused.stderr == "Error: in.csv is an input. Name another output, or add --overwrite.\n"
    notes = pk.label_file("in.csv", "floor", output="a.csv", **QUICK).notes
    assert notes == ["'?' is taken as a class. If it means no label, add `blank='?'`."]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"precision": 95}, ValueError, "precision must be between 0 and 1"),
        ({"suggest": -1}, ValueError, "suggest must be"),
        ({"overwrite": "no"}, ValueError, "overwrite must be"),
        ({"table": pd.DataFrame()}, TypeError, "`table` must be the path of a file"),
        ({"model": pk.Labeller()}, TypeError, "`model` must be the path of a file"),
        ({"target": ["floor"]}, TypeError, "`target` must be the name"),
    ],
)
def test_bad_arguments_write_nothing(options, error, message):
    with pytest.raises(error, match=message):
        pk.label_file(**{"table": "in.csv", "target": "floor", "output": "a.csv"} | options)
    assert os.listdir() == ["in.csv"]


def test_codes_with_leading_zeros_keep_their_meaning():
    depots = {"0450": "north", "450": "south", "07": "south", "7": "north"}
    codes = list(depots) * 60
    sides = [depots[code] for code in codes]
    pd.DataFrame({"depot": codes, "side": sides[:200] + [""] * 40}).to_csv("in.csv", index=False)
    pk.label_file("in.csv", "side", output="a.csv", save_model="m.zip", **QUICK)
    pd.DataFrame({"depot": ["450", "7"], "n": [1, 2]}).to_csv("later.csv", index=False)
    pk.label_file("later.csv", "side", output="b.csv", model="m.zip")
    assert pd.read_csv("a.csv").side.tolist() == sides
    assert pd.read_csv("b.csv").side.tolist() == ["south", "north"]


@pytest.mark.parametrize(
    "classes", [np.array(["AA", "Aa", "aa"]), np.array(["2020", "2021", "2022"], "M8[D]")]
)
def test_a_model_from_python_keeps_its_classes_and_categories(classes):
    genes = pd.DataFrame({"gene": pd.Categorical(["BB", "Bb", "bb"] * 30)})
    pk.save(pk.Labeller(**QUICK).fit(genes, np.tile(classes, 30)), "m.zip")
    Path("new.csv").write_text(f"gene,y\nBB,{classes[0]}\nBB,\nBb,\nbb,\n")
    pk.label_file("new.csv", "y", output="a.csv", model="m.zip")
    assert pd.read_csv("a.csv").y.tolist()[1:] == [str(label) for label in classes]
