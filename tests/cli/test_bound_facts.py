import json

import pytest
from click.testing import CliRunner

from probkern.cli import main
from tests.cli.test_bound import FEVER, QUESTION

BOTH = "P(flu=yes | cough=yes, fever=yes)"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cough.csv").write_text("cough,no,yes\nno,1440,40\nyes,160,360\n")  # no name on top
    (tmp_path / "fever.csv").write_text(FEVER)
    return lambda *options: CliRunner().invoke(main, ["bound", "cough.csv", "fever.csv", *options])


@pytest.mark.parametrize(
    ("options", "ends"),
    [
        (["--ask", BOTH], (0.875, 1)),
        (["--ask", "P(flu=yes | cough=yes) - P(flu=yes | cough=no)"], (36 / 52 - 4 / 148,) * 2),
        (["--ask", "E(flu: no=0, yes=10)"], (2, 2)),
        (["--ask", f"{BOTH} / P(flu=no | cough=yes, fever=yes)"], (7, None)),
        ([*QUESTION, "--assume", f"{BOTH} <= 95%", "--assume", f"{BOTH} >= .9"], (0.9, 0.95)),
    ],
)
def test_json(run, options, ends):
    result = run(*options, "--json")
    answer = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (answer["lower"], answer["upper"]) == pytest.approx(ends)
    assert " is between " in run(*options).stdout


def test_the_estimate_is_called_one(run):
    options = "--ask", BOTH, "--assume", "P(flu=yes) <= 0.5", "--estimate"
    assert json.loads(run(*options, "--json").stdout)["estimate"] == pytest.approx(144 / 146)
    assert "estimate: 0.986301" in run(*options).stdout
    assert "\n  P(flu=yes) <= 0.5\n" in run(*options).stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--ask"),
        (["--ask", BOTH, "--given", "flu=no"], "cannot go with"),
        (["--ask", BOTH, "--ask", "P(flu=no)"], "one question"),
        (["--ask", f"{BOTH} <= 1"], "no comparison"),
        (["--ask", "P(flu=yes | feaver=yes)"], "Did you mean 'fever'"),
        (["--ask", "P(flue=yes)"], "Did you mean 'flu'"),
        (["--ask", "P(flu=yess)"], "Did you mean 'yes'"),
        (["--ask", BOTH, "--assume", "P(flu=yes | fever=yes) <= 0.5"], "contradicts"),
    ],
)
def test_slips(run, options, words):
    result = run(*options, "--across", "flu")
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
