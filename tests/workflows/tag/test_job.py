import inspect
import io
import os
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import probkern as pk
from probkern.cli import main
from tests.tagging.language import corpus, write

SENTENCES, TAGS = corpus(120, 0)
TEXT, TRUTH = corpus(300, 1)
QUICK = {"method": "bounds", "precision": 0.9}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.txt", SENTENCES, TAGS)
    write("gold.txt", TEXT, TRUTH)
    Path("text.txt").write_text("".join(" ".join(words) + "\n" for words in TEXT))


def tag(text="text.txt", **options):
    return pk.tag_file(text, **{"train": "train.txt", "output": "out.conllu", **QUICK, **options})


def test_it_takes_the_commands_options():
    options = {option.name for option in main.commands["tag"].params}
    assert options == set(inspect.signature(pk.tag_file).parameters)


def test_it_writes_and_says_what_the_command_does():
    summary = pk.tag_file("text.txt", train=Path("train.txt"), gold="gold.txt", output="out.conllu")
    command = CliRunner().invoke(main, "tag text.txt --train train.txt --gold gold.txt")
    assert command.stdout_bytes == Path("out.conllu").read_bytes()
    assert command.stderr == f"{summary}\n"

    lines = [line.split("\t") for line in command.stdout.splitlines()]
    written = np.array([fields[3] for fields in lines if len(fields) == 10])
    truth = np.concatenate(TRUTH)
    is_tagged = written != "_"
    assert (summary.n_tagged, summary.n_blank) == (is_tagged.sum(), (~is_tagged).sum())
    assert f"left {summary.n_blank:,} blank" in str(summary)
    assert summary.gold.overall.precision == (written == truth)[is_tagged].mean()
    assert summary.gold.by_class["NOUN"].size == (truth == "NOUN").sum()
    assert sum(figures.accepted for figures in summary.gold.by_group.values()) == summary.n_tagged
    assert [lines[line - 1][0] for line in summary.suggestions] == ["1"] * 20
    assert "random sample" in summary.promise


def test_a_shifted_text_gets_no_guarantee():
    Path("text.txt").write_text("".join("x ".join(words) + "x\n" for words in TEXT))
    summary = tag(save_model="model.zip")
    assert summary.promise is None
    assert "plainly unlike" in summary.warnings[0]
    assert pk.load("model.zip").report_.promise is not None
    assert pk.tag_file("text.txt", model="model.zip", output="out.conllu").promise is None


def test_several_files_are_one_sample():
    tag()
    halves = write("a.txt", SENTENCES[:50], TAGS[:50]), write("b.txt", SENTENCES[50:], TAGS[50:])
    tag(train=map(Path, halves), output="again.conllu")
    assert Path("again.conllu").read_bytes() == Path("out.conllu").read_bytes()


def test_a_wrong_tag_is_found_by_its_place():
    with open("train.txt", "a") as file:
        file.write("the/DET daon/NOUN baes/VERB the/VERB gaon/NOUN ./PUNCT\n")
    assert ("train.txt", 121, 4, "the", "VERB", "DET") in tag().suspects


def test_no_input_is_open_when_it_is_replaced(monkeypatch):
    opened, open_then = [], []
    real_open, real_replace = open, os.replace

    def spy(*arguments, **options):
        opened.append(real_open(*arguments, **options))
        return opened[-1]

    def replace(source, target):
        open_then.extend(file.name for file in opened if not file.closed)
        real_replace(source, target)

    monkeypatch.setattr("builtins.open", spy)
    monkeypatch.setattr(os, "replace", replace)
    tag(output="text.txt", overwrite=True, unlabelled="text.txt", gold="gold.txt")
    assert "text.txt" in [file.name for file in opened]
    assert open_then == []
    assert pk.read_corpus("text.txt").format == "conllu"


@pytest.mark.parametrize(
    "text",
    ["the cafe\u0301 .\n", "the/_ cafe\u0301/E\u0301\n", "1\tcafe\u0301" + "\t_" * 8 + "\n\n"],
)
def test_the_output_is_in_nfc(text):
    Path("text.txt").write_text(text, encoding="utf-8")
    summary = tag()
    output = Path("out.conllu").read_text(encoding="utf-8")
    assert "\tcafé\t" in output
    assert unicodedata.is_normalized("NFC", output)
    assert ("NFC" in str(summary)) == text.startswith("1")


def test_declared_columns_are_written_by_name():
    header = "# global.columns = ID MISC FORM LEMMA UPOS MWE\n"
    Path("text.txt").write_text(header + "1\tA=b\tthe\tlemma\t_\t*\n\n")
    tag()
    first, second, _ = Path("out.conllu").read_text().splitlines(keepends=True)
    assert first == header
    assert second.startswith("1\tA=b|PkUpos=DET|")
    assert second.endswith("\tthe\tlemma\tDET\t*\n")
    assert pk.read_corpus("out.conllu").tags == [[None]]
    Path("text.txt").write_text("# global.columns = ID FORM UPOS\n1\tthe\t_\n\n")
    with pytest.raises(ValueError, match=r"line 2: global\.columns has no MISC"):
        tag()


def test_a_guessed_code_page_is_told_for_any_input():
    Path("more.txt").write_bytes("the café closes .\n".encode("cp1252"))
    assert [
        note for note in tag(unlabelled="more.txt").notes if "more.txt" in note and "guess" in note
    ]
    assert "guess" not in str(tag(unlabelled="more.txt", encoding="cp1252"))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"text": TEXT}, TypeError, "`text` must be the path"),
        ({"train": SENTENCES}, TypeError, "`train` must be the path"),
        ({"train": io.StringIO("the/DET")}, TypeError, "`train` must be the path"),
        ({"train": None}, ValueError, "with `train`, or a stored model with `model`"),
        ({"unlabelled": 3}, TypeError, "`unlabelled` must be the path"),
        ({"gold": TRUTH}, TypeError, "`gold` must be the path"),
        ({"model": pk.Tagger()}, TypeError, "`model` must be the path"),
        ({"precision": 97}, ValueError, "between 0 and 1"),
        ({"column": "lemma"}, ValueError, "column must be"),
        ({"format": "csv"}, ValueError, "format must be"),
        ({"encoding": 1252}, TypeError, "`encoding` must be a name"),
        ({"retag": "no"}, ValueError, "True or False"),
        ({"suggest": -1}, ValueError, "at least 0"),
        ({"output": "text.txt"}, ValueError, "`overwrite=True`"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(options, error, message):
    with pytest.raises(error, match=message):
        tag(**options)
    assert not Path("out.conllu").exists()


def test_an_audit_sees_the_errors_of_the_rules():
    """The rules leave a hyphenated pair whole, and the person parts it."""
    Path("text.txt").write_text("".join(f"the-{' '.join(words)}\n" for words in TEXT))
    tag(audit=60)
    drawn = Path("out.conllu").read_text()
    blocks = drawn.split("\n\n")
    for s in (s for s, block in enumerate(blocks) if "=audit" in block):
        pairs = [("the", "DET"), ("-", "PUNCT"), *zip(TEXT[s], TRUTH[s], strict=True)]
        lines = [
            f"{i}\t{w}\t_\t{t}" + "\t_" * 5 + "\tPkUposStatus=audit"
            for i, (w, t) in enumerate(pairs, 1)
        ]
        blocks[s] = "\n".join([*blocks[s].splitlines()[:3], *lines])
    Path("answered.conllu").write_text("\n\n".join(blocks))
    summary = tag("answered.conllu")
    n_rightly_cut = sum(figures.size for figures in summary.report.by_class.values())
    assert summary.report.overall.size - n_rightly_cut == summary.n_audited == 60
