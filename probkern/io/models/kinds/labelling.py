"""How labellers and their scorers are stored."""

from typing import TYPE_CHECKING

from ..kind import Codes, Kind, is_array

if TYPE_CHECKING:
    from ....learners.cross_fitted.forest import Forests
    from ....learners.cross_fitted.propagation import LabelPropagation


def _forests_are_sound(forests: "Forests") -> bool:
    """Trees test their own indices as they are built, so only their types are tested here."""
    return (
        is_array(forests.roots, "i", 2)
        and is_array(forests.feature, "i", 1)
        and is_array(forests.child, "i", 1)
        and is_array(forests.threshold, "f", 1)
        and type(forests.n_classes) is int
    )


def _propagation_is_sound(model: "LabelPropagation") -> bool:
    return is_array(model.nodes, "f", 2) and 0 < len(model.nodes) == len(model.masses)


KINDS = {
    "Labeller": Kind(
        "probkern.labelling.labeller:Labeller",
        arguments="precision confidence method estimator marginals per_class random_state graph node "
        "embed guess",
        state="classes_ n_features_in_ report_ _fitted",
        optional="feature_names_in_",
        format_1_defaults={"graph": None, "node": None, "embed": None, "guess": None},
    ),
    "fitted_labeller": Kind(
        "probkern.labelling.fitting:Fitted",
        arguments="goal names named raw=passes_raw keyed=key_columns columns=encoders rule "
        "support=tables promise=guarantee random_bins=random_histograms "
        "suggested_bins=suggested_histograms n_others=n_unlabelled other_dates=shifted_dates "
        "merges_spellings random_sums suggested_sums links",
        format_1_defaults={
            "merges_spellings": False,
            "random_sums": None,
            "suggested_sums": None,
            "links": None,
        },
        from_format_1="probkern.io.models.format_1:fitted_labeller",
    ),
    "rule": Kind(
        "probkern.labelling.rule:Rule",
        arguments="ranker=scorer columns=encoders copies=labelled folds precision cuts=thresholds "
        "matches=policy copy_cuts=vote_thresholds links evidence",
        format_1_defaults={"links": None, "evidence": None},
        from_format_1="probkern.io.models.format_1:rule",
    ),
    "counted": Kind(
        "probkern.labelling.lower_bounds.from_counts:CountTable",
        "views=groupings counts lower held_out",
    ),
    "view": Kind(
        "probkern.labelling.lower_bounds.groupings:Grouping",
        arguments="column states=groups names=conditions",
        from_format_1="probkern.io.models.format_1:view",
    ),
    "condition": Kind("probkern.labelling.lower_bounds.groupings:Condition", "relation values"),
    # Scorers.
    "own_models": Kind(
        "probkern.labelling.scorers.user_estimator:UserEstimators", "models classes"
    ),
    "ensemble": Kind("probkern.labelling.scorers.ensemble:Ensemble", "members weights"),
    "forests": Kind(
        "probkern.learners.cross_fitted.forest:Forests",
        arguments="roots feature threshold child n_classes",
        is_sound=_forests_are_sound,
    ),
    "linear": Kind("probkern.learners.cross_fitted.linear:Linear", "slopes intercepts"),
    "axes": Kind("probkern.learners.cross_fitted.principal_axes:Axes", "mean axes variances"),
    "ridge": Kind(
        "probkern.learners.cross_fitted.format_1_ridge:MetricRidge",
        "space centres metrics coefficients intercepts",
    ),
    "processes": Kind(
        "probkern.learners.cross_fitted.processes:Processes",
        "inputs centres priors prior_of coefficients",
    ),
    "process_inputs": Kind("probkern.learners.cross_fitted.processes:Inputs", "mean axes"),
    "process_prior": Kind("probkern.learners.cross_fitted.processes:Prior", "kernel metric"),
    "spread": Kind(
        "probkern.learners.cross_fitted.propagation:LabelPropagation",
        arguments="space nodes masses",
        is_sound=_propagation_is_sound,
    ),
    "evidence": Kind(
        "probkern.labelling.scorers.evidence:Evidence", "members weights keys held_out"
    ),
    "ngram_scores": Kind("probkern.labelling.scorers.evidence:NGramScores", "column slopes"),
    "guess_scores": Kind(
        "probkern.labelling.scorers.guesses:GuessScores", "column log_likelihoods"
    ),
    # Links.
    "fitted_links": Kind("probkern.labelling.links.graph:FittedLinks", "column traits"),
    "node_column": Kind("probkern.labelling.links.node_column:NodeColumn", "name nodes"),
    "link_scores": Kind(
        "probkern.labelling.links.scores:LinkScores", "logs column_weight without_row"
    ),
    # What a report says.
    "column_use": Kind(
        "probkern.labelling.column_uses:ColumnUse",
        "kind n_told_apart n_categories n_ngrams is_embedded n_guessed n_agreed unknown_guesses",
    ),
    "copied_rows": Kind("probkern.labelling.guards.duplicates:CopiedRows", "count"),
    "leak": Kind("probkern.labelling.guards.leaks:Leak", "column"),
    "shifted_columns": Kind("probkern.labelling.guards.shift:ShiftedColumns", "columns"),
    "shifted_nodes": Kind("probkern.labelling.links.shift:ShiftedNodes", "trait"),
    "similar_classes": Kind("probkern.labelling.targets:SimilarClasses", "first second"),
    "may_mean_no_label": Kind("probkern.labelling.targets:MayMeanNoLabel", "label"),
}

CODES = {
    "duplicate_policy": Codes(
        "probkern.labelling.rule:DuplicatePolicy", "veto=VETO vote=VOTE blend=BLEND"
    ),
    "relation": Codes(
        "probkern.labelling.lower_bounds.groupings:Relation",
        "equal=EQUAL any_of=ANY_OF at_most=AT_MOST between=BETWEEN above=ABOVE rare=RARE blank=BLANK",
    ),
    "override": Codes(
        "probkern.labelling.column_uses:Override",
        "leak=LEAK empty_where_labelled=EMPTY_WHERE_LABELLED ignored=IGNORED passed_raw=PASSED_RAW "
        "node=NODE guess=GUESS",
    ),
    "trait": Codes("probkern.labelling.links.shift:Trait", "degree=DEGREE nearness=NEARNESS"),
}
