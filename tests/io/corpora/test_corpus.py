import gzip
import json
import re

import pytest

import probkern as pk


def line(number, word, tag="_", misc="_"):
    return f"{number}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t{misc}\n"


def test_the_sample_files(shared):
    folder = shared / "inputs"
    files = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["files"]
    for name, case in ((n, c) for n, c in files.items() if n.startswith("conllu/")):
        if case["outcome"] == "refuse":
            pattern = "(?is)" + "".join(f"(?=.*{re.escape(part)})" for part in case["must_contain"])
            with pytest.raises(ValueError, match=pattern):
                pk.read_corpus(folder / name)
            continue
        corpus = pk.read_corpus(folder / name)
        assert (corpus.format, corpus.encoding) == (case["format"], case["encoding"]), name
        assert corpus.sentences == [sentence["words"] for sentence in case["sentences"]], name
        assert corpus.tags == [sentence["tags"] for sentence in case["sentences"]], name


@pytest.mark.filterwarnings("ignore:.*cp1252")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        line(1, "Cafés", "NOUN") + line(2, "#", "SYM") + "\n" + line(1, "Go", "VERB"),
        "# a note\nCafés\tNOUN\n#\tSYM\n\n\nGo\tVERB\t\n",
        "Cafés NOUN\r# SYM\r\rGo VERB\r",
        '# newdoc\n"Cafés"\t"NOUN"\n#\tSYM\n\t\nGo\tVERB\n',
        "Cafés;NOUN\n#;SYM\n;\nGo;VERB\n",
        "Cafés/NOUN  #/SYM\r\n\r\nGo/VERB",
    ],
)
def test_formats_encodings_and_gzip(read, text, encoding):
    for content in (text.encode(encoding), gzip.compress(text.encode(encoding))):
        corpus = read(content)
        assert corpus.sentences == [["Cafés", "#"], ["Go"]]
        assert corpus.tags == [["NOUN", "SYM"], ["VERB"]]


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("1 dog ran\n#2 cats and/or dogs sat.\n", [3, 8]),
        ("The dog ran. The cat sat!\n\nA. Smith left.\n", [4, 4, 4]),
        (
            "The dog that lives at the end of our street barks at\nnight. It sleeps all day.\n",
            [14, 5],
        ),
        ("The\tDET\ndog\nbarks\n\nA\tDET\ncat\n", [3, 2]),
        ("The det\ndog n\n\n" * 10, [2] * 10),
        ("\tHe ran.\n\tShe sat down.\n", [3, 4]),
        ("#wow what a day\n", [4]),
        ("猫好。\n狗好。\n你好吗？\n", [3, 3, 4]),
        ("猫好。”狗好。你好\n", [4, 3, 2]),
        ("co\u00adop 👩\u200d🔧 🇳🇱 ok\n", [4]),
        ("Rain falls\nSnow melts\n", [2, 2]),
    ],
)
def test_plain_text(read, text, lengths):
    assert [len(words) for words in read(text).sentences] == lengths


def test_plain_text_is_split_like_a_corpus(read):
    like = read(line("1-2", "Don't") + line(1, "Do", "AUX") + line(2, "n't", "PART"))
    assert read("I can't.", like=like).sentences == [["I", "ca", "n't", "."]]
    assert read("I can't.", like=like, pretokenized=True).sentences == [["I", "can't."]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (line(1, "a") + line(1, "b"), "line 2: the ID is 1.*blank line"),
        (line(1, "a") + line("x", "b"), "line 2: 'x' is not an ID"),
        (line(1, "a") + line(2, ""), "line 2: the word is empty"),
        (line("1-2", "ab") + line(1, "a"), "line 1: this range runs past"),
        pytest.param(line("1-" + "9" * 5_000, "ab"), "line 1: .* is not an ID", id="long range"),
        ("a\tX\nb\tY\nc\tY\tZ\n", "line 3: 3 columns"),
        ("a/X b/Y\nc/X d\n", "line 2: 'd' is not of the form"),
        ("The/DET dog barks/VERB at me\n", "line 1: 'dog' is not of the form"),
        (b"a b\n" * 99 + b"c\0\n", "line 100: a NUL"),
        (gzip.compress(b"a b\n" * 99, mtime=0)[:-9], "truncated or damaged gzip"),
    ],
)
def test_a_malformed_line_is_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_byte_that_the_encoding_lacks_is_refused(read):
    with pytest.raises(ValueError, match="line 3: this is not utf-8"):
        read("é é\né\n".encode() + b"\xff\n", encoding="utf-8")


@pytest.mark.filterwarnings("ignore:The untagged text")
def test_written_tags_are_told_from_a_persons(tmp_path):
    sentences = [["the", f"thing{i}"] for i in range(100)]
    tagger = pk.Tagger(method="bounds").fit(sentences, [["DET", "NOUN"]] * 100)
    text, path = [["The", "¾ cup"], [], ["#", "the"]], tmp_path / "out.conllu.gz"
    pk.write_tags(tagger.label(text, [[None, None], [], ["SYM", None]]), path, column="xpos")
    corpus = pk.read_corpus(path, column="xpos")
    assert (corpus.sentences, corpus.tags) == ([text[0], text[2]], [[None, None], ["SYM", None]])
    assert gzip.decompress(path.read_bytes()).count(b"\t_\t_\tDET\t") == 2
    with pytest.raises(ValueError, match="tab or a line break"):
        pk.write_tags(tagger.label([["a\tb"]]), path)
    with pytest.raises(ValueError, match="'A B' has a space"):
        pk.write_tags(tagger.label([["a"]], [["A B"]]), path)
    assert pk.read_corpus(path).sentences == corpus.sentences


def test_corrections_to_a_result_are_written_as_a_persons(tmp_path):
    sentences = [["the", f"thing{i}"] for i in range(100)]
    tagger = pk.Tagger(method="bounds").fit(sentences, [["DET", "NOUN"]] * 100)
    result = tagger.label([["the", "cafe\u0301", "the", "the"]])
    assert result.tags == [["DET", None, "DET", "DET"]]
    result.tags[0][1:] = "NOUN", None, "PRON"
    pk.write_tags(result, path := tmp_path / "out.conllu")
    text = path.read_text(encoding="utf-8")
    assert "\u0301" not in text
    assert re.findall(r"Status=(\w+)", text) == ["chosen", "cleared", "chosen"]
    assert pk.read_corpus(path).tags == [[None, "NOUN", None, "PRON"]]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"path": ["a.txt", "b.txt"]}, TypeError, "path of one file, got a list"),
        ({"path": "a.txt", "pretokenized": "no"}, ValueError, "True or False"),
        ({"path": "a.txt", "encoding": 1252}, TypeError, "must be a name"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        pk.read_corpus(**options)


def test_titles_do_not_end_a_sentence(tmp_path):
    (path := tmp_path / "novel.txt").write_text(
        "Mr. Smith met Mrs. Jones at St. Paul. Sam. He ran."
    )
    assert list(map(" ".join, pk.read_corpus(path, format="prose").sentences)) == [
        "Mr. Smith met Mrs. Jones at St. Paul .",
        "Sam .",
        "He ran .",
    ]
