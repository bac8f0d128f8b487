"""How kernel learners are stored."""

from ..kind import Kind

KINDS = {
    "RandomFeatures": Kind(
        "probkern.learners.random_features:RandomFeatures",
        arguments="kernel n_draws",
        state="n_features_in_ kernel_ offset_ _n_features_out",
        optional="feature_names_in_",
    ),
    "ShrinkingGradientRegressor": Kind(
        "probkern.learners.shrinking.regressor:ShrinkingGradientRegressor",
        arguments="kernel method n_draws batch_size learning_rate center random_state",
        state="n_features_in_ kernel_ kernel_mean_ offset_ intercept_ n_shrinks_ _n_first _rows "
        "_targets _gamma _steps _next_draw _coefficients _alpha",
        optional="feature_names_in_",
    ),
    "SVMClassifier": Kind(
        "probkern.learners.svm.classifier:SVMClassifier",
        arguments="kernel C class_weight tol",
        state="n_features_in_ kernel_ kernel_mean_ offset_ classes_ support_ alpha_norm_ margin_ "
        "_n_rows _n_dropped _starts _coefficients _intercepts _vectors _duels=_pair_fits _choices",
        optional="feature_names_in_",
    ),
    "NystromClassifier": Kind(
        "probkern.learners.nystrom.estimators:NystromClassifier",
        arguments="kernel n_centers centers ridge random_state",
        state="n_features_in_ kernel_ kernel_mean_ offset_ _centres _shift _width=_n_outputs _sums _kept "
        "_ridge classes_",
        optional="feature_names_in_ _solution",
    ),
    "NystromRegressor": Kind(
        "probkern.learners.nystrom.estimators:NystromRegressor",
        arguments="kernel n_centers centers ridge random_state",
        state="n_features_in_ kernel_ kernel_mean_ offset_ _centres _shift _width=_n_outputs _sums _kept "
        "_ridge _origin _unit",
        optional="feature_names_in_ _solution",
    ),
    "solution": Kind(
        "probkern.learners.nystrom.moments:Solution", arguments="weights intercepts ridge noise"
    ),
    "duel": Kind(
        "probkern.learners.svm.margin_bound:PairFit", arguments="norm intercept trace margins"
    ),
    "GPRegressor": Kind(
        "probkern.learners.gp.regressor:GPRegressor",
        arguments="kernel noise scale tune_kernel center",
        state="n_features_in_ kernel_ kernel_mean_ offset_ scale_ noise_ log_marginal_likelihood_ "
        "_mean _unit _factor _coefficients _rows",
        optional="feature_names_in_",
    ),
    "GPClassifier": Kind(
        "probkern.learners.gp.classifier:GPClassifier",
        arguments="kernel scale tune_kernel",
        state="n_features_in_ kernel_ kernel_mean_ offset_ classes_ scale_ log_marginal_likelihood_ "
        "_codes _rows _posteriors",
        optional="feature_names_in_",
    ),
    "posterior": Kind(
        "probkern.learners.gp.probit:Posterior",
        arguments="log_evidence=log_marginal_likelihood b W",
    ),
}
