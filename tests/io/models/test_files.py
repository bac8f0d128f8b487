import datetime
import io
import json
import pickle
import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.gaussian_process.kernels import PairwiseKernel
from sklearn.linear_model import LogisticRegression

import probkern as pk
from probkern.io.models import files
from probkern.io.models.kinds import KINDS
from tests.io.stored_models import FOLDER, MODELS, X, y
from tests.io.stored_reports import REPORTS

RELEASE = FOLDER.parents[1] / "surface-859ca80.txt"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.zip"


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_whole(name, path):
    build, ask = MODELS[name]
    pk.save(model := build(), path)
    loaded, first = pk.load(path), path.read_bytes()
    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_array_equal(ask(loaded), ask(model))
    pk.save(loaded, path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("name", MODELS)
def test_stored_files_still_open(name):
    paths = list(FOLDER.glob(f"{name}.v*.zip"))
    assert paths, "run python -m tests.io.stored_models"
    for path in paths:
        expected = json.loads(path.with_suffix(".json").read_text())
        np.testing.assert_allclose(
            np.array(MODELS[name][1](pk.load(path)), float), expected, atol=1e-5
        )


@pytest.mark.parametrize("name", REPORTS)
def test_stored_files_still_say_the_same_and_do_when_saved_again(name, path):
    paths, ask = list(FOLDER.glob(f"{name}.v*.zip")), REPORTS[name][1]
    assert paths, "run python -m tests.io.stored_reports"
    for stored in paths:
        expected = json.loads(stored.with_suffix(".json").read_text())
        model = pk.load(stored)
        assert ask(model) == expected
        pk.save(model, path)
        assert ask(pk.load(path)) == expected


def test_every_kind_is_in_a_stored_file():
    text = b"".join(zipfile.ZipFile(path).read("model.json") for path in FOLDER.glob("*.zip"))
    released = re.findall(r"^stored (\w+):", RELEASE.read_text("utf-8"), re.MULTILINE)
    assert set(released) <= KINDS.keys()
    absent = [name for name in KINDS if f'"kind":"{name}"'.encode() not in text]
    assert absent == ["ModelKernel"]  # it holds a function, so saving it is always refused


def test_unusual_values(path):
    days = np.array([datetime.date(2020, 1, 1 + (label == "up")) for label in y])
    for model in (
        pk.SVMClassifier(class_weight={"up": np.float32(2), "down": 1}).fit(sparse.csr_array(X), y),
        pk.SVMClassifier().fit(X, days.astype("M8[D]").astype(int)),
        pk.Labeller(method="bounds").fit(X, days),
    ):
        pk.save(model, path)
        assert pk.load(path).predict(X).tolist() == model.predict(X).tolist()
    pk.save(pk.GPRegressor().fit(pd.DataFrame(X, columns=["a", "b"]), X[:, 0]), path)
    assert pk.load(path).feature_names_in_.tolist() == ["a", "b"]
    pk.save(pk.GPRegressor(noise=0.5), path)
    assert vars(pk.load(path)) == vars(pk.GPRegressor(noise=0.5))


def test_user_code_is_refused_and_nothing_is_lost(path):
    class Mine(pk.DeepKernel):
        pass

    path.write_text("kept")
    for model, message in [
        (pk.SVMClassifier(Mine()), r"SVMClassifier\.kernel is a Mine"),
        (PairwiseKernel(metric=np.dot), r"PairwiseKernel\.metric is dot"),
        (
            pk.Labeller(estimator=LogisticRegression()),
            r"Labeller\.estimator is a LogisticRegression",
        ),
        ([1], "The model is a list"),
    ]:
        with pytest.raises(TypeError, match=message):
            pk.save(model, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["kept"]


def rewritten(name, change):
    source, buffer = zipfile.ZipFile(FOLDER / f"{name}.v1.zip"), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for member in source.namelist():
            if (content := change(member, source.read(member))) is not None:
                copy.writestr(member, content)
    return buffer.getvalue()


def replaced(old, new, name="svm"):
    return rewritten(
        name, lambda member, data: data.replace(old, new) if "json" in member else data
    )


def with_arrays(make, name="svm"):
    def change(member, data):
        if member.endswith("npy"):
            np.save(buffer := io.BytesIO(), make(np.load(io.BytesIO(data))))
            return buffer.getvalue()
        return data

    return rewritten(name, change)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "is empty"),
        (lambda: pickle.dumps({}), "not a probkern model file"),
        (lambda: (FOLDER / "svm.v1.zip").read_bytes()[:-40], "truncated"),
        (lambda: rewritten("svm", lambda m, data: None if "json" in m else data), "not a probkern"),
        (lambda: rewritten("svm", lambda m, data: None if m == "0.npy" else data), "damaged"),
        (lambda: rewritten("svm", lambda m, data: data[:-1] if m == "0.npy" else data), "size"),
        (lambda: replaced(b'"version":1', b'"version":99'), "version 99, which is newer"),
        (lambda: replaced(b"DeepKernel", b"os.system"), "unknown kind"),
        (lambda: replaced(b'"_duels"', b'"predict"'), "should not have"),
        (lambda: with_arrays(lambda a: a.astype(object)), "not a plain array"),
        (lambda: with_arrays(lambda a: a * 9 if a.dtype == np.int32 else a, "labeller"), "nodes"),
        (lambda: with_arrays(lambda a: a - 9 if a.dtype == np.int16 else a, "tagger"), "lexicon"),
        (lambda: with_arrays(lambda a: a[..., :0] if a.ndim == 3 else a, "tagger"), "chains"),
        (lambda: replaced(b'["dog",2]', b'["dog",999999999]', "tagger"), "chains"),
        (lambda: with_arrays(lambda a: a[:1], "marginals"), "solver"),
        (lambda: replaced(b'{"tuple":[0,1]}]]', b'{"tuple":[]}]]', "marginals"), "domain"),
        (lambda: with_arrays(lambda a: a * 9 if a.dtype == float else a, "cascades"), "network"),
        (lambda: with_arrays(lambda a: a[::-1], "sequence_marginals"), "sparse matrix"),
        (lambda: replaced(b"10.0", b'{"fraction":"1e999999999"}'), "damaged"),
        (lambda: replaced(b"10.0", b'{"decimal":"1e999999999"}'), "out of range"),
        (lambda: replaced(b"10.0", b'{"range":[0,1000000000000,1]}'), "a range of"),
        (lambda: replaced(b"10.0", b'{"scalar":["(99999,99999)f8",0]}'), "unknown type"),
        (lambda: rewritten("svm", lambda m, data: data.replace(b"), }", b",  }")), "damaged"),
    ],
)
def test_bad_files(path, content, message):
    path.write_bytes(content())
    with pytest.raises(ValueError, match=f"model.zip .*{message}"):
        pk.load(path)


def test_any_flipped_byte_is_noticed_or_harmless(path):
    data, ask = (FOLDER / "svm.v1.zip").read_bytes(), MODELS["svm"][1]
    expected, refused = ask(pk.load(FOLDER / "svm.v1.zip")), 0
    for i in range(0, len(data), 11):
        path.write_bytes(data[:i] + bytes([data[i] ^ 0x55]) + data[i + 1 :])
        try:
            model = pk.load(path)
        except (ValueError, MemoryError):
            refused += 1
        else:
            np.testing.assert_array_equal(ask(model), expected)
    assert refused > len(data) / 22


def test_an_oversized_file_is_refused_before_it_is_unpacked(path, monkeypatch):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", b" " * 10**6)
    monkeypatch.setattr(files, "MAX_BYTES", 10**5)
    with pytest.raises(ValueError, match="too large"):
        pk.load(path)


def test_binned_states(path):
    days = pd.date_range("2020-01-01", periods=len(X))
    frame = pd.DataFrame({"x": pd.cut(X[:, 0], 3), "day": pd.cut(days, 2), "y": y})
    pk.save(m := pk.Marginals.from_data(frame, target="y"), path)
    assert pk.load(path).states == m.states


def test_a_newer_release_is_told_from_damage(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(files, "__version__", "99.0")
        patch.setitem(KINDS, "DeepKernel", replace(KINDS["DeepKernel"], arguments="depth=widths"))
        pk.save(pk.DeepKernel(), path)
    with pytest.raises(ValueError, match=r"written by probkern 99\.0.*depth.*Upgrade"):
        pk.load(path)
