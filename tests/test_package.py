import ast
import inspect
import os
import subprocess
import sys
from pathlib import Path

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
def test_examples_run_from_any_directory(script, tmp_path):
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout
