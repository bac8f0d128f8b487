import ast
import inspect
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import probkern as pk


def run(code, **environment):
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_import_and_help_load_nothing_heavy():
    code = (
        "import sys, probkern.cli\n"
        "probkern.cli.main(['bound', '--help'], standalone_mode=False)\n"
        "print(sorted({'numba', 'cvxpy', 'numpy'} & set(sys.modules)))"
    )
    assert run(code).splitlines()[-1] == "[]"


def test_runs_where_no_cache_can_be_written():
    # With only IPython's locator, numba finds no place for its cache.
    code = "import probkern as pk; print(pk.Bernoulli(1.0).sample(2).sum())"
    assert run(code, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator") == "2.0\n"


def test_the_stub_lists_the_public_names():
    stub = ast.parse(Path(pk.__file__).with_suffix(".pyi").read_text())
    names = [node.names[0].name for node in stub.body if isinstance(node, ast.ImportFrom)]
    assert sorted(names) == sorted(pk.__all__)


@pytest.mark.parametrize("name", [name for name in pk.__all__ if name != "plot"])
def test_public_names_have_an_example(name):
    assert ">>>" in inspect.getdoc(getattr(pk, name))


def test_unknown_name():
    with pytest.raises(AttributeError, match="Nothing"):
        _ = pk.Nothing


@pytest.mark.parametrize(
    "script", sorted(Path(__file__).parents[1].glob("examples/*.py")), ids=lambda path: path.name
)
def test_examples_run_from_any_directory(script, tmp_path, monkeypatch, capsys):
    if "LocalCluster" in script.read_text("utf-8"):  # its workers import the main module
        result = subprocess.run(
            [sys.executable, script], cwd=tmp_path, capture_output=True, text=True
        )
        assert "Accepted" in result.stdout, result.stderr
        return
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("shape", [(12, 12, 3), (70, 64)])
def test_the_image_example_takes_any_size(shape, tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "cifar10.py"))
    rng, y = np.random.default_rng(0), np.array(["rows", "columns"] * 12)
    X = rng.integers(80, size=(24, *shape), dtype=np.uint8)
    X[::2, ::3] += 150
    X[1::2, :, ::3] += 150
    assert example["fit"](X[:16], y[:16]).predict(X[16:]).tolist() == y[16:].tolist()
    np.savez(tmp_path / "images.npz", X_train=X[:16], y_train=y[:16], X_test=X[16:], y_test=y[16:])
    example["main"](tmp_path / "images.npz", False)
    assert capsys.readouterr().out.count("100.0%") == 4
