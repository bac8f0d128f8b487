import re
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest

import probkern as pk
from tests.tagging.language import conllu, raw, unspaced, written_words

GOLD = unspaced(300, 1)
OTHER_GENRE = unspaced(400, 2, shift=100)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("raw")
    files = {
        "train.conllu": conllu(unspaced(150, 0)),
        "gold.conllu": conllu(GOLD),
        "text.txt": "".join(map(raw, GOLD)),
        "other.txt": "\n".join(map(raw, OTHER_GENRE)),
    }
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    options = {"output": folder / "first.conllu", "save_model": folder / "model.zip"}
    pk.tag_file(folder / "text.txt", train=folder / "train.conllu", precision=0.9, **options)
    return folder


@pytest.fixture(autouse=True)
def _in_the_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def tag(text, **options):
    summary = pk.tag_file(text, output="out.conllu", **options or {"model": "model.zip"})
    return summary, Path("out.conllu").read_text("utf-8")


def precision(output, gold):
    truth, words = written_words(conllu(gold)), written_words(output).items()
    tagged = [(span, tag) for span, (tag, misc) in words if "PkUposScore" in misc]
    return np.mean([truth.get(span, "?")[0] == tag for span, tag in tagged])


def test_gold_counts_wrong_cuts_whatever_the_sentence_ends():
    Path("joined.conllu").write_text(conllu([GOLD[0] + GOLD[1], *GOLD[2:]]), encoding="utf-8")
    summary, output = tag("text.txt", model="model.zip", gold="joined.conllu")
    assert summary.gold.overall.precision == pytest.approx(precision(output, GOLD))
    assert summary.gold.overall.precision >= 0.9
    miscut = written_words(output).keys() - written_words(conllu(GOLD)).keys()
    assert summary.gold.n_miscut == len(miscut) > 0
    n_words = summary.n_tagged + summary.n_blank - output.count("\t。\t")
    assert summary.gold.without_punctuation.size == n_words
    assert (
        f"Without punctuation: tagged {summary.gold.without_punctuation.accepted:,} of {n_words:,}"
        in str(summary)
    )
    with pytest.raises(ValueError, match=r"different sentences|ends before"):
        tag("text.txt", model="model.zip", gold="train.conllu")


def test_the_text_comes_back_and_a_second_run_changes_nothing():
    first = Path("first.conllu").read_text("utf-8")
    assert "".join(re.findall("# text = (.*)", first)) == Path("text.txt").read_text("utf-8")
    assert first.count("SpaceAfter=No") == len(written_words(first)) - 1
    summary, second = tag("first.conllu")
    assert second == first
    assert "rightly cut" in summary.promise


def test_all_marks_its_guesses_and_they_stay_guesses():
    first = Path("first.conllu").read_text("utf-8")
    summary, output = tag("text.txt", model="model.zip", all=True)
    pairs = zip(written_words(first).values(), written_words(output).values(), strict=True)
    for (plain, _), (guess, misc) in pairs:
        assert guess != "_"
        assert ("PkUposStatus=guess" in misc) == (plain != guess)
    assert f"{summary.n_blank:,} of the blank words were given their best guess" in str(summary)
    Path("all.conllu").write_text(output, encoding="utf-8")
    again, output = tag("all.conllu")
    assert output == first
    assert "did not pass" not in str(again)


def answered(output, most=None):
    """As a person who tags the audit's sentences, and writes their lines anew to mend the cuts."""
    blocks = [block + "\n\n" for block in output.split("\n\n")[:-1]]
    for s in [s for s, block in enumerate(blocks) if "Status=audit\n" in block][:most]:
        comments = "".join(re.findall("#.*\n", blocks[s]))
        lines = conllu([OTHER_GENRE[s]], text=False).replace("=No", "=No|PkUposStatus=audit", 1)
        blocks[s] = comments + lines
    Path("answered.conllu").write_text("".join(blocks), encoding="utf-8")
    return "answered.conllu"


def test_an_audit_brings_the_guarantee_to_another_genre():
    summary, output = tag("other.txt")
    assert summary.promise is None
    assert "`audit=100`" in str(summary)

    summary, output = tag("other.txt", model="model.zip", audit=100, all=True)
    blocks = output.split("\n\n")
    firsts = accumulate((block.count("\n") + 2 for block in blocks), initial=4)
    drawn = {line: block for line, block in zip(firsts, blocks, strict=False) if "=audit" in block}
    assert summary.to_audit == [*drawn]
    assert len(drawn) == 100
    assert {tag for block in drawn.values() for tag, _ in written_words(block).values()} == {"_"}
    assert not set(summary.suggestions) & set(drawn)

    summary, output = tag(answered(output, 60), model="model.zip", audit=100)
    assert (summary.promise, summary.n_audited, len(summary.to_audit)) == (None, 0, 40)
    summary, output = tag(answered(output), model="model.zip", save_model="audited.zip")
    assert (summary.n_audited, summary.to_audit) == (100, [])
    assert "about 90% confidence" in summary.promise
    assert "audit sentences" in summary.promise
    assert precision(output, OTHER_GENRE) >= 0.9
    assert tag("other.txt", model="audited.zip")[0].promise == summary.promise
    assert len(tag("answered.conllu", model="model.zip", audit=110)[0].to_audit) == 10

    # No model learns from the audit, even if it is named as a training file.
    summary, output = tag(
        "answered.conllu", train=["train.conllu", "answered.conllu"], precision=0.9
    )
    assert output == tag("answered.conllu", train="train.conllu", precision=0.9)[1]
    assert summary.report.by_group["unseen words"].size > 0.2 * summary.report.overall.size
    assert "Learnt from" not in str(summary)


def test_a_lexicon_helps_to_cut_as_well_as_to_tag():
    entries = {pair for own in unspaced(2_000, 3) for _, (pair,), _ in own}
    Path("lexicon.tsv").write_text("".join(f"{w}\t{t}\n" for w, t in sorted(entries)), "utf-8")
    without, _ = tag("text.txt", model="model.zip", gold="gold.conllu")
    summary, _ = tag(
        "text.txt", train="train.conllu", precision=0.9, lexicon="lexicon.tsv", gold="gold.conllu"
    )
    assert summary.gold.n_miscut < without.gold.n_miscut
    assert summary.n_tagged > without.n_tagged
    with pytest.raises(ValueError, match="cannot go with"):
        tag("text.txt", model="model.zip", lexicon="lexicon.tsv")


def test_an_audit_sees_wrong_cuts_though_its_comments_on_them_are_deleted():
    _, output = tag("other.txt", model="model.zip", audit=60)
    kept, _ = tag(answered(output))
    blocks = Path("answered.conllu").read_text("utf-8").split("\n\n")
    checked = [re.sub("# pk_cut.*\n", "", b) if "=audit" in b else b for b in blocks]
    Path("checked.conllu").write_text("\n\n".join(checked), encoding="utf-8")
    deleted, _ = tag("checked.conllu")
    assert deleted.n_audited == 60
    assert (deleted.report.overall, deleted.promise) == (kept.report.overall, kept.promise)


def test_a_text_that_is_somewhat_unlike_the_sample_gets_a_note():
    mixed = [*unspaced(1_500, 4), *OTHER_GENRE[:100]]
    Path("mixed.txt").write_text("\n".join(map(raw, mixed)), encoding="utf-8")
    summary, _ = tag("mixed.txt")
    assert summary.promise
    assert "somewhat unlike" in summary.notes[0]
    assert "somewhat unlike" not in str(tag("text.txt")[0])


def test_white_space_alone_gives_an_empty_output():
    Path("blank.txt").write_text(" \n\t\n\u3000", encoding="utf-8")
    assert tag("blank.txt")[1] == ""


def test_the_cuts_of_an_earlier_run_teach_no_tokeniser():
    """As the rules left them: each character is a word, and no comment says that they guessed."""
    by_rules = [[(sign, [(sign, "_")], False) for sign in raw(tokens)] for tokens in GOLD]
    earlier = conllu(by_rules).replace("=No", "=No|PkUposCandidates=NOUN:0.5")
    both = Path("train.conllu").read_text("utf-8") + earlier
    Path("both.conllu").write_text(both, encoding="utf-8")
    with_it, without = (
        pk.read_corpus("text.txt", like=pk.read_corpus(name)).sentences
        for name in ("both.conllu", "train.conllu")
    )
    assert with_it == without


def test_a_later_run_says_that_it_takes_unmarked_cuts_as_right():
    note = "taken as rightly cut"
    first = Path("first.conllu").read_text("utf-8")
    Path("unmarked.conllu").write_text(re.sub("# pk_cut.*\n", "", first), encoding="utf-8")
    assert note in str(tag("unmarked.conllu")[0])
    assert note not in str(tag("first.conllu")[0])
    assert note not in str(tag("gold.conllu", model="model.zip", retag=True)[0])
