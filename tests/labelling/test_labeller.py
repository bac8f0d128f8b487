import datetime
import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import probkern as pk
from probkern.columns.encoders import CategoryEncoder
from probkern.labelling.lower_bounds.from_counts import best_cells, count_tables


def world(n, seed=0, gap=3.0, shares=(0.5, 0.3, 0.2)):
    """Overlapping classes, with a telling category, noise and gaps."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n, p=shares)
    X = pd.DataFrame(rng.normal(size=(n, 3)) + gap * np.eye(3)[y] * [1, 1, 0], columns=[*"abc"])
    X["kind"] = np.where((y == 0) & (rng.random(n) < 0.9), "plain", rng.choice(["odd", "even"], n))
    X.loc[rng.random(n) < 0.05, "a"] = np.nan
    X.loc[rng.random(n) < 0.05, "kind"] = None
    return X, np.array(["red", "green", "blue"])[y]


X, y = world(300)
NEW, TRUTH = world(3000, seed=1)


def precision(result, truth=TRUTH):
    return np.mean((result.labels == truth)[result.accepted])


@pytest.fixture(scope="module")
def fitted():
    return pk.Labeller().fit(X, y, unlabelled=NEW)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator():
    assert {r["status"] for r in check_estimator(pk.Labeller())} <= {"passed", "skipped"}


def test_labels_scores_and_reasons_agree(fitted):
    result = fitted.label(NEW)
    assert result.accepted.mean() > 0.7
    assert precision(result) >= 0.95
    assert np.array_equal(result.guesses, fitted.predict(NEW))
    assert [label is not None for label in result.labels] == result.accepted.tolist()
    assert result.scores[result.accepted].min() > result.scores[~result.accepted].max()
    assert "random sample" in result.promise
    assert not result.accepted[result.suggestions].any()
    assert len(set(result.suggestions)) == 20
    for row in range(50):
        assert result.reason(row).startswith("accepted") == result.accepted[row]
        assert "bound" not in result.reason(row)
        assert "cut" not in result.support(row)


def test_a_bound_rests_on_counts_that_can_be_checked():
    result = pk.Labeller(method="bounds").fit(X[["kind"]], y).label(NEW[["kind"]])
    plain = (NEW.kind == "plain").to_numpy()
    assert np.array_equal(result.accepted, plain)
    row, count = plain.argmax(), (X.kind == "plain").sum()
    assert result.support(row).endswith(f"{count} of {count} labelled rows")
    (cell,) = result.cells(row)
    assert (cell.states, cell.low) == ({"kind": "plain", "label": "red"}, count / 300)
    assert result.bounds[row] == pytest.approx(0.1 ** (1 / (count - 1)))


def test_the_best_of_many_bounds_holds_by_simulation():
    rng, too_high = np.random.default_rng(0), []
    columns = [CategoryEncoder(j, ["0", "1"]) for j in range(15)]
    for _ in range(40):  # no column says anything, so every p(y = 1 | cell) is 0.8
        rows = rng.integers(2, size=(220, 15))
        tables = count_tables(rows[:200], 1 * (rng.random(200) < 0.8), 2, columns, 0.1)
        too_high.append(np.mean(best_cells(tables, rows[200:]).bounds > 0.8))
    assert np.mean(too_high) <= 0.1


def test_every_kind_of_input_gives_one_answer(fitted):
    expected = fitted.predict_proba(NEW[:200])
    polars = pl.DataFrame(NEW[:200].astype(object).where(NEW[:200].notna(), None).to_dict("list"))
    for rows in (polars, NEW[:200].to_numpy(), NEW[:200].to_dict("list"), NEW[:200].iloc[:, ::-1]):
        np.testing.assert_allclose(fitted.predict_proba(rows), expected, atol=1e-9)
    both = pd.concat([NEW, X]), [None] * len(NEW) + list(y)
    with joblib.parallel_config(n_jobs=1):
        again = pickle.loads(pickle.dumps(pk.Labeller().fit(*both)))
    np.testing.assert_allclose(again.predict_proba(NEW[:200]), expected, atol=1e-3)


def test_unlabelled_rows_help():
    rng = np.random.default_rng(0)
    turn, arm = 3 * np.pi * np.sqrt(rng.random(2000)) + 1, rng.integers(2, size=2000)
    spirals = np.c_[np.cos(turn), np.sin(turn)] * (turn * (2 * arm - 1))[:, None]
    spirals += rng.normal(size=spirals.shape) * 0.3
    alone, helped = (
        pk.Labeller().fit(spirals[:80], arm[:80], unlabelled=more).score(spirals[80:], arm[80:])
        for more in (None, spirals[80:])
    )
    assert 1 - helped < (1 - alone) / 2


def test_random_labels_fill_nothing_even_when_repeated():
    shuffled = np.random.default_rng(0).permutation(y)
    for rows in (np.arange(300), np.tile(np.arange(300), 3)):
        model = pk.Labeller().fit(X.iloc[rows], shuffled[rows], unlabelled=NEW[:500])
        assert not model.label(NEW[:500]).accepted.any()
        assert model.report_.promise is None
        assert "Nothing can be accepted" in model.report_.warnings[0]


@pytest.mark.parametrize("repeats", [np.tile(np.arange(300), 3), np.r_[:300, :100, :100, :30]])
def test_copies_count_once(fitted, repeats):
    model = pk.Labeller().fit(X.iloc[repeats], y[repeats], unlabelled=NEW)
    assert model.report_.overall == fitted.report_.overall
    assert f"{len(repeats) - 300} labelled rows are copies" in model.report_.warnings[0]
    assert np.array_equal(model.label(NEW).bounds, fitted.label(NEW).bounds)


@pytest.mark.parametrize("copies", [1, 3])
def test_rows_that_repeat_by_nature_are_decided_by_their_copies(copies):
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=(2300, 2))
    sure = rows[:, 0] > 0
    labels = np.where(sure, rows[:, 0], 1 + (rng.random(2300) < 0.3))
    model = pk.Labeller().fit(
        np.tile(rows[:300], (copies, 1)), np.tile(labels[:300], copies), unlabelled=rows[300:]
    )
    result = model.label(rows[300:])
    assert model.report_.overall.size == 300
    assert result.accepted[sure[300:]].mean() > 0.8
    assert precision(result, labels[300:]) >= 0.95
    assert "identical labelled rows" in result.reason(0)


def test_a_sorted_file_gets_no_promise(fitted):
    order = np.argsort(NEW.b.to_numpy())
    top, rest = NEW.iloc[order[:300]], NEW.iloc[order[300:]]
    model = pk.Labeller().fit(top, TRUTH[order[:300]], unlabelled=rest)
    assert model.report_.promise is None
    assert "no random sample of the others: they differ in 'b'" in model.report_.warnings[0]
    with pytest.warns(UserWarning, match="no random sample"):
        result = fitted.label(top)
    assert result.promise is None
    assert "(no promise)" in result.reason(result.accepted.argmax())


def test_words_and_dates_show_a_sorted_file():
    rng = np.random.default_rng(0)
    kinds = np.repeat(["bill", "ship", "tech"], [100, 100, 300])
    words = {"bill": "pay due fee", "ship": "box van late", "tech": "pay fee crash bug"}
    text = {
        "text": [f"{' '.join(rng.choice(words[k].split(), 4))} {i}" for i, k in enumerate(kinds)]
    }
    assert "'text'" in pk.Labeller().fit(text, [*kinds[:200], *[None] * 300]).report_.warnings[0]
    days = pd.date_range("2020-01-01", periods=1000).strftime("%d/%m/%Y")
    for order, sorted_ in ((days, True), (rng.permutation(days), False)):
        model = pk.Labeller().fit(NEW[:1000].assign(day=order), [*TRUTH[:300], *[None] * 700])
        assert (model.report_.promise is None) == sorted_


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(1)])
def test_copies_with_serial_numbers_of_their_own(estimator):
    rng = np.random.default_rng(0)
    rows = np.r_[np.tile(rng.normal(size=(100, 3)), (3, 1)), rng.normal(size=(300, 3))] * 1e6
    frame = pd.DataFrame(rows).add_prefix("x").assign(ticket=rng.permutation(9000)[:600])
    labels = [*np.tile(rng.integers(2, size=100), 3), *[None] * 300]
    report = pk.Labeller(estimator=estimator).fit(frame, labels).report_
    assert (report.overall.size, report.promise) == (100, None)


def test_the_users_estimator_is_kept_from_leaks_and_its_own_rows():
    rows = X[["b"]].assign(leak=np.where(np.arange(300) < 150, y == "red", np.nan))
    with pytest.raises(ValueError, match="'leak' is filled only on labelled rows"):
        pk.Labeller(estimator=DecisionTreeClassifier()).fit(rows, [*y[:150], *[None] * 150])
    with pytest.raises(ValueError, match="calibration="):
        pk.Labeller(estimator=FrozenEstimator(DecisionTreeClassifier().fit(rows, y))).fit(rows, y)


def test_a_rare_class_is_reported_and_can_be_promised():
    (rows, labels), (new, truth) = (world(n, n, 1.5, (0.6, 0.03, 0.37)) for n in (600, 3000))
    report = pk.Labeller(0.9).fit(rows, labels).report_
    assert any("'green' is often accepted as another" in text for text in report.warnings)
    assert report.by_class["green"].size == (labels == "green").sum()
    result = pk.Labeller(0.9, per_class=True).fit(rows, labels).label(new)
    assert "within each class" in result.promise
    given = set(result.labels[result.accepted])
    assert "red" in given
    assert all(np.mean(truth[result.labels == label] == label) >= 0.9 for label in given)


def test_wrong_labels_are_listed():
    rows, labels = world(300, gap=6.0)
    flipped = np.flatnonzero(labels == "green")[:4]
    labels[flipped] = "red"
    report = pk.Labeller().fit(rows, labels).report_
    assert report.overall.coverage > 0.8
    assert len({place for place, *_ in report.suspects[:5]} & set(flipped)) >= 3


@pytest.mark.parametrize("method", ["calibrated", "bounds"])
def test_advice_when_nothing_can_be_accepted(method):
    rows, labels = world(2000, gap=6.0)
    report = pk.Labeller(method=method).fit(rows[:40], labels[:40]).report_
    assert report.promise is None
    assert pk.Labeller(report.reachable, method=method).fit(rows[:40], labels[:40]).report_.promise
    n = 40 + 2 * report.labels_needed
    assert pk.Labeller(method=method).fit(rows[:n], labels[:n]).report_.promise


def test_suggested_rows_never_set_the_cut(fitted):
    easy = np.argsort(-fitted.label(NEW).scores)[:200]
    rows, labels = pd.concat([X[:30], NEW.iloc[easy]]), np.r_[y[:30], TRUTH[easy]]
    model = pk.Labeller().fit(rows, labels, suggested=np.arange(230) >= 30)
    assert model.report_.overall.size == 30
    assert not model.label(NEW).accepted.any()


def test_a_separate_calibration_set():
    check = world(400, seed=2)
    model = pk.Labeller().fit(X[:100], y[:100], calibration=check)
    assert model.report_.overall.size == 400
    assert "about" not in model.report_.promise
    assert precision(model.label(NEW)) >= 0.95
    with pytest.raises(ValueError, match="must be separate"):
        pk.Labeller().fit(X, y, calibration=(X, y))


def test_the_users_estimator():
    def by_name():
        return make_pipeline(make_column_transformer(("passthrough", ["b"])), LogisticRegression())

    for estimator in (LogisticRegression(), LinearSVC(), pk.SVMClassifier(), by_name()):
        model = pk.Labeller(0.8, estimator=estimator).fit(X, y, unlabelled=NEW)
        assert precision(model.label(NEW)) >= 0.8
    frozen = FrozenEstimator(by_name().fit(X, y))
    model = pk.Labeller(0.8, estimator=frozen).fit(X, y, calibration=world(400, seed=2))
    assert np.array_equal(model.predict(NEW), frozen.predict(NEW))


def test_ready_marginals_need_no_labelled_rows():
    tables = {
        ("cough", "flu"): [[0.72, 0.02], [0.08, 0.18]],
        ("fever", "flu"): [[0.78, 0.04], [0.02, 0.16]],
    }
    states = {name: ["no", "yes"] for name in ("cough", "fever", "flu")}
    m = pk.Marginals(tables, states=states, target="flu")
    rows = {"cough": ["no", "yes", "yes", "yes", "odd"], "fever": ["no", "yes", "no", None, "no"]}
    result = pk.Labeller(0.875, method="bounds", marginals=m).label(rows)
    assert result.labels.tolist() == ["no", "yes", None, None, None]
    exact = m.bounds({"flu": "yes"}, {"cough": "yes", "fever": "yes"})
    assert result.bounds[1] == pytest.approx(exact.lower)
    assert result.cells(1) == [cell for cell in exact.cells if cell.end == "lower"]
    assert "do not know cough=odd" in result.support(4)
    result = pk.Labeller(0.999, method="bounds", marginals=m).label(
        {"cough": ["no"], "Fever": ["no"]}
    )
    assert result.promise is None
    assert "no column 'fever'" in result.warnings[0]


def test_how_columns_are_used():
    rng, n = np.random.default_rng(0), 400
    labels = rng.choice(["food", "travel"], n)
    words = {"food": ["bakery", "cafe", "grocer"], "travel": ["rail", "taxi", "hotel"]}
    frame = pd.DataFrame(
        {
            "row": range(n),
            "code": [f"P-{i}" for i in range(n)],
            "day": [datetime.date(2020, 1, 1) + datetime.timedelta(i * 97 % n) for i in range(n)],
            "typed": [f"{i % 28 + 1}/{i % 12 + 1}/2021" for i in range(n)],
            "text": [
                f"paid {rng.choice(words[y])} {rng.choice(['east', 'west'])} {i}"
                for i, y in enumerate(labels)
            ],
            "checker": [y if i < 150 else None for i, y in enumerate(labels)],
            "same": 1,
        }
    )
    model = pk.Labeller().fit(frame[:150], labels[:150], unlabelled=frame[150:])
    expected = ["identifier", "identifier", "dates", "dates", "free text", "leak", "one value"]
    assert all(
        word in use for word, use in zip(expected, model.report_.columns.values(), strict=True)
    )
    result = model.label(frame[150:])
    assert result.guesses.tolist() == labels[150:].tolist()
    assert result.accepted.mean() > 0.95


@pytest.mark.parametrize(
    ("options", "rows", "labels", "message"),
    [
        ({"precision": 95}, X, y, "precision must be between 0 and 1"),
        ({"method": "best"}, X, y, "method must be"),
        ({}, X, ["red"] * 300, "one class, 'red'"),
        ({}, X, [None] * 300, "there are none"),
        ({}, X, y[:10], "10 labels for 300 rows"),
        ({}, X, ["red", 1] * 150, "mixes text"),
        ({}, X, range(300), "300 classes, past the limit of 200"),
        ({}, X.assign(c=np.r_[0, np.inf, np.ones(298)]), y, "'c' contains infinity at row 1"),
        ({}, np.ones((4, 2)), [0, 1, 0, 1], "No column tells"),
        ({}, np.ones((4, 2001)), [0, 1, 0, 1], "2,001 columns"),
    ],
)
def test_bad_input(options, rows, labels, message):
    with pytest.raises(ValueError, match=message):
        pk.Labeller(**options).fit(rows, list(labels))


def test_bad_new_rows(fitted):
    with pytest.raises(ValueError, match="no column 'b'"):
        fitted.label(NEW.drop(columns="b"))
    with pytest.raises(ValueError, match="'b' holds 'many' at row 0"):
        fitted.label(NEW.assign(b="many"))


def test_score_passes_over_blank_labels_and_labelling_changes_nothing():
    tables = pk.Marginals({("a", "y"): [[0.45, 0.05], [0.05, 0.45]]}, target="y")
    model = pk.Labeller(0.8, method="bounds", marginals=tables)
    assert model.score([[0], [1], [1], [0]], [0, 0, None, np.nan]) == 0.5
    assert vars(model).keys() == model.get_params(deep=False).keys()
