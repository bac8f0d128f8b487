import pytest

from probkern.io.corpora.lexicon_file import read_lexicon

KNOWN = {"NOUN", "VERB", "PUNCT", "PROPN"}


def read(tmp_path, text):
    (tmp_path / "lexicon").write_text(text, encoding="utf-8")
    return read_lexicon(tmp_path / "lexicon", None, KNOWN)[0]


@pytest.mark.parametrize(
    "text",
    [
        "run\tNOUN VERB\nNew York\tPROPN\n,\tPUNCT\n",
        "# my words\nword\ttags\nrun\tNOUN\t12\n\nNew York\tPROPN\t3\n,\tPUNCT\t9\nrun\tVERB\t40\n",
        "run NOUN,VERB\r\nNew York PROPN\r\n, PUNCT\r\n",
        'word,tags\nrun,"NOUN, VERB"\nNew York,PROPN\n",",PUNCT\n,\n',
        "run;NOUN;VERB\nNew York;PROPN;\n,;PUNCT;\n",
        "run\tNOUN|VERB\nNew York  PROPN\n,\tPUNCT",
        "run: NOUN, VERB\nNew York: PROPN\n,: PUNCT\n",
        "run/NOUN\nrun/VERB\nNew York/PROPN\n,/PUNCT\n",
        "run\t['NOUN', 'VERB']\nNew York\t['PROPN']\n,\t['PUNCT']\n",
        "run\tnoun:12 verb:3\nNew York\tpropn:1\n,\tpunct:90\n",
        "form\tlemma\tPOS\nrun\trun\tNOUN\tok\nrun\trun\tVERB\tok\nNew York\tNY\tPROPN\tok\n,\t,\tPUNCT\n",
    ],
)
def test_layouts(tmp_path, text):
    assert read(tmp_path, text) == {"run": ["NOUN", "VERB"], "New York": ["PROPN"], ",": ["PUNCT"]}


def test_tags_that_the_sample_lacks_are_kept(tmp_path):
    assert read(tmp_path, "of course INTJ\nrun NOUN\n") == {"of course": ["INTJ"], "run": ["NOUN"]}
    assert read(tmp_path, "run\tn\tv\ndog\tn\n") == {"run": ["n", "v"], "dog": ["n"]}
    assert read(tmp_path, "run n,v\nwalk n,v\n") == {"run": ["n", "v"], "walk": ["n", "v"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no tags"),
        ("run\nwalk\n", "has no tags"),
        ("run\tVERB\n\tNOUN\n", "line 2: no word"),
        ("1\trun\t_\tVERB" + "\t_" * 6 + "\n", "looks like CoNLL-U"),
        ("NOUN\tdog\nVERB\trun\n", "each tag before its word"),
        ("1\tdog\tNOUN\n2\trun\tVERB\n", "a number before each word"),
        ('{"run": ["NOUN", "VERB"]}', "looks like JSON"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)
