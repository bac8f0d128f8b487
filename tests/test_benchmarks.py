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


def test_a_row_holds_the_measures_of_a_case_and_a_loss_is_in_bold(table):
    figures = [
        table.Figure("a", "time", 0.0025, "peer", 0.00125),
        table.Figure("b", "% of runs missed", 0.2, "allowed", 0.1, rival=False),
        table.Figure("a", "% of runs missed", 0.01, "peer", 0.085),
        table.Figure("c", "% of runs missed", 0.03, "peer", 0.02),
        table.Figure("c", "time", 2, "peer", None),
    ]
    assert table.markdown(figures).splitlines() == [
        "| Case | probkern vs | time | % of runs missed |",
        "| --- | --- | --: | --: |",
        "| a | peer | **2.5 ms vs 1.25 ms (0.5×)** | 1.0 vs 8.5 |",
        "| b | allowed |  | 20.0 vs 10.0 |",
        "| c | peer | 2 s | **3.0 vs 2.0** |",
    ]
    with pytest.raises(ValueError, match='"a" has two figures of time'):
        table.markdown(figures * 2)


def test_a_benchmark_rewrites_its_tables_and_keeps_the_text_around_them(table, tmp_path):
    def written(block):
        return f"{table.START}\n\n{block}\n\n{table.END}"

    page = tmp_path / "page.md"
    page.write_text(
        f"# Part\n\nMethod.\n\n## A\n\nIts own.\n\n{written('old')}\n\nRemark.\n", "utf-8"
    )
    first, second = (table.Figure(case, "time", 1, "peer", 2) for case in "xy")
    for _ in range(2):
        table.write(page, [first, table.Heading("A"), second])
        assert page.read_text("utf-8") == (
            f"# Part\n\nMethod.\n\n{written(table.markdown([first]))}\n\n"
            f"## A\n\nIts own.\n\n{written(table.markdown([second]))}\n\nRemark.\n\n"
            f"## Machine\n\n{written(table.machine())}\n"
        )


def test_each_benchmark_has_a_page(table):
    runner = runpy.run_path(str(BENCHMARKS / "run.py"))
    pages = {page.stem for page in runner["PAGES"].glob("*.md")}
    assert pages == {"index", *runner["PARTS"]}
