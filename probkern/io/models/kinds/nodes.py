"""How node classifiers are stored."""

from ..kind import Kind

KINDS = {
    "NodeClassifier": Kind(
        "probkern.graphs.nodes.classifier:NodeClassifier",
        arguments="graph features weight random_state",
        state="classes_ view_weights_ noise_ _network _scores _sharpness _labelled _labels",
    ),
}
