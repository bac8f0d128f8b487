import random
import unicodedata
from itertools import pairwise, product

import numpy as np
import pytest

import probkern as pk
from probkern._core.learners.chain import find_keys, number_keys
from probkern.tagging.chain.hashed import HashedChain
from probkern.tagging.tokenisation import running_text, word_ends
from probkern.tagging.tokenisation.characters import Characters
from probkern.tagging.tokenisation.learning import learn_tokeniser
from probkern.tagging.tokenisation.rules import Rules
from probkern.tagging.tokenisation.tokens import Cut, Token, Words, text_of, word_keys
from tests.tagging.language import conllu, raw, unspaced


def parsed(line):
    """| parts tokens with no space between, _ is a space in a word, and au=à+le is one token."""
    tokens = []
    for chunk in line.split():
        for piece in chunk.split("|"):
            surface, _, words = piece.replace("_", " ").partition("=")
            tokens.append((surface, [(word, "X") for word in (words or surface).split("+")], False))
        tokens[-1] = (*tokens[-1][:2], True)
    return tokens


def learnt(sentences):
    tokens = ([Token(s, tuple(w for w, _ in own), gap) for s, own, gap in t] for t in sentences)
    return learn_tokeniser(
        [Words(Words.of(own, Cut.GIVEN), own, shows_spaces=True) for own in tokens]
    )


def each(pattern, *choices):
    return [pattern.format(*words) for words in product(*map(str.split, choices))]


def test_a_heading_ends_before_a_capital():
    headings = each("{} {}", "Chapter Part Book", "one two three four")
    prose = each("{} saw {} there|.", "We They You I", "Ann Bob Eve Tom them it us")
    tokeniser = learnt(map(parsed, [*headings, *prose]))
    assert not tokeniser.endings.are_unmarked
    assert tokeniser.sentence_ends(["Part two We saw Eve there."]) == [[8, 26]]


CASES = {
    "contractions": (
        each("{} va au=à+le {} avec l'|ami|.", "Il Elle", "parc port lac"),
        ["Au=À+le bois|, l'|oiseau va au=à+le nid|.", "Il va|!"],
    ),
    "clitics that spell their token": (
        [
            f"{who} {verb}n't={verb}+n't go|."
            for who in ("I", "You")
            for verb in ("did", "ca", "wo")
        ],
        ["They shouldn't=should+n't stay|."],
    ),
    "suffixed pronouns": (
        [
            f"Quiero {verb}lo={verb}+lo solo|."
            for verb in ["hacer", "comer", "beber", "leer", "tener", "poner"]
        ],
        ["Quiero venderlo=vender+lo solo|."],
    ),
    "prefixes and an unwritten article": (
        [
            f"הוא גר ב{w}=ב+ה+{w} ו{v}=ו+{v}|."
            for w in ("בית", "עיר", "כפר", "דירה")
            for v in ("שר", "עובד", "לומד")
        ],
        ["הוא גר בחדר=ב+ה+חדר ואוכל=ו+אוכל|."],
    ),
    "words with spaces": (
        each("{} {} sách mới|.", "Sinh_viên Tôi Giáo_viên", "mua nghiên_cứu"),
        ["Tôi nghiên_cứu sách|.", "Sinh_viên mua sách mới|."],
    ),
    "danda and vowel signs": (
        each("{} {} है|।", "वह राम सीता", "किताबें अच्छी"),
        ["लड़की पढ़ती है|।", "वह है|।"],
    ),
    "Ethiopic": (each("{} {}|።", "ልጁ እሷ እሱ", "መጣ ሄደ"), ["አበበ በላ|።", "እሷ መጣች|።"]),
    "no sentence marks": (
        each("{}|{}|{}|ครับ", "ผม เขา เรา", "กิน ชอบ", "ข้าว ปลา"),
        ["เขา|ชอบ|ข้าว|ครับ", "ผม|กิน|ปลา|ครับ"],
    ),
    "what the sample lacks": (
        each("{} {}|.", "Dogs Cats Owls", "run sleep"),
        [
            "See https://a.org/b-c?d (|1,500.25|) or me@b.org|, Mr. Li 👩\u200d🔧|🇳🇱|🇫🇷|?",
            "Yes|!",
        ],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_few_sentences_teach_words_and_sentence_ends(case):
    sample, wanted = ([*map(parsed, lines)] for lines in CASES[case])
    text = " ".join(map(raw, wanted))
    found = [words for _, words in running_text.split_paragraphs([(1, text)], learnt(sample))]
    assert [[(t.surface, list(t.words)) for t in words.tokens] for words in found] == [
        [(surface, [word for word, _ in words]) for surface, words, _ in own] for own in wanted
    ]


def test_a_spans_probability_agrees_with_enumeration():
    tokeniser, rng = learnt(unspaced(8, 0)), np.random.default_rng(0)
    keys = tokeniser.word_chain.keys
    chain = HashedChain(keys, rng.standard_normal((keys.size + 1, 4), np.float32) / 4)
    units = word_ends.Units(
        Characters([raw(unspaced(8, 0)[0])[:3] + "一丁七。"]), tokeniser.writing
    )
    positions = units.positions(tokeniser.lists)
    scores = chain.weights[find_keys(keys, positions.features)].sum(axis=1) + positions.priors
    n, masses = len(scores), {}
    for inner in product((0, 1), repeat=n - 1):
        cuts = (1, *inner, 1)
        masses[cuts] = np.exp(sum(float(scores[i, 2 * cuts[i] + cuts[i + 1]]) for i in range(n)))
    starts, stops, chances = units.spans(chain.marginals(positions, word_ends.STEPS))
    for a, b, chance in zip(starts - starts[0], stops - starts[0], chances, strict=True):
        fitting = (m for cuts, m in masses.items() if cuts[a : b + 1] == (1, *[0] * (b - a - 1), 1))
        assert chance == pytest.approx(sum(fitting) / sum(masses.values()), rel=1e-3)
    assert (stops - starts).max() > 1


def test_the_hash_tables_agree_with_a_dict():
    hashes = np.random.default_rng(0).integers(40, size=(30, 3)).astype(np.uint64) << np.uint64(27)
    keys, numbers = number_keys(hashes[:15])
    places = {key: i for i, key in enumerate(dict.fromkeys(hashes[:15].ravel().tolist()))}
    assert keys.tolist() == [*places]
    expected = [[places.get(key, len(places)) for key in row] for row in hashes.tolist()]
    assert (numbers.tolist(), find_keys(keys, hashes).tolist()) == (expected[:15], expected)


@pytest.mark.parametrize(
    "case",
    ["contractions", "prefixes and an unwritten article", "words with spaces", "no sentence marks"],
)
def test_nothing_is_lost_whatever_the_text_and_its_batches(case, monkeypatch):
    tokeniser, rng = learnt(map(parsed, CASES[case][0])), random.Random(0)
    parts = [*"aİß.'-/@1猫。ב!_#\u0301\u200d\u00a0👍\n", "  ", " ", " ", "au", "กิน", "ครับ", "\n\n"]
    text = unicodedata.normalize("NFC", "".join(rng.choices(parts, k=3_000)) + "กิน" * 1_200)
    lines = list(enumerate(text.split("\n"), 1))
    whole = list(running_text.split_paragraphs(lines, tokeniser))
    tokens = [token for _, words in whole for token in words.tokens]
    assert text_of(tokens) == " ".join(text.split())
    assert all(word and word == word.strip() for _, words in whole for word in words)
    assert all(words.tokens[0].surface.split()[0] in lines[n - 1][1] for n, words in whole)
    monkeypatch.setattr(running_text, "BATCH", 300)
    in_batches = list(running_text.split_paragraphs(lines, tokeniser))
    assert text_of(token for _, words in in_batches for token in words.tokens) == text_of(tokens)
    assert in_batches[: len(whole) - 3] == whole[:-3]


def test_a_word_that_a_line_break_parts_is_doubtful():
    tokeniser = learnt(map(parsed, CASES["no sentence marks"][0]))
    whole, wrapped = tokeniser.split(["เขาชอบข้าวครับ", "เขาชอบข้ าวครับ"], Cut.WORDS)
    assert wrapped == ["เขา", "ชอบ", "ข้", "าว", "ครับ"]
    assert max(wrapped.chances.values[2:4]) < 0.2 < 0.8 < min(whole.chances.values)


def test_raw_text_comes_from_either_record(tmp_path):
    sample, path = [*map(parsed, CASES["contractions"][0])], tmp_path / "sample.conllu"

    def read(content):
        path.write_text(content, encoding="utf-8")
        return pk.read_corpus(path).sentences

    both = learn_tokeniser(read(conllu(sample)))
    for options in ({"text": False}, {"spaces": False}):
        assert learn_tokeniser(read(conllu(sample, **options))).fingerprint == both.fingerprint
    assert isinstance(learn_tokeniser(read(conllu(sample, text=False, spaces=False))), Rules)
    # A text that the words do not spell gives way to SpaceAfter, and alone is no raw text.
    assert (
        learn_tokeniser(read(conllu(sample).replace("= Il", "= On"))).fingerprint
        == both.fingerprint
    )
    alone = read(conllu(sample, spaces=False).replace("= Il", "= On"))
    assert [words.shows_spaces for words in alone] == [False] * 3 + [True] * 3


def test_words_of_an_unspaced_script_show_their_raw_text_by_themselves():
    sample = unspaced(30, 0)
    tokeniser = learn_tokeniser([[surface for surface, _, _ in own] for own in sample])
    assert tokeniser.fingerprint == learnt(sample).fingerprint


def test_the_words_of_a_token_are_placed_by_what_they_spell():
    tokens = [
        Token("ובבית", ("ו", "ב", "ה_", "בית")),
        Token("Del", ("De", "el")),
        Token("1 2", ("1 2",)),
    ]
    spans = [(start, stop) for start, stop, _ in word_keys(tokens)]
    assert spans == [(0, 1), (1, 2), *pairwise([1, 2, 5, 7, 8, 10])]


def test_wrapped_lines_are_told_from_sentences_with_no_marks(tmp_path):
    sample = [*map(parsed, CASES["no sentence marks"][0])]
    (tmp_path / "sample.conllu").write_text(conllu(sample), encoding="utf-8")
    like = pk.read_corpus(tmp_path / "sample.conllu")
    running = " ".join(map(raw, sample * 3))
    wrapped = [running[i : i + 25] for i in range(0, len(running), 25)]
    for lines, found in ((wrapped, "prose"), ([running], "prose"), (running.split(), "lines")):
        (tmp_path / "text.txt").write_text("\n".join(lines), encoding="utf-8")
        assert pk.read_corpus(tmp_path / "text.txt", like=like).format == found
