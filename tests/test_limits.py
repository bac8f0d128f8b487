"""Just past each limit that the manual states, the answer is a clear error, within little memory.

All cases run in one child process, which is this file, under a cap on its address space.
"""

import gzip
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import probkern as pk

resource = pytest.importorskip("resource")
ROOM = 2 * 2**30
STATUS = Path("/proc/self/statm")


def written(content, name="input"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def hollow(start, size):
    os.truncate(name := written(start), size)
    return name


def repeated(text, times, start=""):
    """A gzip file may be many joined, so a long one is cheap to make."""
    return written(gzip.compress(start.encode()) + gzip.compress(text.encode(), 1) * times)


def declaring(sizes):
    """A zip whose directory gives these sizes, which is all that a refusal should read."""
    with zipfile.ZipFile("input", "w") as archive:
        for name, size in sizes.items():
            archive.writestr(name, "{}")
            archive.getinfo(name).file_size = size
    return "input"


def workbook(cell):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"] = book.active[cell] = 1
    book.save("input")
    return "input"


def table(n_columns):
    return written(",".join(f"c{i}" for i in range(n_columns)) + "\n" + ",".join("1" * n_columns))


def crosstab(n):
    rows = "".join(f"a{i},b{i},c{i},1\n" for i in range(n))
    return pk.read_marginals(written("a,b,c,count\n" + rows))


def sheet_to_label(n_columns):
    from probkern.workflows.label_sheet import LabelSheet

    return LabelSheet(pk.read_table(table(n_columns)), "c0", [], required=True)


def conllu(n):
    return written("".join(f"{i + 1}\ta\t_\tX\t_\t_\t_\t_\t_\t_\n" for i in range(n)))


def categories(n_columns, n_values):
    column, rng = [f"v{i}" for i in range(n_values)] * 6, np.random.default_rng(0)
    columns = {j: rng.permutation(column) for j in range(n_columns)}
    return pk.Labeller().fit(columns, [0, 1] * (3 * n_values))


def linked(n_mentions, n_candidates):
    candidates = [{"id": i, "title": "t"} for i in range(n_candidates)]
    mentions = [{"text": f"m{i}", "gold": 0, "candidates": candidates} for i in range(n_mentions)]
    return pk.EntityLinker().fit([{"mentions": mentions}])


def rows(n):
    return np.linspace(1, 2, 2 * n).reshape(n, 2), np.arange(n) % 2


SENTENCE = "ValueError: input, line 1: .* limit of 100,000 words"
CELLS = "ValueError: .* limit of 20,000,000 cells"
MEMORY = r"MemoryError: .* needs [\d.,]+ GB of memory"
CASES = {
    "table bytes": (lambda: pk.read_table(hollow("a,b\n", 2**31 + 1)), "input .* limit of 2 GiB"),
    "table columns": (lambda: pk.read_table(table(16_385)), "input, line 1: .* limit of 16,384"),
    "table cell": (
        lambda: pk.read_table(written("a,b\n1," + "x" * 131_073)),
        "input, line 2: a cell is longer than 131,072",
    ),
    "workbook unpacked": (lambda: pk.read_table(declaring({"xl/workbook.xml": 2**33})), MEMORY),
    "workbook stray cell": (lambda: pk.read_table(workbook("XFD1048576")), "input, .* stray cells"),
    "corpus line": (
        lambda: pk.read_corpus(repeated("a" * 10**6, 10, "a")),
        "input, line 1: over 10,000,000 characters",
    ),
    "corpus line of 4 GB": (
        lambda: pk.read_corpus(repeated("a" * 10**6, 4_000)),
        "input, line 1: over 10,000,000 characters",
    ),
    "sentence in CoNLL-U": (lambda: pk.read_corpus(conllu(100_001)), SENTENCE),
    "endless sentence in columns": (
        lambda: pk.read_corpus(repeated("a\tX\n" * 10**5, 1_000)),
        SENTENCE,
    ),
    "long lines of tags": (lambda: pk.read_corpus(repeated("a/X " * 10**6 + "\n", 400)), SENTENCE),
    "long plain line": (
        lambda: pk.read_corpus(repeated("a " * 10**5, 49), format="lines"),
        SENTENCE,
    ),
    "long line with no spaces": (lambda: pk.read_corpus(repeated("a," * 10**5, 49)), SENTENCE),
    "model file": (lambda: pk.load(hollow(b"PK\x03\x04", 2**33 + 1)), "input is too large.* 8 GiB"),
    "model unpacked": (
        lambda: pk.load(declaring({"model.json": 2, "0.npy": 2**33 - 1})),
        "input is too large.* 8 GiB",
    ),
    "model JSON": (
        lambda: pk.load(declaring({"model.json": 2**28 + 1})),
        "input is too large.* 256 MiB",
    ),
    "model past memory": (lambda: pk.load(declaring({"model.json": 2, "0.npy": 2**32})), MEMORY),
    "cells of a crosstab": (lambda: crosstab(272), CELLS),
    "cells of an array": (
        lambda: pk.Marginals({("a", "b"): np.broadcast_to(1 / 4_473**2, (4_473, 4_473))}),
        CELLS,
    ),
    "cells counted": (
        lambda: pk.Marginals.from_data(dict.fromkeys("ab", np.arange(4_473)), tables=[("a", "b")]),
        CELLS,
    ),
    "labeller columns": (lambda: pk.Labeller().fit(np.eye(4, 2_001), [0, 1, 0, 1]), "and 2,000"),
    "columns to label": (lambda: sheet_to_label(2_001), "input has .* limit of 2,000"),
    "labeller features": (lambda: categories(201, 50), "limit of 10,000"),
    "labeller classes": (
        lambda: pk.Labeller().fit(rows(2_010)[0], np.arange(2_010) % 201),
        "201 classes, past the limit of 200",
    ),
    "tagger tags": (
        lambda: pk.Tagger().fit(*[[[f"w{i}"] for i in range(501)]] * 2),
        "501 different tags, past the limit of 500",
    ),
    "tagger sentence": (
        lambda: pk.Tagger().fit([["a"] * 100_001, ["b"]], [["X"] * 100_001, ["Y"]]),
        "100,001 words, past the limit of 100,000",
    ),
    "linker mentions": (lambda: linked(1_001, 1), "1,001 distinct mentions .* 1,000 and 50,000"),
    "linker candidates": (lambda: linked(1, 50_001), "50,001 candidates.* 1,000 and 50,000"),
    "layer width": (lambda: pk.DeepKernel((1_000_001, 1))(np.eye(2)), "from 1 to 1,000,000"),
    "graph nodes": (
        lambda: pk.CascadeKernel(sparse.coo_array((2**31, 2**31))).encode([{0}]),
        "A graph may have up to",
    ),
    "Gram matrix": (lambda: pk.DeepKernel()(rows(30_000)[0]), MEMORY),
    "sampled Gram matrix": (lambda: pk.DeepKernel(n_draws=8)(rows(30_000)[0]), MEMORY),
    "SVM": (lambda: pk.SVMClassifier().fit(*rows(30_000)), MEMORY),
    "GP regressor": (lambda: pk.GPRegressor().fit(*rows(12_000)), MEMORY),
    "GP classifier": (lambda: pk.GPClassifier().fit(*rows(12_000)), MEMORY),
    "Nystrom centres": (lambda: pk.NystromRegressor(n_centers=30_000).fit(*rows(30_000)), MEMORY),
}


def run_cases():
    for name in pk.__all__:  # imports are lazy, and are not to count against the cap
        getattr(pk, name)
    used = int(STATUS.read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + ROOM, resource.getrlimit(resource.RLIMIT_AS)[1]))
    for name, (case, _) in CASES.items():
        try:
            case()
            outcome = "no error"
        except (ValueError, MemoryError) as error:
            outcome = f"{type(error).__name__}: {error}"
        print(json.dumps([name, outcome]), flush=True)


@pytest.fixture(scope="module")
def child(tmp_path_factory):
    if not STATUS.exists():
        pytest.skip("the cap on address space is enforced only on Linux")
    # Each thread reserves address space, so the room would depend on the number of cores.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1")
    folder = tmp_path_factory.mktemp("limits")
    source = os.pathsep.join(filter(None, [str(Path(pk.__file__).parents[1]), *sys.path]))
    done = subprocess.run(
        [sys.executable, __file__],
        cwd=folder,
        env=os.environ | threads | {"PYTHONPATH": source},
        capture_output=True,
        text=True,
        timeout=300,
    )
    return dict(map(json.loads, done.stdout.splitlines())), done.stderr


@pytest.mark.parametrize("name", CASES)
def test_a_limit_is_refused_under_a_cap_on_memory(child, name):
    outcomes, errors = child
    assert name in outcomes, f"the process ended early:\n{errors}"
    assert re.search(CASES[name][1], outcomes[name]), outcomes[name]


if __name__ == "__main__":
    run_cases()
