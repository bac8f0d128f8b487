"""How taggers are stored."""

import re
from typing import TYPE_CHECKING

from ..kind import Codes, Fields, Kind, is_array

if TYPE_CHECKING:
    from ....tagging.chain.crf import Chains
    from ....tagging.lexicon import Lexicon
    from ....tagging.tokenisation.tokeniser import LearntTokeniser

_TOKENISATION = "probkern.tagging.tokenisation"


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


def _tokeniser_is_sound(tokeniser: "LearntTokeniser") -> bool:
    return all(is_array(words.keys, "u", 1) for words in tokeniser.lists) and all(
        is_array(chain.keys, "u", 1)
        and is_array(chain.weights, "f", 2)
        and chain.weights.shape == (chain.keys.size + 1, n_states)
        for chain, n_states in ((tokeniser.word_chain, 4), (tokeniser.end_chain, 2))
    )


def _units_from_phrases(fields: Fields) -> Fields:
    """Format 1 named each unit in English. This wording is that of the stored files."""
    from ....tagging.word_units import Level, UnitNumbers

    patterns = {
        Level.WORD: r"the word (.*)",
        Level.FINE_CLUSTER: r"a (\w+) of fine cluster (\d+)",
        Level.COARSE_CLUSTER: r"a (\w+) of coarse cluster (\d+)",
        Level.ENDING: r"a (\w+) shaped (.{1,5}) that ends in (.*)",
        Level.SHAPE: r"a (\w+) shaped (.{1,5})",
        Level.KIND: r"any other (\w+)",
    }
    units: UnitNumbers = {}
    for level, pattern in patterns.items():
        units[level] = {}
        for match in filter(None, map(re.compile(pattern, re.DOTALL).fullmatch, fields["units"])):
            number = fields["units"][match[0]]
            if level in (Level.WORD, Level.KIND):
                units[level][match[1]] = number
            elif level in (Level.FINE_CLUSTER, Level.COARSE_CLUSTER):
                units[level][match[1], int(match[2])] = number
            else:
                units[level][match.groups()] = number
    if sum(map(len, units.values())) != len(fields["units"]):
        raise ValueError("it holds an unknown class of words")
    return fields | {"units": units}


KINDS = {
    "copied_sentences": Kind("probkern.tagging.notices:CopiedSentences", "count"),
    "partly_tagged": Kind("probkern.tagging.notices:PartlyTagged"),
    "cut_by_rules": Kind("probkern.tagging.notices:CutByRules"),
    "cuts_not_audited": Kind("probkern.tagging.notices:CutsNotAudited"),
    "no_raw_text": Kind("probkern.tagging.notices:NoRawText", "count"),
    "lexicon_from_sample": Kind("probkern.tagging.notices:LexiconFromSample", "count"),
    "unmatched_lexicon": Kind("probkern.tagging.notices:UnmatchedLexicon", "tags"),
    "Tagger": Kind(
        "probkern.tagging.tagger:Tagger",
        arguments="precision confidence method per_class random_state",
        state="classes_ report_ _fitted",
        optional="_column",
    ),
    "fitted_tagger": Kind(
        "probkern.tagging.fitting:Fitted",
        arguments="goal lexicon splitter=tokeniser chains tables cuts=thresholds seen sampled "
        "profile caution without_punctuation raw",
        format_1_defaults={"without_punctuation": None, "raw": {}},
    ),
    "lexicon": Kind(
        "probkern.tagging.lexicon:Lexicon",
        arguments="words vectors clusters capitals affixes dictionary",
        format_1_defaults={"dictionary": None},
        is_sound=_lexicon_is_sound,
    ),
    "splitter": Kind(
        "probkern.tagging.tokenisation.rules:Rules", arguments="known contractions clitics marks"
    ),
    "tag_dictionary": Kind("probkern.tagging.dictionary:TagDictionary", "classes allowed tags"),
    "tag_calibration": Kind(
        "probkern.tagging.calibration.thresholds:Calibration",
        arguments="thresholds report without_punctuation profile",
    ),
    "tokeniser": Kind(
        f"{_TOKENISATION}.tokeniser:LearntTokeniser",
        arguments="writing lists word_chain expansions joins endings end_chain",
        is_sound=_tokeniser_is_sound,
    ),
    "writing": Kind(
        f"{_TOKENISATION}.word_ends:Writing", "parts_letters is_unspaced spaces_in_words"
    ),
    "word_list": Kind(f"{_TOKENISATION}.word_ends:WordList", "keys owners"),
    "expansions": Kind(f"{_TOKENISATION}.multiword:Expansions", "counts"),
    "joins": Kind(f"{_TOKENISATION}.multiword:Joins", "votes"),
    "sentence_endings": Kind(f"{_TOKENISATION}.sentence_ends:Endings", "are_unmarked mean_length"),
    "hashed_chain": Kind("probkern.tagging.chain.hashed:HashedChain", "keys weights"),
    "chains": Kind(
        "probkern.tagging.chain.crf:Chains",
        arguments="vocabulary weights",
        is_sound=_chains_are_sound,
    ),
    "word_tables": Kind(
        "probkern.tagging.word_bounds:WordTables",
        arguments="units counts lower pairs",
        from_format_1=_units_from_phrases,
    ),
}

CODES = {
    "cut": Codes(f"{_TOKENISATION}.tokens:Cut", "given=GIVEN words=WORDS sentences=SENTENCES"),
    "word_level": Codes(
        "probkern.tagging.word_units:Level",
        "word=WORD fine_cluster=FINE_CLUSTER coarse_cluster=COARSE_CLUSTER ending=ENDING "
        "shape=SHAPE kind=KIND",
    ),
}
