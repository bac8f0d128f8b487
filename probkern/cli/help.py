"""The layout of --help: examples first, then the usage, then the options in groups."""

from collections.abc import Mapping, Sequence
from typing import Any

import click


class Command(click.Command):
    """A command whose help opens with examples.

    `examples` maps what each one does to its command line. `groups` maps each heading to its long
    flags, with spaces between them. An option in no group is listed last.
    """

    def __init__(
        self,
        *arguments: Any,
        examples: Mapping[str, str],
        groups: Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(*arguments, **options)
        self.examples = examples
        self.groups = groups or {}

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for purpose, line in self.examples.items():
                # Not wrapped, so that a line can be copied.
                formatter.write(f"  # {purpose}\n  {line}\n\n")
        super().format_help(ctx, formatter)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if not self.groups:
            super().format_options(ctx, formatter)
            return
        remaining = {max(option.opts, key=len): option for option in self.get_params(ctx)}
        for heading, flags in self.groups.items():
            _write_group(heading, [remaining.pop(flag) for flag in flags.split()], ctx, formatter)
        _write_group("Other options", list(remaining.values()), ctx, formatter)


def _write_group(
    heading: str,
    options: Sequence[click.Parameter],
    ctx: click.Context,
    formatter: click.HelpFormatter,
) -> None:
    flags = [option for option in options if isinstance(option, click.Option)]
    with formatter.section(heading):
        formatter.write_dl([row for flag in flags if (row := flag.get_help_record(ctx))])
