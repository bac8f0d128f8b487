"""The classes that a model file may hold, and the attributes of each.

The names here are the file format. Renaming a kind, an argument or an attribute needs a new format
version and a migration; a class may move, since its place is never stored. The arguments are those of
each constructor, and tests/surface.txt lists them so that none changes unnoticed.
"""

from importlib import import_module
from typing import Any, NamedTuple


class Kind(NamedTuple):
    place: str  # "module:class"
    state: tuple[str, ...] = ()  # what is kept besides the constructor's arguments
    optional: tuple[str, ...] = ()

    def find(self) -> Any:
        module, name = self.place.split(":")
        return getattr(import_module(module), name)


def _ours(place: str, state: str = "", optional: str = "") -> Kind:
    return Kind(f"probkern.{place}", tuple(state.split()), tuple(optional.split()))


def _learner(place: str, state: str, optional: str = "") -> Kind:
    shared = "n_features_in_ kernel_ kernel_mean_ offset_"
    return _ours(f"learners.{place}", f"{shared} {state}", f"feature_names_in_ {optional}")


_NYSTROM = "_centres _shift _width _sums _kept _ridge"
_PRIORS = "Bernoulli Beta Dirichlet Gamma Normal"
_STANDARD_KERNELS = (
    "CompoundKernel ConstantKernel DotProduct ExpSineSquared Exponentiation Matern PairwiseKernel "
    "Product RBF RationalQuadratic Sum WhiteKernel"
)

# Public classes go by their own names, and their parts by names in lower case.
KINDS: dict[str, Kind] = {
    **{name: _ours(f"priors:{name}") for name in _PRIORS.split()},
    **{
        name: Kind(f"sklearn.gaussian_process.kernels:{name}") for name in _STANDARD_KERNELS.split()
    },
    "DeepKernel": _ours("kernels.deep:DeepKernel"),
    "CascadeKernel": _ours("kernels.cascades.kernel:CascadeKernel"),
    "DegreeKernel": _ours("kernels.cascades.degrees:DegreeKernel"),
    "network": _ours("kernels.cascades.network:Network"),
    "ModelKernel": _ours("kernels.model:ModelKernel"),  # so that saving it names its function
    "ConvKernel": _ours("kernels.conv:ConvKernel"),
    "ConvLayer": _ours("kernels.conv_layer:ConvLayer"),
    "patches": _ours("kernels.conv_patches:Patches"),
    "LikelihoodKernel": _ours("kernels.likelihood:LikelihoodKernel"),
    "RandomFeatures": _ours(
        "learners.random_features:RandomFeatures",
        "n_features_in_ kernel_ offset_ _n_features_out",
        "feature_names_in_",
    ),
    "ShrinkingGradientRegressor": _learner(
        "shrinking:ShrinkingGradientRegressor",
        "intercept_ n_shrinks_ _n_first _rows _targets _gamma _steps _next_draw _coefficients _alpha",
    ),
    "SVMClassifier": _learner(
        "svm:SVMClassifier",
        "classes_ support_ alpha_norm_ margin_ _n_rows _n_dropped _starts _coefficients "
        "_intercepts _vectors _duels _choices",
    ),
    "NystromClassifier": _learner("nystrom:NystromClassifier", f"{_NYSTROM} classes_", "_solution"),
    "NystromRegressor": _learner(
        "nystrom:NystromRegressor", f"{_NYSTROM} _origin _unit", "_solution"
    ),
    "solution": _ours("learners.moments:Solution"),
    "duel": _ours("learners.margin_bound:Duel"),
    "GPRegressor": _learner(
        "gp_regressor:GPRegressor",
        "scale_ noise_ log_marginal_likelihood_ _mean _unit _factor _coefficients _rows",
    ),
    "GPClassifier": _learner(
        "gp_classifier:GPClassifier",
        "classes_ scale_ log_marginal_likelihood_ _codes _rows _posteriors",
    ),
    "posterior": _ours("learners.probit:Posterior"),
    "Marginals": _ours("bounds.marginals:Marginals", "variables states target confidence _solver"),
    "SequenceMarginals": _ours(
        "bounds.sequences:SequenceMarginals", "words tags _domain _word_tag _by_words _pairs"
    ),
    "solver": _ours("bounds.solver:Solver"),
    "table": _ours("bounds.tables:Table"),
    "slack": _ours("bounds.agreement:Slack"),
    "domain": _ours("bounds.domain:Domain"),
    "EntityLinker": _ours("linking.linker:EntityLinker", "local_weights_ pair_weights_ _memory"),
    "Report": _ours("labelling.report:Report"),
    "figures": _ours("labelling.report:Figures"),
    "goal": _ours("labelling.promises:Goal"),
    "Labeller": _ours(
        "labelling.labeller:Labeller",
        "classes_ n_features_in_ report_ _fitted",
        "feature_names_in_",
    ),
    "fitted_labeller": _ours("labelling.fitting:Fitted"),
    "column": _ours("labelling.columns:Column"),
    "view": _ours("labelling.support:View"),
    "counted": _ours("labelling.support:Counted"),
    "rule": _ours("labelling.calibrated:Rule"),
    "copies": _ours("labelling.copies:Copies"),
    "own_models": _ours("labelling.own_model:OwnModels"),
    "ensemble": _ours("labelling.ensemble:Ensemble"),
    "forests": _ours("labelling.forest:Forests"),
    "linear": _ours("labelling.linear:Linear"),
    "axes": _ours("labelling.distances:Axes"),
    "ridge": _ours("labelling.distances:Ridge"),
    "Tagger": _ours("labelling.tagging.tagger:Tagger", "classes_ report_ _fitted", "_column"),
    "fitted_tagger": _ours("labelling.tagging.fitting:Fitted"),
    "lexicon": _ours("labelling.tagging.lexicon:Lexicon"),
    "splitter": _ours("labelling.tagging.splitting:Splitter"),
    "chains": _ours("labelling.tagging.crf:Chains"),
    "word_tables": _ours("labelling.tagging.word_bounds:WordTables"),
    "spread": _ours("labelling.distances:Spread"),
}
_BY_PLACE = {kind.place: name for name, kind in KINDS.items()}


def kind_of(value: Any) -> str | None:
    """None for any other class, a subclass of these included."""
    return _BY_PLACE.get(f"{type(value).__module__}:{type(value).__qualname__}")
