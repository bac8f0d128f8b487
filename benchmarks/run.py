"""Rerun the benchmarks, and write their tables in docs/benchmarks, whose index describes DATA."""

import argparse
import multiprocessing
import sys
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

import table
from common import Figure, Heading, Options
from joblib.externals.loky import get_reusable_executor

PAGES = Path(__file__).resolve().parents[1] / "docs" / "benchmarks"
PARTS = {  # each is a module here and a page in PAGES, with the folder of DATA that it reads
    "gram": None,
    "learners": None,
    "regression": "regression",
    "classification": "tables",
    "nystrom": "fashion-mnist",
    "convolution": None,
    "cascades": "cascades",
    "seeds": "cascades",
    "prediction": "cascades",
    "adoption": "cascades",
    "bounds": None,
    "facts": None,
    "areas": None,
    "confidence": None,
    "labelling": "tables",
    "texts": "text",
    "audits": "tables",
    "nodes": "graphs",
    "tagging": "ud",
    "attention": None,
    "linking": "linking",
}


def measure(part: str, options: Options) -> list[Figure | Heading]:
    warnings.simplefilter("ignore")
    results = []
    for result in import_module(part).figures(options):
        results.append(result)
        if isinstance(result, Figure):
            print(
                f"{result.case} | {result.peer} | {result.measure} | {table.cell(result)}",
                flush=True,
            )
    get_reusable_executor().shutdown()  # or this process waits minutes for joblib's idle workers
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path, help="the folder of public data sets")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=PARTS,
        default=list(PARTS),
        metavar="PART",
        help=f"some of {', '.join(PARTS)}",
    )
    parser.add_argument("--dev", action="store_true", help="use the dev splits, and write nothing")
    arguments = parser.parse_args()
    folders = {part: arguments.data / (PARTS[part] or "") for part in arguments.only}
    if absent := {str(folder) for folder in folders.values() if not folder.is_dir()}:
        parser.error(f"no such folder: {', '.join(sorted(absent))}")

    print(table.machine(), flush=True)
    failed = []
    for part, folder in folders.items():
        print(f"\n{part}\n", flush=True)
        # A process for each part, so that one's threads and memory do not burden the next.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                results = pool.submit(measure, part, Options(folder, arguments.dev)).result()
            except Exception:
                traceback.print_exc()
                failed.append(part)
                continue
        if not arguments.dev:
            table.write(PAGES / f"{part}.md", results)
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
