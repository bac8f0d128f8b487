"""Label a folder of Parquet files on a Dask cluster, from the rows that have a label.

Usage: python label_parquet.py [FOLDER TARGET OUT]. With no arguments it makes up a small folder.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import probkern as pk

try:
    import dask.dataframe as dd
    import pandas as pd
    from distributed import Client, LocalCluster
except ImportError:
    sys.exit('This example needs the dask extra. In the clone: pip install ".[dask]"')


def make_up(folder):
    rng = np.random.default_rng(0)
    kind = rng.choice(["letter", "parcel"], 8000)
    grams = rng.lognormal(np.where(kind == "letter", 3.5, 6), 0.7)
    table = pd.DataFrame({"grams": grams, "kind": np.where(rng.random(8000) < 0.04, kind, None)})
    dd.from_pandas(table, npartitions=4).to_parquet(folder)


def main(folder, target, out):
    frame = dd.read_parquet(folder)
    known = frame.dropna(subset=target).compute()  # the labelled rows must fit in memory
    labeller = pk.Labeller(precision=0.95).fit(known.drop(columns=target), known[target])

    rest = frame[frame[target].isna()].drop(columns=target).optimize()  # fixes its partitions
    result = labeller.label(rest)
    print(result.promise or "Nothing is promised.", *result.warnings, sep="\n")
    rest.assign(guess=result.guesses, accepted=result.accepted).to_parquet(out)
    accepted = dd.read_parquet(out).accepted.compute()
    print(f"Accepted {accepted.sum():,} of {len(accepted):,} rows.")


if __name__ == "__main__":
    if len(sys.argv) not in (1, 4):
        sys.exit(__doc__)
    cluster = LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster), tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) == 1:
            make_up(Path(scratch, "mail"))
        main(*sys.argv[1:] or (Path(scratch, "mail"), "kind", Path(scratch, "labelled")))
