from itertools import product

from probkern.tagging.tokenisation.rules import learn_rules
from probkern.tagging.tokenisation.tokens import Token, Words


def test_tokenising_follows_the_labelled_sentences():
    def split(sentences, text):
        return " ".join(
            word for token in learn_rules(sentences).tokens(text) for word in token.words
        )

    text = "Prof. Li doesn't re-use (1,500) l'eau: see a.b@c.org, au U.S. ball."
    assert (
        split([], text)
        == "Prof . Li doesn't re-use ( 1,500 ) l'eau : see a.b@c.org , au U.S. ball ."
    )
    french = Words(["à", "le"], [Token("au", ("à", "le"))])
    assert (
        split([["Prof.", "do", "n't", "-", "l'"], french], text)
        == "Prof. Li does n't re - use ( 1,500 ) l' eau : see a.b@c.org , à le U.S. ball ."
    )
    assert split([["我们", "喜欢"]], "我们喜欢猫。") == "我们 喜欢 猫 。"


def test_tokenising_never_loses_a_character():
    tokeniser = learn_rules([["a.", "n't", "'s", "-", "İ", "l'"]])
    for letters in product("aİ.'-/@1猫\u0301", repeat=3):
        text = "".join(letters) + " " + "".join(letters) * 2 + " " + "".join(letters) * 70
        tokens = tokeniser.tokens(text)
        assert "".join(t.surface + " " * t.space_after for t in tokens) == text + " "
        assert all(word for token in tokens for word in token.words)
