"""The time and memory of `probkern label` on 100,000 and on a million rows of 20 columns."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import print_machine, print_table

MAKE = """
import sys, numpy as np, pandas as pd
n, rng = int(sys.argv[1]), np.random.default_rng(0)
y = rng.integers(4, size=n)
table = pd.DataFrame((rng.normal(size=(n, 14)) + rng.normal(size=(4, 14))[y] * 0.7).round(5)).add_prefix("x")
for j in range(6):
    table[f"c{j}"] = np.array(["north", "south", "east", "west", "none"])[(y + rng.poisson(1.5, n)) % 5]
table["label"] = np.where(np.arange(n) < 300, np.array(list("abcd"))[y], "")
table.to_csv(sys.argv[2], index=False)
"""


def measure(n: int, folder: Path) -> tuple[float, float]:
    """Seconds, and peak gigabytes, of a process of its own."""
    table = folder / "table.csv"
    subprocess.run([sys.executable, "-c", MAKE, str(n), table], check=True)
    command = [
        sys.executable,
        "-m",
        "probkern",
        "label",
        table,
        "-t",
        "label",
        "-o",
        folder / "out.csv",
    ]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"The command failed on {n:,} rows.")
    return time.perf_counter() - start, usage.ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    ) / 1e9


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        _, small, large = (measure(n, Path(folder)) for n in (1_000, 100_000, 1_000_000))
    print_table(
        "From a CSV file to a CSV file",
        ["rows", "time", "÷ 100,000 rows", "peak memory"],
        [
            [n, f"{seconds:.0f} s", f"{seconds / small[0]:.1f}", f"{peak:.2f} GB"]
            for n, (seconds, peak) in (("100,000", small), ("1,000,000", large))
        ],
    )
