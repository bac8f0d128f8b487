"""Audits and class shares of files, over rounds."""

import csv
from collections import Counter

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

import probkern as pk
from probkern.cli import main

KIND, STATUS, GUESS = 2, 3, 4


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parcels(n=1200, labelled=100, lightest=0.0):
    """Sorted by weight. Size tells the kind, but the heaviest are freight, which the top lacks."""
    rng = np.random.default_rng(n)
    kg, sizes = np.sort(rng.uniform(lightest, 1, n)), rng.choice(["big", "small"], n)
    truth = np.where(kg > 0.98, "freight", np.where(sizes == "big", "box", "letter")).tolist()
    rows = [[sizes[i], f"{kg[i]:.5f}", truth[i] * (i < labelled)] for i in range(n)]
    return [["size", "kg", "kind"], *rows], ["kind", *truth]


def write(rows, path="in.csv"):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def run(rows, **options):
    write(rows)
    if "model" not in options:
        options.setdefault("precision", 0.9)
    summary = pk.label_file("in.csv", "kind", output="out.csv", **options)
    with open("out.csv", newline="", encoding="utf-8") as file:
        return summary, list(csv.reader(file))


def having(rows, status):
    return [i for i, row in enumerate(rows) if row[STATUS] == status]


def answer(rows, truth, which=None):
    for i in having(rows, "audit") if which is None else which:
        rows[i][KIND] = truth[i]
    return rows


def assert_shares_hold(summary, truth):
    counts = Counter(truth[1:])
    assert sum(share.estimate for share in summary.shares.values()) == pytest.approx(1)
    for label, (_, lower, upper) in summary.shares.items():
        assert lower <= counts[label] / counts.total() <= upper


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Fitted on last month's light parcels."""
    rows, truth = parcels()
    X = {"size": [row[0] for row in rows[1:150]], "kg": [float(row[1]) for row in rows[1:150]]}
    path = tmp_path_factory.mktemp("model") / "m.zip"
    pk.save(pk.Labeller(0.9).fit(X, truth[1:150]), path)
    return path


def test_an_audit_brings_the_guarantee_to_a_sorted_file():
    rows, truth = parcels()
    summary, rows = run(rows)
    assert (summary.promise, summary.shares) == (None, None)
    assert "add `audit=200`" in summary.warnings[0]

    summary, rows = run(rows, audit=200)  # filled rows are drawn too, and emptied
    drawn = having(rows, "audit")
    assert summary.to_audit == [i + 1 for i in drawn]
    assert len(drawn) == 200
    assert min(drawn) > 100
    assert all(rows[i][KIND] == rows[i][GUESS] == "" for i in drawn)
    assert summary.n_filled + summary.n_blank == 1100
    guesses = [row[GUESS] for row in rows]

    summary, rows = run(answer(rows, truth), audit=200, save_model="m.zip")
    assert "with 90% confidence" in summary.promise
    assert "the audit rows" in summary.promise
    assert (summary.n_audited, summary.n_given, summary.to_audit) == (200, 300, [])
    assert having(rows, "audited") == drawn
    assert summary.report.overall.size == pk.load("m.zip").report_.overall.size == 200
    assert [row[GUESS] for row in rows] == guesses  # the audit taught the model nothing
    assert "has not learnt 'freight'" in str(summary)
    filled = having(rows, "filled")
    assert len(filled) > 600
    assert np.mean([rows[i][KIND] == truth[i] for i in filled]) > 0.9
    assert_shares_hold(summary, truth)
    assert run(rows)[1] == rows


def test_a_half_answered_audit_is_kept_and_not_used(model):
    rows, truth = parcels(labelled=0)
    _, rows = run(rows, model=model, audit=100)
    drawn = having(rows, "audit")
    summary, rows = run(answer(rows, truth, drawn[:60]), model=model)
    assert (summary.promise, summary.shares, summary.n_audited) == (None, None, 0)
    assert "40 of its 100 rows are still blank" in summary.warnings[-1]
    assert f"lines {drawn[60] + 1}, " in summary.warnings[-1]
    assert (having(rows, "audited"), having(rows, "audit")) == (drawn[:60], drawn[60:])
    summary, rows = run(answer(rows, truth), model=model)
    assert summary.n_audited == 100
    assert summary.promise is not None
    with pytest.raises(ValueError, match="labels only on its audit rows"):
        run(rows)


def test_an_audit_that_finds_the_model_wrong_takes_its_labels_back(model):
    rows, truth = parcels(labelled=0)
    _, rows = run(rows, model=model, audit=100)
    assert having(rows, "filled")
    swapped = [{"box": "Letter", "letter": "BOX"}.get(label, label) for label in truth]
    summary, rows = run(answer(rows, swapped), model=model)
    assert (summary.promise, summary.n_filled) == (None, 0)
    assert sum(bool(row[KIND]) for row in rows[1:]) == 100
    assert {"box", "letter"} <= summary.shares.keys() <= {"box", "letter", "freight"}


def test_an_audit_grows_and_remembers_the_rows_labelled_since(model):
    rows, truth = parcels(labelled=0)
    summary, rows = run(rows, model=model, audit=20)
    assert "too small" in summary.notes[0]
    summary, rows = run(answer(rows, truth), model=model)
    assert summary.promise is None
    assert f"`audit={20 + summary.report.labels_needed}`" in str(summary)
    summary, rows = run(rows, model=model, audit=150)
    assert (summary.n_audited, len(summary.to_audit)) == (20, 130)
    # The lighter half is labelled by hand. The audit is a sample of it too, so no shift shows.
    by_hand = [i for i in range(1, 600) if rows[i][STATUS] not in ("audit", "audited")]
    rows = answer(answer(rows, truth), truth, by_hand)
    for _ in range(2):
        summary, rows = run(rows, model=model)
        assert summary.promise is not None
        assert_shares_hold(summary, truth)


def test_rows_added_after_the_draw_are_drawn_at_its_rate(model):
    rows, truth = parcels(labelled=0)
    _, rows = run(rows, model=model, audit=120)
    more, more_truth = parcels(300, labelled=0, lightest=0.5)
    rows = answer(rows, truth) + [row + [""] * 7 for row in more[1:]]
    summary, rows = run(rows, model=model, audit=120)
    assert (summary.promise, len(summary.to_audit)) == (None, 30)
    assert min(having(rows, "audit")) > 1200
    summary, _ = run(answer(rows, truth + more_truth[1:]), model=model)
    assert summary.n_audited == 150
    assert summary.promise is not None


def test_rows_marked_by_hand_at_the_top_are_no_audit(model):
    rows, truth = parcels(600, labelled=0)
    _, rows = run(rows, model=model)
    for row in rows[1:101]:
        row[STATUS] = "audit"
    summary, _ = run(answer(rows, truth), model=model)
    assert summary.promise is None
    assert "found in the audit's rows" in summary.warnings[0]


def test_labels_copied_from_the_audit_do_not_flatter_it():
    rows, truth = parcels(600)
    _, rows = run(rows, audit=100)
    drawn = having(rows, "audit")
    rows = answer(rows, truth)
    summary, _ = run(rows + [rows[i][:STATUS] + [""] * 7 for i in drawn[:70]])
    assert summary.report.overall.size <= 30
    assert any("are copies of others" in warning for warning in summary.warnings)


def test_renamed_columns_do_not_lose_the_audit_silently(model):
    _, rows = run(parcels(200, labelled=0)[0], model=model, audit=50)
    rows[0] = [name.replace("_", " ").title() for name in rows[0]]
    with pytest.raises(ValueError, match="'Pk Kind Status' seems to be"):
        run(rows, model=model)


def test_an_audit_of_linked_rows():
    n, rng = 500, np.random.default_rng(0)
    truth = ["kind", *(["box", "letter"][i % 2] for i in range(n))]
    ends = [(i, (i + 2 * step) % n) for i in range(n) for step in rng.integers(1, n // 2, 4)]
    write([("from", "to"), *ends], "links.csv")
    rows = [["node", "kg", "kind"], *([i, i % 97, truth[i + 1] * (i < 60)] for i in range(n))]
    _, rows = run(rows, edges="links.csv", node="node", audit=100, save_model="m.zip")
    summary, rows = run(answer(rows, truth), model="m.zip")
    assert "the audit rows" in summary.promise
    assert summary.n_filled > 250
    assert_shares_hold(summary, truth)


def test_an_audit_by_bounds():
    rows, truth = parcels()
    _, rows = run(rows, method="bounds", precision=0.8, audit=200)
    summary, rows = run(answer(rows, truth), method="bounds", precision=0.8)
    assert "the audit rows" in summary.promise
    assert summary.n_filled > 600
    assert_shares_hold(summary, truth)


def test_a_workbook_with_no_target_column_through_the_command(model):
    def command(*arguments, status=0):
        arguments = ["label", *arguments, "-t", "kind", "--model", str(model), "-o", "out.xlsx"]
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == status, result.output
        return result.stderr

    rows, truth = parcels(400)
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row[:2])
    book.save("in.xlsx")
    assert "add --audit 200" in command("in.xlsx")
    assert "only 400 to draw from" in command("in.xlsx", "--audit", "401", status=2)
    assert "label all 100 rows" in command("in.xlsx", "--audit", "100")
    book = openpyxl.load_workbook("out.xlsx")
    for row, label in zip(book.active.iter_rows(), truth, strict=True):
        if row[STATUS].value == "audit":
            assert row[KIND].value is None
            row[KIND].value = label
    book.save("answered.xlsx")
    said = command("answered.xlsx")
    assert "provided that the audit rows" in said
    assert "with 95% intervals that assume a random sample):\n  box " in said


def test_shares_count_the_given_labels(model):
    rows, truth = parcels(200, labelled=200)
    summary, _ = run(rows, model=model)
    assert summary.shares["box"] == (truth.count("box") / 200,) * 3
    rows[1:] = [rows[i] for i in 1 + np.random.default_rng(0).permutation(200)]
    for row in rows[-10:]:
        row[KIND] = ""
    summary, _ = run(rows)
    assert_shares_hold(summary, truth)
    assert all(upper - lower < 10.001 / 200 for _, lower, upper in summary.shares.values())


@pytest.mark.parametrize(
    "notes", [{"box": "fragile", "letter": "post"}, {"box": "7", "letter": "2"}]
)
def test_a_column_that_people_fill_as_they_label_stays_a_leak_in_an_audit(notes):
    def noted(rows):
        for row in rows[1:]:
            row[-1] = "" if row[STATUS] == "filled" else notes.get(row[KIND], "")
        return rows

    rows, truth = parcels(500)
    rows = run(rows, audit=100)[1]
    rows = [[*row, "note"] for row in answer(rows, truth)]
    summary = run(noted(rows))[0]
    assert "leak" in summary.report.columns["note"]
    assert "the audit rows" in summary.promise
