"""The tables that the benchmarks write."""

import importlib
import runpy
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture
def table(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module("table")


def test_a_row_gives_the_lead_and_a_loss_is_in_bold(table):
    slow = table.row(table.Figure("case", "time", 0.0025, "peer", 0.00125))
    sure = table.row(table.Figure("case", "% of runs missed", 0.01, "peer", 0.085))
    assert slow == "| case | time | 2.5 ms | peer | 1.25 ms | **0.5×** |"
    assert sure == "| case | % of runs missed | 1.0 | peer | 8.5 | +7.5 |"


def test_a_benchmark_rewrites_the_table_and_keeps_the_text_around_it(table, tmp_path):
    def fresh(row):
        return f"{table.START}\n\n{table.HEADER}\n{row}\n\n{table.machine()}\n\n{table.END}\n"

    page = tmp_path / "page.md"
    page.write_text("# Part\n\nMethod.\n", "utf-8")
    table.write(page, ["| first |"])
    assert page.read_text("utf-8") == "# Part\n\nMethod.\n\n" + fresh("| first |")
    page.write_text(page.read_text("utf-8") + "\nRemark.\n", "utf-8")
    table.write(page, ["| second |"])
    assert page.read_text("utf-8") == f"# Part\n\nMethod.\n\n{fresh('| second |')}\nRemark.\n"


def test_each_benchmark_has_a_page(table):
    runner = runpy.run_path(str(BENCHMARKS / "run.py"))
    pages = {page.stem for page in runner["PAGES"].glob("*.md")}
    assert pages == {"index", *runner["PARTS"]}
