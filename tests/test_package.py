import ast
import inspect
import os
import platform
import shutil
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


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators have other rules.")
def test_a_loop_of_calls_does_not_fault_its_memory_in_again():
    code = (
        "import resource, numpy as np, probkern as pk\n"
        "scores = np.random.default_rng(0).random((1024, 512), np.float32)\n"
        "def faults_after(steps):\n"
        "    for _ in range(steps):\n"
        "        [pk.multifocal_attention(scores, k) for k in (1, 2, 3)]\n"
        "    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt\n"
        "before = faults_after(3)\n"
        "print((faults_after(20) - before) // 20)"
    )
    assert int(run(code)) < 200  # each result has 512 pages


def test_import_and_help_load_nothing_heavy():
    code = (
        "import sys, probkern.cli\n"
        "probkern.cli.main(['bound', '--help'], standalone_mode=False)\n"
        "print(sorted({'numba', 'cvxpy', 'numpy'} & set(sys.modules)))"
    )
    assert run(code).splitlines()[-1] == "[]"


def test_a_warm_cache_needs_no_compilation():
    pk.DeepKernel()([[1.0, 2.0]])
    code = (
        "import probkern as pk; from numba.core import event\n"
        "with event.install_recorder('numba:compile') as seen: pk.DeepKernel()([[1.0, 2.0]])\n"
        "print(len(seen.buffer))"
    )
    assert run(code) == "0\n"


@pytest.fixture
def installed(tmp_path):
    """A copy of the package, and code that uses it."""
    copy = tmp_path / "probkern"
    shutil.copytree(Path(pk.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    return copy, f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import probkern as pk\n"


def test_runs_where_no_cache_can_be_written(installed):
    # Permissions do not bind the root user, but no one can make a folder where a file stands.
    copy, code = installed
    (blocked := copy / "_core" / "__pycache__").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert run(code + "print(pk.Bernoulli(1.0).sample(2).sum())", **homes) == "2.0\n"
    assert not list(copy.rglob("*.nbi"))


@pytest.mark.skipif(sys.platform == "win32", reason="no limit on a file's size")
def test_an_upgrade_recompiles_even_on_a_full_disk(installed):
    copy, code = installed
    draw = "print(pk.Normal().sample(1))"
    before = run(code + draw, NUMBA_CACHE_DIR="")
    cached = set(copy.rglob("*.nbi"))
    with open(copy / "_core" / "tiles.py", "a") as file:
        file.write("# A change in any compiled file may reach any other.\n")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
    stats = "from probkern._core.random import uniforms; print(len(uniforms.stats.cache_hits))"
    assert (
        run(f"{code}{full}{draw}\n{stats}", NUMBA_CACHE_DIR="", PYTHONDONTWRITEBYTECODE="1")
        == before + "0\n"
    )
    assert set(copy.rglob("*.nbi")) == cached != set()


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
