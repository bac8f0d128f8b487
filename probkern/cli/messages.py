"""The library's messages name its own arguments, in backticks. A command shows its flags instead."""

import re

import click

_ARGUMENT = re.compile(r"`(?P<name>\w+)(?:=(?P<value>[^`]+))?`")


def with_flags(text: str, command: click.Command) -> str:
    """Turn `sheet` into --sheet, `rounded=True` into --rounded, and `blank='?'` into --blank '?'."""
    flags = {p.name: p.opts[-1] for p in command.params if isinstance(p, click.Option)}

    def flag(argument: re.Match[str]) -> str:
        name, value = argument["name"], argument["value"]
        if name not in flags:
            return argument[0]
        if value in (None, "True"):
            return flags[name]
        is_plain_word = re.fullmatch(r"'\w+'", value)
        return f"{flags[name]} {value[1:-1] if is_plain_word else value}"

    return _ARGUMENT.sub(flag, text)


def say(text: str) -> None:
    """Print a summary or a note on standard error."""
    click.echo(with_flags(text, click.get_current_context().command), err=True)
