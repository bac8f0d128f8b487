"""`read_marginals`, the job of `probkern bound`."""

import io
import json

import pytest
from click.testing import CliRunner

import probkern as pk
from probkern.cli import main

COUGH = "cough,no,yes,Total\nno,1440,40,1480\nyes,160,360,520\n"
FEVER = "Fever,Flu,count\nNo,No,1560\nNo,Yes,80\nYes,No,40\nYes,Yes,320\n"
QUESTION = {"Flu": "Yes"}, {"cough": "yes", "Fever": "Yes"}


@pytest.fixture
def paths(tmp_path):
    (tmp_path / "cough.csv").write_text(COUGH)
    (tmp_path / "fever.csv").write_text(FEVER)
    return [tmp_path / "cough.csv", str(tmp_path / "fever.csv")]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"rounded": True}, ["--rounded"]),
        ({"confidence": 0.9}, ["--confidence", "0.9"]),
        ({"confidence": 0.9, "same_rows": True}, ["--confidence", "0.9", "--same-rows"]),
    ],
)
def test_the_function_and_the_command_give_the_same_answer_and_notes(paths, options, flags):
    with pytest.warns(UserWarning, match=r"\.csv") as said:
        m = pk.read_marginals(paths, question={"flu": "yes"}, **options)
    question = ["-q", "flu=yes", "-g", "COUGH=yes", "-g", "fever=YES"]
    result = CliRunner().invoke(main, ["bound", *map(str, paths), *question, "--json", *flags])
    answer = json.loads(result.stdout)
    assert (answer["lower"], answer["upper"]) == tuple(m.bounds(*QUESTION))
    notes = [str(note) for source in m.sources for note in source.notes]
    assert notes == [str(warning.message) for warning in said] == result.stderr.splitlines()


def test_the_top_of_a_lone_grid_is_named_or_taken_from_the_question(paths):
    with pytest.raises(ValueError, match="give the name with `across`"):
        pk.read_marginals(paths[0])
    assert pk.read_marginals(paths[0], across="flu").variables == ("cough", "flu")
    with pytest.warns(UserWarning, match="as the states of 'flu'"):
        m = pk.read_marginals(paths[0], question={"cough": "no", "age": 7, "flu": ["yes"]})
    assert m.bounds({"cough": "no"}, {"flu": "yes"}).lower == pytest.approx(0.1)


def test_the_result_says_how_it_was_read_and_can_be_stored(paths, tmp_path):
    m = pk.read_marginals(paths, across="FLU ")
    assert [(s.name, s.unit, s.total) for s in m.sources] == [
        (str(path), "counts", 2000) for path in paths
    ]
    assert m.sources[1].states["Fever"] == ("No", "Yes")
    assert (m.spelling("FEVER"), m.spelling("fever", " no"), m.spelling("x")) == (
        "Fever",
        "No",
        "x",
    )
    pk.save(m, tmp_path / "m.zip")
    loaded = pk.load(tmp_path / "m.zip")
    assert loaded.sources == m.sources
    event = {"cough": "yes", "Fever": "Yes"}
    assert tuple(loaded.bounds(event)) == pytest.approx((0.14, 0.18))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"same_rows": True}, "behind `confidence`"),
        ({"rounded": True, "confidence": 0.9}, "needs exact counts"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"rounded": 2}, "True or False"),
        ({"unit": "per cent"}, "unit must be"),
        ({"value": "size"}, "no column 'size'"),
        ({"down": ["cough"]}, "one name"),
        ({"question": "flu"}, "must be a dict"),
    ],
)
def test_bad_options(paths, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pk.read_marginals(paths, across="flu", **options)


@pytest.mark.parametrize("paths", [[], io.StringIO(FEVER), [[0.5, 0.5]], {"a.csv": 1}, None])
def test_what_is_no_path_is_refused(paths):
    with pytest.raises((TypeError, ValueError), match="`paths`"):
        pk.read_marginals(paths)
