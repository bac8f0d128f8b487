"""How labellers and their scorers are stored."""

from typing import TYPE_CHECKING

from ..kind import Kind, is_array

if TYPE_CHECKING:
    from ....learners.cross_fitted.forest import Forests
    from ....learners.cross_fitted.propagation import Spread


def _forests_are_sound(forests: "Forests") -> bool:
    """Trees test their own indices as they are built, so only their types are tested here."""
    return (
        is_array(forests.roots, "i", 2)
        and is_array(forests.feature, "i", 1)
        and is_array(forests.child, "i", 1)
        and is_array(forests.threshold, "f", 1)
        and type(forests.n_classes) is int
    )


def _propagation_is_sound(model: "Spread") -> bool:
    return is_array(model.nodes, "f", 2) and 0 < len(model.nodes) == len(model.masses)


KINDS = {
    "Labeller": Kind(
        "probkern.labelling.labeller:Labeller",
        arguments="precision confidence method estimator marginals per_class random_state",
        state="classes_ n_features_in_ report_ _fitted",
        optional="feature_names_in_",
    ),
    "fitted_labeller": Kind(
        "probkern.labelling.fitting:Fitted",
        arguments="goal names named raw keyed columns rule support promise random_bins suggested_bins "
        "n_others other_dates",
    ),
    "column": Kind(
        "probkern.columns.column:Column", arguments="name kind use values knots shares gaps serial"
    ),
    "view": Kind("probkern.labelling.count_bounds:View", arguments="column states names"),
    "counted": Kind(
        "probkern.labelling.count_bounds:Counted", arguments="views counts lower held_out"
    ),
    "rule": Kind(
        "probkern.labelling.calibrated:Rule",
        arguments="ranker columns copies folds precision cuts matches copy_cuts",
    ),
    "copies": Kind("probkern.labelling.guards.duplicates:Copies", arguments="keys counts"),
    "own_models": Kind(
        "probkern.labelling.scorers.user_estimator:OwnModels", arguments="models classes"
    ),
    "ensemble": Kind("probkern.labelling.scorers.ensemble:Ensemble", arguments="members weights"),
    "forests": Kind(
        "probkern.learners.cross_fitted.forest:Forests",
        arguments="roots feature threshold child n_classes",
        is_sound=_forests_are_sound,
    ),
    "linear": Kind("probkern.learners.cross_fitted.linear:Linear", arguments="slopes intercepts"),
    "axes": Kind(
        "probkern.learners.cross_fitted.propagation:Axes", arguments="mean axes variances"
    ),
    "ridge": Kind(
        "probkern.learners.cross_fitted.propagation:Ridge",
        arguments="space centres metrics coefficients intercepts",
    ),
    "spread": Kind(
        "probkern.learners.cross_fitted.propagation:Spread",
        arguments="space nodes masses",
        is_sound=_propagation_is_sound,
    ),
}
