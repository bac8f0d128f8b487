import re

from click.testing import CliRunner

from probkern.cli import main


def test_the_demo_learns_and_its_bound_holds_the_truth():
    result = CliRunner().invoke(main, ["demo"], catch_exceptions=False)
    deep, rbf, *_, lower, upper, truth = map(float, re.findall(r"([\d.]+)%", result.stdout))
    assert deep > rbf - 1 > 95
    process, boosting = map(float, re.findall(r"(?:process|boosting) +([\d.]+)\n", result.stdout))
    assert process < boosting
    rows, held = map(int, re.search(r"(\d+) other patients.* hold (\d+)", result.stdout).groups())
    assert 0.85 < held / rows < 1
    assert "body mass index (" in result.stdout
    assert 50 < lower <= truth <= upper
