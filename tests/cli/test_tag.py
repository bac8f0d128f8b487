import gzip
import os
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import probkern as pk
from probkern.cli import main
from probkern.workflows.tag import stream as tag_stream
from tests.tagging.language import corpus, write

TEXT, TRUTH = corpus(150, 1)


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, ["tag", *map(str, arguments)], **options)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    return write(tmp_path_factory.mktemp("tag") / "train.txt", *corpus(70, 0))


@pytest.fixture(scope="module")
def model(train):
    run("-", "--train", train, "--save-model", path := train.with_name("m.zip"), input=b"")
    return path


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_all_but_tags_and_our_items_comes_back(shared, model):
    def bare(data):
        lines = [line.split(b"\t") for line in re.sub(rb"\|PkUpos[^\r\n]*", b"", data).split(b"\n")]
        for fields in (fields for fields in lines if fields[0].isdigit()):
            fields[3], fields[9] = b"", re.sub(rb"^PkUpos[^\r]*", b"_", fields[9])
        return lines

    for path in (
        *shared.glob("inputs/conllu/*.conllu"),
        *shared.glob("data/conllu-valid/*.conllu"),
    ):
        if path.stem in ("nine_columns", "spaces_for_tabs"):
            assert not run(path, "--model", model, status=2).stdout_bytes
            continue
        retagged = run(path, "--model", model, "--retag").stdout_bytes
        assert bare(retagged) == bare(path.read_bytes()), path.name
        read = pk.read_corpus(path)
        assert retagged.count(b"PkUpos") >= sum(map(len, read.sentences))
        if all(map(all, read.tags)):
            assert run(path, "--model", model).stdout_bytes == path.read_bytes(), path.name


def test_plain_text_gets_its_text_and_spaces(model):
    output = run("-", "--model", model, input="the daon baes.\n\n(xyz)\n").stdout.splitlines()
    assert output[1] == "# text = the daon baes."
    fields = [line.split("\t") for line in output[2:6]]
    assert [f[3] for f in fields] == ["DET", "NOUN", "VERB", "PUNCT"]
    assert fields[2][9].startswith("SpaceAfter=No|PkUpos=VERB|PkUposScore=")
    assert any("\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No|PkUposCandidates=" in line for line in output)
    assert (
        "\tbaes.\t" in run("-", "--model", model, "--pretokenized", input="the daon baes.").stdout
    )


def test_scores_against_gold_in_any_batches(model, monkeypatch):
    write("gold.txt", TEXT, TRUTH)
    Path("text.txt").write_text("".join(" ".join(words) + "\n" for words in TEXT))
    whole = run("text.txt", "--model", model, "--gold", "gold.txt")
    tags = pk.load(model).label(TEXT).tags
    right = [
        a == b
        for mine, truth in zip(tags, TRUTH, strict=True)
        for a, b in zip(mine, truth, strict=True)
        if a
    ]
    last = [line.split() for line in whole.stderr.splitlines() if line.startswith("  all")][-1]
    assert last[1:4] == [
        f"{sum(map(len, TEXT)):,}",
        f"{len(right):,}",
        f"{sum(right) / len(right):.1%}",
    ]
    monkeypatch.setattr(tag_stream, "BATCH_WORDS", 200)
    parts = run("text.txt", "--model", model, "--gold", "gold.txt", "-o", "out.gz")
    assert parts.stderr == whole.stderr
    assert gzip.decompress(Path("out.gz").read_bytes()).count(b"PkUpos=") == len(right)
    assert (
        "100.0%" in run("text.txt", "--model", model, "--gold", "out.gz").stderr.split("  all")[-1]
    )
    write("gold.txt", TEXT[1:], TRUTH[1:])
    assert (
        "different sentences"
        in run("text.txt", "--model", model, "--gold", "gold.txt", "-o", "x", status=2).stderr
    )
    assert not os.path.exists("x")


def test_three_rounds(train, model):
    summary = run(
        write("text.txt", TEXT, TRUTH), "--model", model, "--retag", "-o", "out.conllu"
    ).stderr
    truth, theirs = [tag for own in TRUTH for tag in own], {}
    for _ in (2, 3):
        lines = [line.split("\t") for line in Path("out.conllu").read_text().split("\n")]
        words = [i for i, fields in enumerate(lines) if len(fields) == 10]
        for first in map(int, re.findall(r"  line (\d+):", summary)):
            sentence = range(first - 1, lines.index([""], first))
            theirs |= {i: truth[words.index(i)] for i in sentence if lines[i][3] == "_"}
        changed, cleared, stale = [i for i in words if lines[i][9].startswith("PkUpos=DET")][:3]
        theirs |= {changed: "NOUN", cleared: "_"}
        for i, tag in theirs.items():
            lines[i][3] = tag
        lines[stale][3], lines[stale][9] = "VERB", "PkUpos=VERB"
        Path("in.conllu").write_text("\n".join(map("\t".join, lines)))
        summary = run(
            "in.conllu", "--train", train, "-o", "out.conllu", "--save-model", "m.zip"
        ).stderr
        lines = [line.split("\t") for line in Path("out.conllu").read_text().split("\n")]
        assert all(lines[i][3] == tag and "Status" in lines[i][9] for i, tag in theirs.items())
        assert lines[stale][3] == "DET"
        assert all(lines[i][9].count("PkUpos") <= 2 for i in words)
        assert pk.load("m.zip").report_.overall.size == sum(map(len, corpus(70, 0)[0]))
        assert "Learnt from" in summary


def test_any_tag_set_in_xpos():
    odd = {"NOUN": "N|sg=1,a", "PUNCT": ":"}
    sentences, tags = corpus(100, 0)
    write("train.txt", sentences, [[odd.get(tag, tag) for tag in own] for own in tags])
    options = "--train", "train.txt", "--column", "xpos", "--method", "bounds", "--precision", "90%"
    first = run("-", *options, "--save-model", "m.zip", input="the baon .").stdout
    assert "\t.\t_\t_\t:\t" in first
    assert "PkXposCandidateBounds=N%7Csg%3D1%2Ca:" in first or "PkXpos=N%7Csg%3D1%2Ca|" in first
    assert run("-", "--model", "m.zip", input=first).stdout == first
    assert "cannot fill upos" in run("-", "--model", "m.zip", "--column", "upos", status=2).stderr
    pk.write_tags(pk.load("m.zip").label([["."]]), "out.conllu")
    assert "\t.\t_\t_\t:\t" in Path("out.conllu").read_text()


def test_bad_calls(train, model):
    Path("plain.txt").write_text("No tags are here.\n")
    assert "--train" in run("plain.txt", status=2).stderr
    assert "has no upos tags" in run("plain.txt", "--train", "plain.txt", status=2).stderr
    Path("spaced.txt").write_text("Rome\tproper noun\nfell\tverb\n\n")
    assert "has a space" in run("plain.txt", "--train", "spaced.txt", status=2).stderr
    assert "is an input" in run("plain.txt", "--train", train, "-o", train, status=2).stderr
    assert (
        "cannot go with --model"
        in run("plain.txt", "--train", train, "--model", model, status=2).stderr
    )


def test_an_item_that_only_starts_like_ours_stays(model):
    line = "1\tthe" + "\t_" * 7 + "\tPkUposition=3\n\n"
    assert "\tPkUposition=3|PkUpos" in run("-", "--model", model, input=line).stdout


def test_a_model_on_standard_input_and_one_that_fails_in_use(model):
    Path("text.txt").write_text("the daon baes.\n")
    assert "DET" in run("text.txt", "--model", "-", input=Path(model).read_bytes()).stdout
    edited = pk.load(model)
    edited._fitted = edited._fitted._replace(thresholds=None)
    pk.save(edited, "edited.zip")
    assert (
        "edited.zip could not be applied"
        in run("text.txt", "--model", "edited.zip", status=2).stderr
    )
