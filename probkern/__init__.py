"""Kernels from priors, bounds from marginal tables, and labelling at a stated precision."""

from importlib import import_module as _import_module
from typing import Any as _Any

__version__ = "0.2.0"

# Names load on first use, so that importing the package costs neither numba nor cvxpy.
_HOMES = {
    "priors": ("Bernoulli", "Beta", "Dirichlet", "Gamma", "Normal"),
    "kernels.base": ("PriorKernel",),
    "kernels.view": ("KernelView",),
    "kernels.deep.kernel": ("DeepKernel",),
    "kernels.mondrian.kernel": ("MondrianKernel",),
    "kernels.scaled.kernel": ("ScaledKernel",),
    "kernels.cascades.kernel": ("CascadeKernel",),
    "kernels.cascades.degrees": ("DegreeKernel",),
    "graphs.cascades.model": ("CascadeModel",),
    "kernels.nodes.kernel": ("NodeKernel",),
    "graphs.nodes.classifier": ("NodeClassifier",),
    "kernels.model.kernel": ("ModelKernel",),
    "kernels.conv.kernel": ("ConvKernel",),
    "kernels.conv.layer": ("ConvLayer",),
    "kernels.likelihood.kernel": ("LikelihoodKernel",),
    "learners.random_features": ("RandomFeatures",),
    "learners.shrinking.regressor": ("ShrinkingGradientRegressor",),
    "learners.nystrom.estimators": ("NystromClassifier", "NystromRegressor"),
    "labelling.lazy": ("LazyLabels",),
    "learners.svm.classifier": ("SVMClassifier",),
    "learners.gp.regressor": ("GPRegressor",),
    "learners.gp.classifier": ("GPClassifier",),
    "bounds.marginals": ("Marginals",),
    "bounds.sequences": ("SequenceMarginals",),
    "bounds.tables": ("Bounds",),
    "bounds.results": ("Interval",),
    "bounds.facts.quantities": ("P", "E"),
    "bounds.facts.estimate": ("Estimate",),
    "bounds.groups.results": ("GroupBounds",),
    "bounds.witness": ("Witness",),
    "bounds.errors": ("ContradictionError", "ImpossibleEvidenceError"),
    "labelling.labeller": ("Labeller",),
    "labelling.labels": ("Labels",),
    "selective.report": ("Report",),
    "tagging.tagger": ("Tagger",),
    "tagging.tags": ("Tags",),
    "attention.functions": ("multifocal_attention", "multifocal_attention_vjp", "soft_top_k"),
    "attention.torch_layers": ("MultifocalAttention", "scaled_dot_product_attention"),
    "linking.linker": ("EntityLinker",),
    "linking.decisions": ("Decision",),
    "io.corpora.corpus": ("Corpus", "read_corpus"),
    "io.corpora.write_tags": ("write_tags",),
    "io.models.files": ("load", "save"),
    "io.tables.reader": ("read_table",),
    "io.tables.sheet": ("Sheet",),
    "workflows.groups": ("bound_groups",),
    "workflows.label": ("label_file",),
    "workflows.label_summary": ("LabelSummary",),
    "workflows.marginals": ("read_marginals",),
    "workflows.tag.job": ("tag_file",),
    "workflows.tag.summary": ("TagSummary",),
}

__all__ = [*(name for names in _HOMES.values() for name in names), "plot"]


def __getattr__(name: str) -> _Any:
    if name == "plot":
        return _import_module(".plot", __name__)
    for module, names in _HOMES.items():
        if name in names:
            return getattr(_import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
