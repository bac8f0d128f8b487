import numpy as np

import probkern as pk
from probkern.io.models.kinds import KINDS
from probkern.tagging.word_units import Level, find_unit

PHRASES = [
    "the word a word shaped a",
    "a word of fine cluster 127",
    "a number of coarse cluster 3",
    "a word shaped a a that ends in  b",
    "a sign shaped \n",
    "any other number",
]


def test_stored_phrases_are_read_into_the_units_that_say_them():
    stored = {phrase: number for number, phrase in enumerate(PHRASES, 1)}
    units = KINDS["word_tables"].from_format_1({"units": stored})["units"]
    found = [find_unit(units, number) for number in range(1, 8)]
    assert [unit.level for unit in found] == [*Level, None]
    assert [str(unit) for unit in found] == [*PHRASES, "any word"]
    assert (found[1].key, found[3].key) == (("word", 127), ("word", "a a", " b"))


def test_units_survive_a_model_file(tmp_path):
    sentences = [["add", str(7 * i), f"Word{i}x", "!" * (i % 9 + 1)] for i in range(200)]
    tagger = pk.Tagger(0.8, method="bounds").fit(sentences, [["VERB", "NUM", "X", "PUNCT"]] * 200)
    pk.save(tagger, tmp_path / "model.zip")
    text = [["add", "9999", "Other1x", "?"]]
    before, after = tagger.label(text), pk.load(tmp_path / "model.zip").label(text)
    assert [after.support(0, i) for i in range(4)] == [before.support(0, i) for i in range(4)]
    assert "a number shaped 0" in after.support(0, 1)
    assert np.array_equal(after.bounds, before.bounds)
