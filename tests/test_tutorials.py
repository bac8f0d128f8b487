"""Each tutorial runs as written, prints what its page shows, and ends in a picture."""

import re
import runpy
import shlex
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from probkern.cli import main

FOLDER = Path(__file__).parents[1] / "docs" / "tutorials"
runner = SimpleNamespace(**runpy.run_path(str(FOLDER / "run.py")))
BOUND_COMMAND = re.compile(r"^probkern (bound .*)", re.MULTILINE)
NUMBER = re.compile(r"(-?\d+(?:,\d{3})*(?:\.\d+)?)")


def needs_torch(page):
    return bool(re.search(r"^(import|from) torch", page.read_text("utf-8"), re.MULTILINE))


def agree(printed, shown):
    """The words are the same. Machines differ, so a number may be off by 4%, or 1 in its last digit."""
    found, expected = NUMBER.split(printed), NUMBER.split(shown)
    if [words.split() for words in found[::2]] != [words.split() for words in expected[::2]]:
        return False
    for ours, theirs in zip(found[1::2], expected[1::2], strict=True):
        last_digit = 10.0 ** -len(theirs.partition(".")[2])
        a, b = (float(number.replace(",", "")) for number in (ours, theirs))
        if abs(a - b) > max(0.04 * abs(b), 1.001 * last_digit):
            return False
    return True


@pytest.mark.parametrize(
    "page", runner.PAGES, ids=lambda page: f"{page.stem}-torch" if needs_torch(page) else page.stem
)
def test_a_tutorial_prints_what_it_shows_and_draws(page, tmp_path):
    if needs_torch(page):
        pytest.importorskip("torch")
    text = page.read_text("utf-8")
    printed, figure = runner.run(page, tmp_path)
    for output, block in zip(printed, runner.BLOCK.finditer(text), strict=True):
        shown = block["printed"] or ""
        assert agree(output, shown), f"It prints:\n{output}\nThe page shows:\n{shown}"
    figure.draw_without_rendering()
    assert any(ax.has_data() for ax in figure.axes)
    assert runner.picture_of(page).is_file()
    assert f"](../figures/tutorials/{page.stem}.png)" in text
    for command in BOUND_COMMAND.findall(text.replace("\\\n", "")):  # on the files that it wrote
        with chdir(tmp_path):
            assert " is between " in CliRunner().invoke(main, shlex.split(command)).output


@pytest.mark.parametrize(
    ("printed", "is_close"),
    [
        ("error  0.13 on 1,030 rows\n", True),
        ("error 0.14 on 1,000 rows", False),
        ("error -0.12 on 1,000 rows", False),
        ("error 0.12 on 1,100 rows", False),
        ("error nan on 1,000 rows", False),
        ("loss 0.12 on 1,000 rows", False),
        ("", False),
    ],
)
def test_only_small_changes_in_numbers_are_allowed(printed, is_close):
    assert agree(printed, "error 0.12 on 1,000 rows") == is_close
