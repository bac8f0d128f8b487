"""How entity linkers are stored."""

from ..kind import Kind

KINDS = {
    "EntityLinker": Kind(
        "probkern.linking.linker:EntityLinker",
        arguments="k beta remember n_epochs learning_rate random_state",
        state="local_weights_ pair_weights_ _memory",
    ),
}
