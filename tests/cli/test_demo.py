import re

from click.testing import CliRunner

from probkern.cli import main


def test_the_demo_learns_and_its_bound_holds_the_truth():
    result = CliRunner().invoke(main, ["demo"], catch_exceptions=False)
    deep, rbf, lower, upper, truth = map(float, re.findall(r"([\d.]+)%", result.stdout))
    assert deep > rbf - 1 > 95
    assert 50 < lower <= truth <= upper
