"""Names for the kinds of input that several packages take."""

import os
from collections.abc import Sized
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

FilePath: TypeAlias = str | os.PathLike[str]
# Rows of numbers as `check_matrix` gives them, and as users may pass them.
Matrix: TypeAlias = np.ndarray | sparse.csr_array
MatrixLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix
# Rows of any values: a data frame, a dict of columns, a list of dicts, or a two-dimensional array.
# Those share no interface but their length.
TableLike: TypeAlias = Sized
