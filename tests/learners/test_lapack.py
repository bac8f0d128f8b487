import numpy as np
import pytest

from probkern.learners import lapack


@pytest.mark.parametrize("most_rows", [0, 100], ids=["without the GIL", "through scipy"])
def test_against_numpy(most_rows, monkeypatch):
    monkeypatch.setattr(lapack, "_MOST_ROWS_HOLDING_THE_GIL", most_rows)
    monkeypatch.setattr(lapack, "_MOST_PRODUCTS_IN_A_CALL", 900 * most_rows)
    Z = np.random.default_rng(0).normal(size=(30, 40))
    A = Z @ Z.T
    factor = lapack.cholesky(A.copy())
    np.testing.assert_allclose(factor, np.linalg.cholesky(A), atol=1e-12)
    rows = np.tile(Z.T, (2, 1))
    np.testing.assert_allclose(factor @ lapack.whitened(factor, rows), rows.T, atol=1e-12)
    np.testing.assert_allclose(
        lapack.inverse_of_factor(factor.copy()) @ factor, np.eye(30), atol=1e-12
    )
    np.testing.assert_allclose(
        lapack.inverse_from_factor(factor), np.tril(np.linalg.inv(A)), atol=1e-12
    )
    with pytest.raises(np.linalg.LinAlgError):
        lapack.cholesky(-A)
