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
    ],
)
def test_layouts(tmp_path, text):
    assert read(tmp_path, text) == {"run": ["NOUN", "VERB"], "New York": ["PROPN"], ",": ["PUNCT"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no tags"),
        ("run\nwalk\n", "has no tags"),
        ("run\tVERB\n\tNOUN\n", "line 2: no word"),
        ("1\trun\t_\tVERB" + "\t_" * 6 + "\n", "looks like CoNLL-U"),
        ("NOUN\tdog\nVERB\trun\n", "each tag before its word"),
        ('{"run": ["NOUN", "VERB"]}', "looks like JSON"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)
