"""How taggers are stored."""

from typing import TYPE_CHECKING

from ..kind import Kind, is_array

if TYPE_CHECKING:
    from ....tagging.chain.crf import Chains
    from ....tagging.lexicon import Lexicon


def _lexicon_is_sound(lexicon: "Lexicon") -> bool:
    from ....tagging.lexicon import CLUSTERS

    clusters = lexicon.clusters
    return bool(
        is_array(clusters, "i", 2)
        and clusters.shape == (len(lexicon.vectors), len(CLUSTERS))
        and 0 < len(clusters) == len(lexicon.capitals)
        and ((clusters >= 0) & (clusters <= CLUSTERS)).all()
    )


def _counts_up(codes: dict) -> bool:
    return all(type(code) is int and code == i for i, code in enumerate(codes.values()))


def _chains_are_sound(chains: "Chains") -> bool:
    return (
        is_array(chains.weights, "f", 3)
        and chains.weights.size > 0
        and all(map(_counts_up, chains.vocabulary.values()))
    )


KINDS = {
    "copied_sentences": Kind("probkern.tagging.notices:CopiedSentences", "count"),
    "partly_tagged": Kind("probkern.tagging.notices:PartlyTagged"),
    "Tagger": Kind(
        "probkern.tagging.tagger:Tagger",
        arguments="precision confidence method per_class random_state",
        state="classes_ report_ _fitted",
        optional="_column",
    ),
    "fitted_tagger": Kind(
        "probkern.tagging.fitting:Fitted",
        arguments="goal lexicon splitter chains tables cuts seen sampled profile caution",
    ),
    "lexicon": Kind(
        "probkern.tagging.lexicon:Lexicon",
        arguments="words vectors clusters capitals affixes",
        is_sound=_lexicon_is_sound,
    ),
    "splitter": Kind(
        "probkern.tagging.tokenisation:Splitter", arguments="known contractions clitics marks"
    ),
    "chains": Kind(
        "probkern.tagging.chain.crf:Chains",
        arguments="vocabulary weights",
        is_sound=_chains_are_sound,
    ),
    "word_tables": Kind(
        "probkern.tagging.word_bounds:WordTables", arguments="units counts lower pairs"
    ),
}
