"""The `probkern` command. Each subcommand loads the library only when it runs."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TextIO

import click

from .. import __version__
from .bound import bound
from .demo import demo
from .help import Command
from .label import label
from .messages import with_flags
from .signals import stopping_on_signals
from .tag import tag


class _Commands(Command, click.Group):
    """Turns a failure into one message: status 1 for a failed solver or a closed pipe, or else 2."""

    owns_process = False

    def main(self, args: Sequence[str] | None = None, *rest: Any, **options: Any) -> Any:
        self.owns_process = args is None  # a program that passes its own arguments must live on
        return super().main(args, *rest, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with self._reporting(ctx):  # --help and --version are printed here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        for stream in (sys.stdout, sys.stderr):
            # A name in a table may not fit the terminal's encoding.
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="backslashreplace")
        with self._reporting(ctx), stopping_on_signals(owns_process=self.owns_process):
            return super().invoke(ctx)

    @contextmanager
    def _reporting(self, ctx: click.Context) -> Iterator[None]:
        try:
            yield
        except (click.exceptions.Exit, click.Abort):
            raise
        except (ValueError, OSError, MemoryError, RuntimeError) as error:
            message = _describe(error, stdout_failed=not _flush_or_discard(sys.stdout))
            command = self.commands.get(ctx.invoked_subcommand or "", self)
            with suppress(OSError):
                click.echo(f"Error: {with_flags(message, command)}", err=True)
            _flush_or_discard(sys.stderr)
            ctx.exit(1 if isinstance(error, RuntimeError | BrokenPipeError) else 2)


def _describe(error: Exception, *, stdout_failed: bool) -> str:
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    if error.filename:
        return f"{error.filename}: {error.strerror}."
    return f"standard output: {error.strerror}." if stdout_failed else f"{error.strerror}."


def _flush_or_discard(stream: TextIO | None) -> bool:
    """Whether it could be flushed. If not, Python would try again on leaving, and print that error."""
    if stream is None:
        return True
    try:
        stream.flush()
    except OSError:
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        return False
    return True


@click.group(
    cls=_Commands,
    commands=[bound, demo, label, tag],
    examples={
        "See what the library does, on data that comes with it.": "probkern demo",
        "Fill a table's blank labels, so that 95% of those filled are right.": (
            "probkern label parcels.csv --target kind --precision 0.95 -o labelled.csv"
        ),
        "See the examples and options of one command.": "probkern bound --help",
    },
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="probkern")
def main() -> None:
    """Label tables and tag texts at a stated precision, and bound probabilities from tables.

    Gaussian processes, kernels, cascades and attention are in the Python library: import probkern.
    """
