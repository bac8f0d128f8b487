"""How priors and kernels are stored."""

from typing import TYPE_CHECKING

from ..kind import Kind, is_array

if TYPE_CHECKING:
    from ....kernels.graph.arcs import Graph

# scikit-learn's own names, which its promise of compatibility keeps.
_STANDARD_KERNELS = {
    "CompoundKernel": "kernels",
    "ConstantKernel": "constant_value constant_value_bounds",
    "DotProduct": "sigma_0 sigma_0_bounds",
    "ExpSineSquared": "length_scale periodicity length_scale_bounds periodicity_bounds",
    "Exponentiation": "kernel exponent",
    "Matern": "length_scale length_scale_bounds nu",
    "PairwiseKernel": "gamma gamma_bounds metric pairwise_kernels_kwargs",
    "Product": "k1 k2",
    "RBF": "length_scale length_scale_bounds",
    "RationalQuadratic": "length_scale alpha length_scale_bounds alpha_bounds",
    "Sum": "k1 k2",
    "WhiteKernel": "noise_level noise_level_bounds",
}


def _network_is_sound(network: "Graph") -> bool:
    """A graph tests its own indices as it is built, so only its types are tested here."""
    if not is_array(network.targets, "u", 1):
        return False
    values = network.values
    if values is None:
        return True
    return is_array(values, "f", 1) and bool(((values >= 0) & (values < float("inf"))).all())


KINDS = {
    **{
        name: Kind(f"sklearn.gaussian_process.kernels:{name}", arguments)
        for name, arguments in _STANDARD_KERNELS.items()
    },
    "Bernoulli": Kind("probkern.priors:Bernoulli", arguments="p shape"),
    "Beta": Kind("probkern.priors:Beta", arguments="a b shape"),
    "Dirichlet": Kind("probkern.priors:Dirichlet", arguments="alpha shape"),
    "Gamma": Kind("probkern.priors:Gamma", arguments="a rate shape"),
    "Normal": Kind("probkern.priors:Normal", arguments="mean std shape"),
    "DeepKernel": Kind(
        "probkern.kernels.deep.kernel:DeepKernel",
        arguments="widths activation bias bias_bounds weight_variance weight_variance_bounds "
        "bias_variance bias_variance_bounds tangent normalize n_draws random_state",
        format_1_defaults={
            "weight_variance": 1.0,
            "weight_variance_bounds": None,
            "bias_variance": 0.0,
            "bias_variance_bounds": None,
            "tangent": False,
        },
    ),
    "MondrianKernel": Kind(
        "probkern.kernels.mondrian.kernel:MondrianKernel",
        arguments="rate rate_bounds n_draws random_state",
    ),
    "ScaledKernel": Kind(
        "probkern.kernels.scaled.kernel:ScaledKernel", arguments="kernel scales scales_bounds"
    ),
    "CascadeKernel": Kind(
        "probkern.kernels.cascades.kernel:CascadeKernel",
        arguments=(
            "graph model prior recovery output shared max_steps log1p normalize n_draws random_state"
        ),
        format_1_defaults={"recovery": None},
    ),
    "DegreeKernel": Kind(
        "probkern.kernels.cascades.degrees:DegreeKernel",
        arguments="graph length_scale length_scale_bounds n_draws random_state",
    ),
    "NodeKernel": Kind(
        "probkern.kernels.nodes.kernel:NodeKernel",
        arguments="graph features weight own_variance neighbour_variance propagated_variance "
        "variance_bounds normalize n_draws random_state",
    ),
    "network": Kind(
        "probkern.kernels.graph.arcs:Graph",
        arguments="labels starts targets attribute values",
        is_sound=_network_is_sound,
    ),
    # Listed so that saving it names its function as the cause.
    "ModelKernel": Kind(
        "probkern.kernels.model.kernel:ModelKernel",
        arguments="f prior tune normalize n_draws random_state",
    ),
    "ConvKernel": Kind(
        "probkern.kernels.conv.kernel:ConvKernel",
        arguments="shape layers patches normalize n_draws random_state",
    ),
    "ConvLayer": Kind(
        "probkern.kernels.conv.layer:ConvLayer",
        arguments="patch pool channels stride activation pooling threshold both_signs",
    ),
    "patches": Kind("probkern.kernels.conv.patches:Patches", arguments="bank patch floor"),
    "centroids": Kind("probkern.kernels.conv.patches:Centroids", arguments="bank patch floor"),
    "LikelihoodKernel": Kind(
        "probkern.kernels.likelihood.kernel:LikelihoodKernel",
        arguments="prior log_density noise tune normalize n_draws random_state",
    ),
}
