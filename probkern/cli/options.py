"""Options that the commands share."""

from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource


class Share(click.ParamType):
    name = "share"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip().replace(",", ".")
        try:
            share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            share = 0
        if not 0 < share < 1:
            self.fail(f"{value} is not between 0 and 1. Write 0.95 or 95%.", param, ctx)
        return round(share, 12)


def goal_options(precision: float, per_class: str) -> Callable:
    """The guarantee, and the files that a run writes."""
    options = [
        click.option(
            "-o",
            "--output",
            default="-",
            metavar="FILE",
            help="Where to write the result. By default, standard output.",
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
            help="The chance that the guarantee holds.",
        ),
        click.option(
            "--method",
            type=click.Choice(["calibrated", "bounds"]),
            default="calibrated",
            show_default=True,
            help="calibrated tests a threshold on a model's score. bounds uses counts alone, and fills less.",
        ),
        click.option("--per-class", is_flag=True, help=per_class),
        click.option(
            "--seed",
            type=click.IntRange(0),
            default=0,
            metavar="N",
            help="The random seed. The same one gives the same result.",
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


def given_options() -> dict[str, Any]:
    """The arguments that the user typed. The library has the same defaults for the others."""
    context = click.get_current_context()
    return {
        name: value
        for name, value in context.params.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
