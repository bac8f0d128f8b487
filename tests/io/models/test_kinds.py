"""The map from stored names to the code."""

import inspect
import json
import zipfile
from dataclasses import dataclass, replace

import pytest

import probkern as pk
from probkern.io.models.kind import attributes, find
from probkern.io.models.kinds import CODES, KINDS
from tests.io.stored_models import FOLDER
from tests.io.stored_reports import REPORTS


@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.arguments])
def test_every_argument_of_a_stored_class_is_stored(name):
    kind = KINDS[name]
    if inspect.isclass(find(kind.place)):
        parameters = inspect.signature(find(kind.place)).parameters
        assert sorted(attributes(kind.arguments).values()) == sorted(parameters)


@pytest.mark.parametrize("name", CODES)
def test_every_member_of_a_stored_enum_has_a_code(name):
    codes = CODES[name]
    assert sorted(attributes(codes.members).values()) == sorted(find(codes.place).__members__)


@dataclass
class Renamed:
    successes: float
    failures: float
    shape: tuple


def test_the_code_can_be_renamed_under_a_file(monkeypatch):
    moved = replace(
        KINDS["Beta"], place=f"{__name__}:Renamed", arguments="a=successes b=failures shape"
    )
    monkeypatch.setitem(KINDS, "Beta", moved)
    assert pk.load(FOLDER / "prior.v1.zip") == Renamed(2, 3, (2,))


@pytest.mark.parametrize("name", ["columns", "shifted", "rare_class", "too_few", "duplicates"])
def test_new_files_are_format_2_and_hold_no_sentence(name, tmp_path):
    build, ask = REPORTS[f"said_labeller_{name}"]
    model = build()
    pk.save(model, tmp_path / "model.zip")
    text = zipfile.ZipFile(tmp_path / "model.zip").read("model.json").decode()
    assert json.loads(text)["version"] == 2
    for words in ("provided that", "set aside", "categories,", "Label ", "can be accepted"):
        assert words not in text
    assert ask(pk.load(tmp_path / "model.zip")) == ask(model)
