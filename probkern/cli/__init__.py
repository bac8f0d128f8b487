"""The `probkern` command. Each subcommand loads the library only when it runs."""

import signal
import sys
import threading
from typing import Any

import click

from .. import __version__
from .bound import bound
from .demo import demo
from .label import label
from .messages import with_flags
from .tag import tag


class _Commands(click.Group):
    """Turns a failure into one message: status 2 for bad input, and 1 for a solver that failed."""

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(
                stream, "reconfigure"
            ):  # a name in a table may not fit the terminal's encoding
                stream.reconfigure(errors="backslashreplace")
        if threading.current_thread() is threading.main_thread():
            # Unwinding removes half-written files, which the default action would leave behind.
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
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
            command = self.commands[ctx.invoked_subcommand or ""]
            click.echo(f"Error: {with_flags(str(message), command)}", err=True)
            ctx.exit(1 if isinstance(error, RuntimeError) else 2)


@click.group(
    cls=_Commands,
    commands=[bound, demo, label, tag],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="probkern")
def main() -> None:
    """Reason with priors, graphs and partial statistics."""
