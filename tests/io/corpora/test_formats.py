"""A file is read as what it is, or refused. Nothing is merged or dropped in silence."""

import bz2
import io
import json
import lzma
import zipfile

import pytest

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ROWS = [("The", "DET"), ("owls", "NOUN"), ("hoot", "VERB"), (".", "PUNCT")]
WORDS, TAGS = map(list, zip(*ROWS, strict=True))


def lines(pattern):
    rows = (pattern.format(i=i, word=word, tag=tag) for i, (word, tag) in enumerate(ROWS, 1))
    return "\n".join(rows) + "\n\n"


def packed():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<w:t>The owls hoot.</w:t>")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines("{i}\t{word}\t_\t{tag}\t{tag}\t_\t0\troot\t0\troot"), "CoNLL-X"),
        (lines("{i}\t{word}\t_\t_\t{tag}" + "\t_" * 9), "line 1: 14 columns"),
        ("-DOCSTART- -X- -X- O\n\n" + lines("{word} {tag} B-NP O"), "CoNLL-2003"),
        (lines("{word} {tag} B-NP O"), "a table"),
        (lines("{word} {tag} lemma{i}"), "a table"),
        (lines("{word}\t{tag}\t0\troot\tmore"), "a table"),
        ("sentence,word,tag\n" + lines("1,{word},{tag}"), "a table"),
        ('id,text\n1,"Well, owls hoot."\n2,Dogs bark at night.\n3,So do we.\n', "a table"),
        ("1\tThe owls hoot at night.\n2\tThe dogs bark at them.\n", "a table"),
        (lines("{tag}\t{word}"), "each tag before its word"),
        (lines("{tag},{word}"), "each tag before its word"),
        (lines("{i}\t{word}"), "a numbered list"),
        ("The_DT owls_NNS hoot_VBP ._.\n", "word_TAG"),
        ("The|DT owls|NNS hoot|VBP\n", r"word\|TAG"),
        ("The/DT/the owls/NNS/owl hoot/VBP/hoot\n", "several fields"),
        ("( (S (NP (DT The) (NNS owls))\n (VP (VBP hoot))))\n", "bracketed trees"),
        ('<?xml version="1.0"?>\n<s><w pos="DET">The</w></s>\n', "XML"),
        ("<!DOCTYPE html>\n<p>The owls hoot.</p>\n", "HTML"),
        ("<s>\n" + lines("{word}\t{tag}") + "</s>\n", "XML"),
        (json.dumps({"tokens": WORDS, "tags": TAGS}) + "\n", "JSON"),
        (json.dumps([{"text": "The owls hoot."}], indent=2), "JSON"),
        (json.dumps([ROWS], indent=1), "JSON"),
        (repr([ROWS]), "JSON"),
        ("{\\rtf1\\ansi The owls hoot.}", "RTF"),
        ("1\n00:00:01,000 --> 00:00:02,000\nThe owls hoot.\n", "subtitles"),
        (packed(), "not text"),
        (b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n", "not text"),
        (bz2.compress(b"The owls hoot.\n"), "not text"),
        (lzma.compress(b"The owls hoot.\n"), "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_another_format_is_refused(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "text",
    [
        "Well, owls hoot.\nYes, dogs bark.\nNo, cats purr.\n",
        "It cost 1,500 then.\nIt cost 2,500 later.\nIt costs 3,500 now.\n",
        "then I ran\nso I sat\nand I left\n",
        "THE OWLS HOOT\nTHE DOGS BARK\nWE ALL SLEEP\n",
        "[1] See the notes.\n[2] Or do not.\n",
        '["Hush," she said.]\nThe owls hoot.\n',
        "<ann> hello there\n<bob> hello to you\n",
        "(A) The owls hoot.\n(B) The dogs bark.\n",
        "# Owls hoot\n# Dogs bark\n",
        "猫好,狗也好。\n你好,我也好。\n他来,她也来。\n",
    ],
)
def test_text_that_looks_a_little_like_one_is_text(read, text):
    corpus = read(text)
    assert corpus.format == "lines"
    assert ["".join(words) for words in corpus.sentences] == text.replace(" ", "").split()


def test_a_named_format_is_taken_at_its_word(read):
    corpus = read("HAMLET\tTo be or not to be\nOPHELIA\tGood my lord and prince\n", format="lines")
    assert [words[0] for words in corpus.sentences] == ["HAMLET", "OPHELIA"]


@pytest.mark.parametrize(
    ("columns", "pattern"),
    [
        (
            "ID FORM UPOS LEMMA XPOS FEATS HEAD DEPREL DEPS MISC",
            "{i}\t{word}\t{tag}\tx" + "\t_" * 6,
        ),
        ("ID UPOS FORM", "{i}\t{tag}\t{word}"),
        (
            "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE",
            "{i}\t{word}\tx\t{tag}" + "\t_" * 6 + "\t*",
        ),
    ],
)
def test_declared_columns_are_read_by_name(read, columns, pattern):
    text = f"# global.columns = {columns}\n" + lines(pattern) * 2
    corpus = read(text)
    assert (corpus.sentences, corpus.tags) == ([WORDS] * 2, [TAGS] * 2)
    assert read(text, column="xpos").tags == [[None] * 4] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# global.columns = FORM UPOS\nThe\tDET\n", "line 1: global.columns must begin with ID"),
        (
            "# global.columns = ID FORM UPOS\n1\tThe\n",
            "line 2: 2 columns, but global.columns has 3",
        ),
        ("1\tThe" + "\t_" * 8 + "\n# global.columns = ID FORM\n", "line 2: .* inside a sentence"),
        ("1-2\tau" + "\t_" * 8 + "\n\n" + lines("{i}\t{word}" + "\t_" * 8), "line 1: this range"),
        (lines("{word};{tag}") + "Hush\tINTJ\n", "line 6: a tab, where the other lines"),
        ("The\tDET\n# sent_id = 2\t\nOwls\tNOUN\n", "line 2: a comment inside a sentence"),
    ],
)
def test_a_broken_sentence_is_refused(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "sentences"),
    [
        ('",PUNCT\nHush,INTJ\n",",PUNCT\n', [['"', "Hush", ","]]),
        ("# a note, with a comma\nOwls,NOUN\nhoot,VERB\n", [["Owls", "hoot"]]),
        ("# sent_id = 1\t\nOwls\tNOUN\n\t\n#a=b\tX\n", [["Owls"], ["#a=b"]]),
        ("The, DET\nowls, NOUN\n", [["The", "owls"]]),
        ("In,ADP\nNew York,PROPN\nowls ,NOUN\nhoot,VERB\n", [["In", "New York", "owls", "hoot"]]),
        ("# newdoc\nOwls NOUN\nhoot VERB\n", [["Owls", "hoot"]]),
        ("#wow\nwhat\na\nday\n\nso\nnice\n", [["#wow", "what", "a", "day"], ["so", "nice"]]),
        (
            "owls hoot\u2028dogs bark\x0ccats purr\n",
            [["owls", "hoot"], ["dogs", "bark"], ["cats", "purr"]],
        ),
        ("Owls/NOUN\x0bHush/INTJ\n", [["Owls"], ["Hush"]]),
        ("Cafe\u0301s/NOUN close/VERB\n", [["Cafés", "close"]]),
    ],
)
def test_words_and_sentences_stay_apart(read, content, sentences):
    assert read(content).sentences == sentences


@pytest.mark.parametrize(
    ("content", "sentences", "note"),
    [
        ("Word,POS\n" + lines("{word},{tag}"), [WORDS], "line 1: .* names of the columns"),
        ("Birds\n\n" + lines("{word}\t{tag}"), [["Birds"], WORDS], "line 1: .* a title"),
        ("#wow\n" + lines("{word}\t{tag}"), [WORDS], "line 1: .* for a comment"),
        (lines("{word}\t{tag}")[:-1] * 2, [WORDS * 2], "line 1: .* one sentence"),
        ("\n1\tCafe\u0301" + "\t_" * 8 + "\n", [["Café"]], "line 2: .* NFC"),
        ("Cafés/NOUN close/VERB\n".encode("cp1252"), [["Cafés", "close"]], "cp1252.*`encoding`"),
        ("Мама".encode("cp1251"), [["Ìàìà"]], "a guess.*`encoding`"),
    ],
)
def test_a_choice_of_reading_is_told(read, content, sentences, note):
    with pytest.warns(UserWarning, match=note):
        assert read(content).sentences == sentences
