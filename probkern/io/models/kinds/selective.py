"""How goals, guarantees and reports are stored."""

from ..kind import Codes, Kind

KINDS = {
    "Report": Kind(
        "probkern.selective.report:Report",
        arguments="precision promise=_guarantee warnings=_notices overall by_class by_group "
        "columns=_column_uses suspects curve reachable labels_needed",
        from_format_1="probkern.io.models.format_1:report",
    ),
    "figures": Kind("probkern.selective.figures:Figures", "size accepted precision coverage"),
    "goal": Kind("probkern.selective.guarantee:Goal", "precision confidence method per_class seed"),
    "guarantee": Kind(
        "probkern.selective.guarantee:Guarantee",
        "precision confidence source by_bounds per_class frozen_estimator",
    ),
    "no_threshold": Kind(
        "probkern.selective.advice:NoThreshold",
        "precision per_class unit obstacle reachable labels_needed needed_is_estimated n_held_out "
        "minimum accuracy",
    ),
    "low_bounds": Kind(
        "probkern.selective.advice:LowBounds", "precision unit reachable labels_needed"
    ),
    "confused_class": Kind("probkern.selective.report:ConfusedClass", "label n_lost size unit"),
    "copies": Kind("probkern.selective.duplicates:LabelCounts", "keys counts"),
    "probability_sums": Kind("probkern.selective.shares:ProbabilitySums", "n total squares"),
    "labelled_sums": Kind(
        "probkern.selective.shares:LabelledSums", "counts probabilities on_own_class"
    ),
    "listed": Kind("probkern._run.listed:Listed", "first total"),
}

CODES = {
    "unit": Codes("probkern.selective.wording:Unit", "rows=ROWS words=WORDS"),
    "source": Codes(
        "probkern.selective.guarantee:Source",
        "labelled_rows=LABELLED_ROWS calibration_rows=CALIBRATION_ROWS audit_rows=AUDIT_ROWS "
        "tagged_sentences=TAGGED_SENTENCES raw_sentences=RAW_SENTENCES "
        "audit_sentences=AUDIT_SENTENCES tables=TABLES",
    ),
    "obstacle": Codes(
        "probkern.selective.advice:Obstacle",
        "below_minimum=BELOW_MINIMUM too_few=TOO_FEW imprecise=IMPRECISE",
    ),
}
