"""How kernel learners are stored."""

import numpy as np

from ..kind import Fields, Kind


def _with_tally(fields: Fields) -> Fields:
    """While every row was a centre, a Nyström learner of format 1 kept their y, and no tally."""
    if "_kept" not in fields:
        return fields
    from ....learners.nystrom.tally import lines_of

    y = fields.pop("_kept")
    if y is None:
        return fields | {"_tally": None}
    if "classes_" in fields:
        members = y.reshape(-1, 1) == fields["classes_"]
        targets = np.where(members[:, -fields["_width"] :], 1.0, -1.0)
    else:
        targets = (y.astype(float).reshape(-1, 1) - fields["_origin"]) / fields["_unit"]
    tally = np.pad(lines_of(targets), ((0, 1), (0, 0)))
    return fields | {"_tally": tally, "_extreme": float(max(targets.ravel(), key=abs))}


KINDS = {
    "RandomFeatures": Kind(
        "probkern.learners.random_features:RandomFeatures",
        arguments="kernel n_draws",
        state="n_features_in_ kernel_ offset_ _n_features_out",
        optional="feature_names_in_ _column_labels",
    ),
    "ShrinkingGradientRegressor": Kind(
        "probkern.learners.shrinking.regressor:ShrinkingGradientRegressor",
        arguments="kernel method n_draws batch_size learning_rate center random_state",
        state="n_features_in_ kernel_ kernel_mean_ offset_ intercept_ n_shrinks_ _n_first _rows "
        "_targets _gamma _steps _next_draw _coefficients _alpha",
        optional="feature_names_in_ _column_labels",
    ),
    "SVMClassifier": Kind(
        "probkern.learners.svm.classifier:SVMClassifier",
        arguments="kernel C class_weight tol",
        state="n_features_in_ kernel_ kernel_mean_ offset_ classes_ support_ alpha_norm_ margin_ "
        "_n_rows _n_dropped _starts _coefficients _intercepts _vectors _duels=_pair_fits _choices",
        optional="feature_names_in_ _column_labels",
    ),
    "NystromClassifier": Kind(
        "probkern.learners.nystrom.estimators:NystromClassifier",
        arguments="kernel n_centers centers ridge random_state",
        state="n_features_in_ kernel_ kernel_mean_ offset_ _centres _shift _width=_n_outputs "
        "_sums _tally _scales _extreme _ridge classes_",
        optional="feature_names_in_ _column_labels _solution",
        format_1_defaults={"_scales": 1.0, "_extreme": 0.0},
        from_format_1=_with_tally,
    ),
    "NystromRegressor": Kind(
        "probkern.learners.nystrom.estimators:NystromRegressor",
        arguments="kernel n_centers centers ridge random_state",
        state="n_features_in_ kernel_ kernel_mean_ offset_ _centres _shift _width=_n_outputs "
        "_sums _tally _scales _extreme _ridge _origin _unit",
        optional="feature_names_in_ _column_labels _solution",
        format_1_defaults={"_scales": 1.0, "_extreme": 0.0},
        from_format_1=_with_tally,
    ),
    "solution": Kind(
        "probkern.learners.nystrom.moments:Solution", arguments="weights intercepts ridge noise"
    ),
    "duel": Kind(
        "probkern.learners.svm.margin_bound:PairFit", arguments="norm intercept trace margins"
    ),
}
