"""The `probkern` command. Each subcommand loads the library only when it runs."""

import sys
from typing import Any

import click

from .. import __version__
from .bound import bound
from .demo import demo


class _Commands(click.Group):
    """Turns a failure into one message: status 2 for bad input, and 1 for a solver that failed."""

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(
                stream, "reconfigure"
            ):  # a name in a table may not fit the terminal's encoding
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except (ValueError, OSError, MemoryError, RuntimeError) as error:
            named = isinstance(error, OSError) and error.filename
            message = (
                f"{error.filename}: {error.strerror}."
                if isinstance(error, OSError) and named
                else error
            )
            click.echo(f"Error: {message}", err=True)
            ctx.exit(1 if isinstance(error, RuntimeError) else 2)


@click.group(
    cls=_Commands, commands=[bound, demo], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="probkern")
def main() -> None:
    """Reason with priors, graphs and partial statistics."""
