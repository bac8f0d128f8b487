"""What both Gaussian processes share: raw tables as input, for ``kernel="auto"``."""

import warnings
from collections.abc import Hashable, Iterator
from typing import Literal, cast

import numpy as np
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ..._run.blocks import spans
from ..._run.state import cached_property
from ..._run.types import Matrix, MatrixLike, TableLike
from ...columns.design.matrix import Design, read_table
from ...columns.frames import Frame, n_rows, take
from ...columns.notices import ColumnNotice
from ...kernels.scaled.kernel import with_a_scale_for_each_column
from ..base import KernelLearner
from .conditioning import Solver
from .observations import Entries
from .relevances import relevances
from .solvers.normals import Normals, concatenated

KernelChoice = Kernel | Literal["auto"] | None
_FITTED_IN_SOME_CASES = (
    "relevances_",
    "feature_names_in_",
    "estimators_",
    "_column_labels",
    "_solver",
    "_model",
    "_entries",
    "_calibration",
    "_codes",
    "_rows",
    "_posteriors",
)


class GPLearner(KernelLearner):
    """A learner whose kernel may be learnt, together with how to read the columns."""

    tune_kernel: bool
    _design: Design | None
    _solver: Solver
    _entries: Entries

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.kernel, str):
            tags.input_tags.sparse = False
            tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @cached_property
    def relevances_(self) -> dict[Hashable, float]:
        """How much the fitted function depends on each column, as shares that sum to 1."""
        check_is_fitted(self, "kernel_mean_")
        return self._relevances()

    def _relevances(self) -> dict[Hashable, float]:
        if self._design is None:
            raise AttributeError('relevances_ are measured only for kernel="auto".')
        return relevances(self._design, self._solver)

    def _begin_fit(self) -> bool:
        """Forget any earlier fit, and say whether the prior is to be learnt."""
        for name in _FITTED_IN_SOME_CASES:
            self.__dict__.pop(name, None)
        if isinstance(self.kernel, str) and self.kernel != "auto":
            raise TypeError(
                'kernel must be "auto", a probkern kernel or one from '
                f"sklearn.gaussian_process.kernels, got {self.kernel!r}."
            )
        self._design = None
        return isinstance(self.kernel, str)

    def _set_kernel(self, X: Matrix, weights: np.ndarray) -> list[int]:
        choices = super()._set_kernel(X, weights)
        if self.tune_kernel:
            self.kernel_ = with_a_scale_for_each_column(self.kernel_, X.shape[1])
        return choices

    def _fit_design(self, X: TableLike, used: np.ndarray) -> np.ndarray:
        """The features of X. Only the rows that are `used` decide how the columns are read."""
        frame, named = read_table(X)
        check_consistent_length(range(n_rows(frame)), used)
        self._design = Design.fit(frame if used.all() else take(frame, used), named)
        self.n_features_in_ = len(frame)
        if named and all(isinstance(name, str) for name in frame):
            self.feature_names_in_ = np.array(list(frame), object)
        self.offset_ = np.zeros(self._design.width)
        return _features(self._design, frame)

    def _check_new(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self, "kernel_mean_")
        if self._design is None:
            return super()._check_new(X)
        return _features(self._design, self._design.read(cast(TableLike, X), type(self).__name__))

    def _new_rows(self, X: Matrix) -> Iterator[Matrix]:
        """Checked rows as the solver takes them, a block at a time."""
        for span in self._spans(X, self._solver.rows):
            yield self._as_kernel_input(X[span])

    def _marginals(self, X: Matrix) -> Normals:
        return concatenated(map(self._solver.marginals, self._new_rows(X)))

    def _left_out(self) -> Normals:
        """The function at each row that `fit` was given, from all the others."""
        solver, (places, _, others, unused) = self._solver, self._entries
        n = solver.variances.size
        parts = [solver.leave_one_out(np.arange(n))]
        parts += [solver.marginals(unused[span]) for span in spans(unused.shape[0], 512)]
        own = np.minimum(places, n - 1)  # an unused row has no others, so any place will do
        alone = concatenated(parts).take(places)
        return alone.observing(solver.targets[own], others / solver.variances[own])


def design_of(gp: GPLearner) -> Design | None:
    """How it reads a table's columns; None unless it was fitted with ``kernel="auto"``."""
    return gp._design


def _features(design: Design, frame: Frame) -> np.ndarray:
    notices: list[ColumnNotice] = []
    matrix = design.matrix(frame, notices)
    for notice in notices:
        warnings.warn(str(notice), UserWarning, stacklevel=2)
    return matrix
