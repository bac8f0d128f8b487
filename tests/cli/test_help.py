import re

import click
import pytest
from click.testing import CliRunner

from probkern.cli import main
from probkern.cli.help import Command

COMMANDS = {"": main} | {
    name: command for name, command in main.commands.items() if isinstance(command, Command)
}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_opens_with_an_example_and_lists_each_option_once(name):
    text = CliRunner().invoke(main, [*name.split(), "--help"]).stdout
    assert re.match(rf"Examples?:\n  # .*\n  probkern {name}", text)
    for option in COMMANDS[name].params:
        if isinstance(option, click.Option):
            entry = re.escape(", ".join(option.opts))
            assert len(re.findall(rf"^  {entry}(?:  | [A-Z\[]|$)", text, re.MULTILINE)) == 1


def test_options_stand_under_their_headings():
    options = [click.Option([flag]) for flag in ("--a", "--b", "--c")]
    command = Command("x", params=options, examples={"Do it.": "x"}, groups={"First": "--c --a"})
    text = CliRunner().invoke(command, ["--help"]).stdout
    found = re.findall(r"First|Other options|--\w+", text)
    assert found == ["First", "--c", "--a", "Other options", "--b", "--help"]


def test_the_programs_help_lists_its_commands():
    text = CliRunner().invoke(main, ["--help"]).stdout
    assert re.findall(r"^  (\w+)  ", text.partition("Commands:")[2], re.MULTILINE) == sorted(
        main.commands
    )
