"""The steps that labelling a table and tagging a corpus share: their files, and their model."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from .._run.types import FilePath
from ..io.models.files import load, write_model
from ..io.output import check_destination, replacing, same_file
from ..selective.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

M = TypeVar("M")
_PLOT_FORMATS = (".png", ".svg", ".pdf")


class HasReport(Protocol):
    @property
    def report_(self) -> Report: ...


def as_path(path: FilePath, argument: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"`{argument}` must be the path of a file, got a {type(path).__name__}.")
    return os.fspath(path)


class Outputs(NamedTuple):
    """The files that a job writes. "-" is standard output."""

    result: str
    model: str | None
    plot: str | None

    @classmethod
    def checked(
        cls,
        inputs: Iterable[FilePath | None],
        output: FilePath,
        save_model: FilePath | None,
        plot: FilePath | None,
        overwrite: bool,
    ) -> "Outputs":
        """Refuse, before any work, outputs that cannot be written or that would destroy something."""
        outputs = cls(
            result=as_path(output, "output"),
            model=None if save_model is None else as_path(save_model, "save_model"),
            plot=None if plot is None else as_path(plot, "plot"),
        )
        sources = [os.fspath(path) for path in inputs if path is not None]
        paths = [path for path in outputs if path is not None]
        if sources.count("-") > 1 or paths.count("-") > 1:
            raise ValueError("Only one input and one output can be '-'.")
        for i, path in enumerate(paths):
            check_destination(path)
            if any(same_file(path, other) for other in paths[:i]):
                raise ValueError(f"{path} is named for two outputs.")
            if any(same_file(path, source) for source in sources):
                is_result = i == 0
                if not is_result:
                    raise ValueError(f"{path} is an input. Name another output.")
                if not overwrite:
                    raise ValueError(
                        f"{path} is an input. Name another output, or add `overwrite=True`."
                    )
        if outputs.plot is not None:
            if not outputs.plot.lower().endswith(_PLOT_FORMATS):
                raise ValueError(f"{outputs.plot}: a plot's name must end in .png, .svg or .pdf.")
            if find_spec("matplotlib") is None:
                raise ValueError("`plot` needs matplotlib: install it, or the 'plot' extra.")
        return outputs

    def write_model_and_plot(self, model: HasReport, files: ExitStack) -> None:
        """They take their names when `files` closes without an error."""
        if self.model is not None:
            write_model(model, files.enter_context(replacing(self.model)))
        if self.plot is not None:
            from ..plot import precision_coverage

            write_plot(
                lambda ax: precision_coverage(model.report_, ax=ax), (6, 3.6), self.plot, files
            )


def write_plot(
    draw: Callable[["Axes"], object], size: tuple[float, float], path: str, files: ExitStack
) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    draw(figure.subplots())
    figure.savefig(files.enter_context(replacing(path)), format=path[-3:].lower(), dpi=150)


def _argument(option: str) -> str:
    return "random_state" if option == "seed" else option


def new_model(kind: type[M], goal: Mapping[str, object]) -> M:
    """An unfitted model. An option that is None keeps its default."""
    return kind(**{_argument(option): value for option, value in goal.items() if value is not None})


def stored_model(path: FilePath, kind: type[M], settled: Mapping[str, object]) -> M:
    """Load a fitted model. `settled` has the options that only fitting could heed, None if not given."""
    path = as_path(path, "model")
    model = load(path)
    is_fitted = hasattr(model, "report_") and getattr(model, "marginals", None) is None
    if not (isinstance(model, kind) and is_fitted):
        raise ValueError(
            f"{path} holds a {type(model).__name__}, not a {kind.__name__} fitted on labels."
        )
    for option, value in settled.items():
        if value is not None and value != getattr(model, _argument(option), None):
            raise ValueError(
                f"`{option}` cannot go with `model`: it was settled when {path} was fitted."
            )
    return model


@contextmanager
def blaming(model: FilePath | None) -> Iterator[None]:
    """A model file that was edited and zipped again passes its checksums, and fails in use."""
    try:
        yield
    except (TypeError, LookupError, AttributeError, ArithmeticError, AssertionError) as error:
        if model is None:
            raise
        raise ValueError(
            f"{os.fspath(model)} could not be applied, and may be damaged: {error!r}."
        ) from error
