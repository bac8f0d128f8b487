"""How Gaussian processes are stored."""

from typing import TYPE_CHECKING

import numpy as np

from ..kind import Fields, Kind, is_array

if TYPE_CHECKING:
    from ....learners.gp.solvers.exact import Exact

_GP = "probkern.learners.gp"


def _with_solver(fields: Fields) -> Fields:
    """A regressor of format 1 held Cholesky's factor and the coefficients, and not its targets."""
    if "_factor" not in fields:
        return fields
    from ....learners.gp.likelihoods.gaussian import JITTER
    from ....learners.gp.likelihoods.noise import GaussianNoise
    from ....learners.gp.observations import Entries
    from ....learners.gp.solvers.exact import Exact

    model = GaussianNoise(float(fields.pop("_mean")), float(fields.pop("_unit")))
    rows, factor, b = (fields.pop(name) for name in ("_rows", "_factor", "_coefficients"))
    signal, noise = ((fields[name] / model.unit) ** 2 for name in ("scale_", "noise_"))
    solver = Exact(
        fields["kernel_"],
        signal / fields["kernel_mean_"],
        rows,
        targets=(factor @ (factor.T @ b))[:, None],
        variances=np.full(b.size, noise + JITTER * signal),
        coefficients=b[:, None],
        kept_factor=factor,
    )
    entries = Entries(np.arange(b.size), np.ones(b.size), np.zeros(b.size), rows[:0])
    return fields | {"_model": model, "_solver": solver, "_entries": entries}


def _exact_is_sound(solver: "Exact") -> bool:
    """LAPACK is handed the factor by its address, and takes it to be square."""
    n, factor = solver.rows.shape[0], solver.kept_factor
    if factor is not None and not (is_array(factor, "f", 2) and factor.shape == (n, n)):
        return False
    tables = (solver.targets, solver.coefficients)
    return solver.variances.shape == (n,) and all(
        is_array(table, "f", 2) and len(table) == n and table.size > 0 for table in tables
    )


KINDS = {
    "GPRegressor": Kind(
        f"{_GP}.regressor:GPRegressor",
        arguments="kernel noise scale tune_kernel center likelihood",
        state="n_features_in_ kernel_ kernel_mean_ offset_ scale_ noise_ log_marginal_likelihood_ "
        "_design",
        # It has either the estimators of several targets, or the last three.
        optional="feature_names_in_ _column_labels estimators_ _model _solver _entries",
        format_1_defaults={"likelihood": "gaussian", "_design": None},
        from_format_1=_with_solver,
    ),
    "GPClassifier": Kind(
        f"{_GP}.classifier:GPClassifier",
        arguments="kernel scale tune_kernel",
        state="n_features_in_ kernel_ kernel_mean_ offset_ classes_ scale_ log_marginal_likelihood_ "
        "_design",
        # It has the last three if it has a design, and otherwise the three before them.
        optional="feature_names_in_ _column_labels _codes _rows _posteriors _solver _entries "
        "_calibration",
        format_1_defaults={"_design": None},
    ),
    "posterior": Kind(
        f"{_GP}.likelihoods.probit:Posterior", "log_evidence=log_marginal_likelihood b W"
    ),
    "exact_solver": Kind(
        f"{_GP}.solvers.exact:Exact",
        "kernel signal rows targets variances coefficients kept_factor",
        is_sound=_exact_is_sound,
    ),
    "neighbours_solver": Kind(
        f"{_GP}.solvers.neighbours:Neighbours", "kernel signal rows targets variances blocks"
    ),
    "gap_variance": Kind(f"{_GP}.tuning.gap_variance:GapVariance", "variances"),
    "entries": Kind(f"{_GP}.observations:Entries", "places weights others unused"),
    "gaussian_noise": Kind(f"{_GP}.likelihoods.noise:GaussianNoise", "mean unit"),
    "student_noise": Kind(f"{_GP}.likelihoods.student:StudentNoise", "mean unit"),
    "poisson_counts": Kind(f"{_GP}.likelihoods.poisson:PoissonCounts", "mean"),
    "class_indicators": Kind(f"{_GP}.indicators:Indicators", "shares"),
    "class_calibration": Kind(f"{_GP}.indicators:Calibration", "indicators noise weights"),
}
