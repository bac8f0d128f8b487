"""Options and steps that the commands share."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import click
from click.core import ParameterSource

GOAL = ("precision", "confidence", "method", "per_class", "random_state")
STORED = "probkern.model"  # the key in click's context of the model file in use


class Share(click.ParamType):
    name = "share"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        text = str(value).strip().replace(",", ".")
        try:
            share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            share = 0
        if not 0 < share < 1:
            self.fail(f"{value} is not between 0 and 1. Write 0.95 or 95%.", param, ctx)
        return round(share, 12)


def goal_options(precision: float, per_class: str) -> Callable:
    """The promise, and the files that a run writes."""
    options = [
        click.option(
            "-o", "--output", default="-", metavar="FILE", help="By default, standard output."
        ),
        click.option(
            "--precision",
            type=Share(),
            default=precision,
            show_default=True,
            help="The share of what is filled in that is to be right.",
        ),
        click.option(
            "--confidence",
            type=Share(),
            default=0.9,
            show_default=True,
            help="How sure the promise is to hold.",
        ),
        click.option(
            "--method",
            type=click.Choice(["calibrated", "bounds"]),
            default="calibrated",
            show_default=True,
            help="Accept by a tested cut on a model's score, or by a lower bound from counts.",
        ),
        click.option("--per-class", is_flag=True, help=per_class),
        click.option(
            "--seed", "random_state", type=click.IntRange(0), default=0, help="Fixes the folds."
        ),
        click.option(
            "--suggest",
            type=click.IntRange(0),
            default=20,
            metavar="N",
            show_default=True,
            help="How many to suggest for labelling next.",
        ),
        click.option(
            "--plot", metavar="FILE", help="Draw precision against coverage (.png, .svg, .pdf)."
        ),
        click.option("--save-model", metavar="FILE", help="Store the fitted model."),
        click.option("--model", metavar="FILE", help="Apply a stored model, and fit nothing."),
        click.option("--overwrite", is_flag=True, help="Let an output take the place of an input."),
    ]

    def decorate(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def check_files(inputs: Iterable[str | None], options: dict[str, Any]) -> None:
    """Refuse, before any work, outputs that cannot be written or that would destroy something."""
    from ..io.output import check_destination, same_file

    outputs = [
        path for name in ("output", "save_model", "plot") if (path := options[name]) is not None
    ]
    sources = [path for path in (*inputs, options["model"]) if path is not None]
    if sources.count("-") > 1 or outputs.count("-") > 1:
        raise ValueError("Only one input and one output can be '-'.")
    for i, path in enumerate(outputs):
        check_destination(path)
        if any(same_file(path, other) for other in outputs[:i]):
            raise ValueError(f"{path} is named for two outputs.")
        if any(same_file(path, source) for source in sources) and not (
            i == 0 and options["overwrite"]
        ):
            raise ValueError(
                f"{path} is an input. Name another output{', or add --overwrite' * (i == 0)}."
            )
    if options["plot"] is not None:
        from importlib.util import find_spec

        if not options["plot"].lower().endswith((".png", ".svg", ".pdf")):
            raise ValueError(f"{options['plot']}: a plot's name must end in .png, .svg or .pdf.")
        if find_spec("matplotlib") is None:
            raise ValueError("--plot needs matplotlib: install it, or the 'plot' extra.")


def stored_model(path: str, kind: type, fixed: Iterable[str]) -> Any:
    """Load a fitted model, and refuse the options that only fitting could heed."""
    from ..io.models.files import load

    model, context = load(path), click.get_current_context()
    if not isinstance(model, kind) or getattr(model, "_fitted", None) is None:
        raise ValueError(
            f"{path} holds a {type(model).__name__}, not a {kind.__name__} fitted on labels."
        )
    context.meta[STORED] = path
    for option in context.command.params:
        name = option.name or ""
        given = name in fixed and context.get_parameter_source(name) != ParameterSource.DEFAULT
        if given and context.params[name] != getattr(model, name, None):
            raise ValueError(
                f"{option.opts[-1]} cannot go with --model: it was settled when {path} was fitted."
            )
    return model


def write_extras(model: Any, options: dict[str, Any], files: ExitStack) -> None:
    """Write the model and the plot. They take their names when `files` closes without an error."""
    from ..io.models.files import write_model
    from ..io.output import replacing

    if options["save_model"] is not None:
        write_model(model, files.enter_context(replacing(options["save_model"])))
    if options["plot"] is not None:
        from matplotlib.figure import Figure

        from ..plot import precision_coverage

        figure = Figure(figsize=(6, 3.6), layout="constrained")
        precision_coverage(model.report_, ax=figure.subplots())
        file = files.enter_context(replacing(options["plot"]))
        figure.savefig(file, format=options["plot"][-3:].lower(), dpi=150)
