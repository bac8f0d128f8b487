import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from probkern.cli import main

FEVER = "fever,flu,count\nno,no,1560\nno,yes,80\nyes,no,40\nyes,yes,320\n"
COUGH = "cough,flu,count\nno,no,1440\nno,yes,40\nyes,no,160\nyes,yes,360\n"
QUESTION = ["--query", "flu=yes", "--given", "cough=yes", "--given", "fever=yes"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(cough, *options, fever=FEVER, question=QUESTION):
        (tmp_path / "cough.csv").write_text(cough, encoding="utf-8")
        (tmp_path / "fever.csv").write_text(fever, encoding="utf-8")
        return CliRunner().invoke(main, ["bound", "cough.csv", "fever.csv", *question, *options])

    return run


def interval(result):
    assert result.exit_code == 0, result.output
    answer = json.loads(result.stdout)
    return answer["lower"], answer["upper"]


@pytest.mark.parametrize(
    "cough",
    [
        COUGH,
        "Cough ,FLU,Share\nNo,no,.72\nno,Yes ,0.02\nyes,no,0.08\nYES,yes,0.18\n",
        "cough;flu;%\nno;no;72,0\nno;yes;2,0\nyes;no;8,0\nyes;yes;18,0\nTotal;;100,0\n",
        "cough,flu,patients\nno,no,72%\nno,yes,2%\nyes,no,8%\nyes,yes,18%\n",
        "n,cough,flu\n1440,no,no\n40,no,yes\n160,yes,no\n360,yes,yes\n",
        "cough,flu,n,percent\nno,no,1440,72\nno,yes,40,2\nyes,no,160,8\nyes,yes,360,18\n",
        ",cough,flu,Freq\n0,no,no,1440\n1,no,yes,40\n2,yes,no,160\n3,yes,yes,360\n",
        "cough,flu,count\nno,no,1440\n,yes,40\nno Total,,1480\nyes,no,160\n,yes,360\nGrand Total,,2000\n",
        "cough,flu,share_low,share_high\nno,no,.72,.72\nno,yes,.02,.02\nyes,no,.08,.08\nyes,yes,.18,.18\n",
        'cough \\ flu,no,yes,Total\nno,"1,440",40,"1,480"\nyes,160,360,520\nTotal,"1,600",400,"2,000"\n',
        "cough/flu;no;yes\nno;1.440;40\nyes;160;360\n",
        "flu,cough=no,cough=yes\nno,0.72,0.08\nyes,0.02,0.18\n",
        "cough,no,yes,All\nno,1440,40,1480\nyes,160,360,520\nAll,1600,400,2000\n",
        "cough \\ flu,no,yes,N\nno,1440,40,1480\nyes,160,360,520\nAll patients,1600,400,2000\n",
        "cough \\ flu,no,yes,Overall\nno,1440,40,1480\nyes,160,360,520\nTotal (n=2000),1600,400,2000\n",
        "Table 2,,\n,flu,\ncough,no (%),yes (%)\nno,72,2\nyes,8,18\n",
        "flu,no,yes\ncough,,\nno,1440,40\nyes,160,360\n",
        "sex,cough \\ flu,no,yes\nf,no,700,\n,yes,60,160\nm,no,740,40\n,yes,100,200\n",
    ],
)
def test_one_table_laid_out_in_many_ways(run, cough):
    assert interval(run(cough, "--json")) == pytest.approx((0.875, 1))


def test_the_report(run):
    report = run(COUGH).stdout
    assert report.startswith("p(flu=yes | cough=yes, fever=yes) is between 0.875 and 1\n")
    assert "closed form (exact)" in report
    assert "lowers it  0.02     flu=no, fever=yes  (fever.csv)" in report


def test_numbered_states_sets_and_standard_input():
    for table in (
        "a,y,people\n0,0,5\n0,1,5\n1,0,2\n1,1,8\n2,1,10\n",
        "a,0,1\n0,5,5\n1,2,8\n2,0,10\n",
    ):
        result = CliRunner().invoke(
            main, ["bound", "-", "-q", "y=1", "-g", "a=1,2", "--json"], input=table
        )
        assert interval(result) == pytest.approx((0.9, 0.9))


@pytest.mark.parametrize(
    ("table", "state"),
    [("a,y,n\nnone,1,3\nall,9,7\n", "y"), ("a,low,high\nsome,1,3\nall,9,7\n", "low")],
)
def test_states_that_look_like_keywords(table, state):
    arguments = ["bound", "-", "-q", f"b={state}", "-g", "a=all", "--json"]
    assert interval(CliRunner().invoke(main, arguments, input=table)) == pytest.approx(
        (9 / 16,) * 2
    )


def test_naming_a_grid(run):
    grid = ",no,yes\nno,1440,40\nyes,160,360\n"
    assert "--down" in run(grid).stderr
    assert interval(run(grid, "--json", "--down", "cough", "--across", "flu")) == pytest.approx(
        (0.875, 1)
    )
    assert "--across" in run("cough,a,b\nno,1440,40\nyes,160,360\n").stderr


def test_rounded_tables(run):
    cough = "cough,flu,percent\nno,no,71.9\nno,yes,2.1\nyes,no,8.0\nyes,yes,18.0\n"
    refused = run(cough)
    assert refused.exit_code == 2
    assert all(
        part in refused.stderr for part in ("cough.csv", "fever.csv", "'flu'", "0.001", "--rounded")
    )
    assert interval(run(cough, "--rounded", "--json"))[0] == pytest.approx(0.873, abs=0.003)


def test_a_total_under_an_unknown_name_is_set_aside_unless_it_is_kept(run):
    cough = "cough \\ flu,no,yes\nno,1437,41\nyes,163,359\nKopsumma,1600,400\n"
    result = run(cough)
    assert "set 'Kopsumma' aside as the total of 'no', 'yes'" in result.stderr
    assert "name it in --keep" in result.stderr
    assert "cough [no, yes] by flu [no, yes]" in result.stdout
    kept = run(cough, "--keep", "kopsumma")
    assert (kept.stderr, "cough [no, yes, Kopsumma]" in kept.stdout) == ("", True)


def test_notes_are_printed_before_an_error(run):
    result = run("cough \\ flu,no,yes,All\nno,1000,40,1040\nyes,160,360,520\n")
    note, error = result.stderr.splitlines()
    assert (result.exit_code, note) == (2, "cough.csv: set 'All' aside as a total.")
    assert "contradict each other" in error


@pytest.mark.parametrize(
    "table",
    [
        "a,y,share\n0,0,0.72\n0,1,0.0041\n1,0,0.086\n1,1,0.19\n",
        "a/b,0,1,Total\n0,72,0,72\n1,9,19,29\nTotal,80,20,100\n",
    ],
)
def test_rounding_by_significant_digits_or_to_whole_numbers(table):
    arguments = ["bound", "-", "-q", "y=1", "--rounded", "--across", "y", "--json"]
    lower, upper = interval(CliRunner().invoke(main, arguments, input=table))
    assert 0.17 < lower < 0.198 < upper < 0.21


def test_confidence(run):
    separate, shared = (
        interval(run(COUGH, "--json", "--confidence", "0.95", *flag))
        for flag in ([], ["--same-rows"])
    )
    assert 0.7 < separate[0] < shared[0] < 0.875
    assert (
        "95% confidence, if the tables count independent"
        in run(COUGH, "--confidence", "0.95").stdout
    )


@pytest.mark.parametrize(
    ("cough", "options", "message"),
    [
        (
            COUGH,
            ["-g", "age=9"],
            "Unknown variable 'age'. The variables are 'cough', 'flu', 'fever'",
        ),
        (COUGH, ["-g", "cough=maybe"], "Its states are 'no', 'yes'"),
        (COUGH, ["-g", "cough"], "NAME=STATE"),
        (COUGH, ["-g", "cough=yes,fever=no"], "its own option"),
        (COUGH, ["absent.csv"], "absent.csv: No such file"),
        (COUGH, ["--value", "size"], "no column 'size'"),
        (COUGH, ["--confidence", "95%", "--rounded"], "needs exact counts"),
        (COUGH.replace("160", "*"), [], "line 4: '*' is not a number"),
        (COUGH.replace("160", "-160"), [], "line 4: '-160' is negative"),
        (COUGH + "yes,no,3\n", [], "line 6: the cell yes, no is already on line 4"),
        (COUGH + "Total,,2100\n", [], "line 6: the total 2100 does not match"),
        (
            "cough\tflu\tcount\nno\tno\t1.440\nno\tyes\t40\nyes\tno\t160\n",
            [],
            "line 2: '1.440' may have",
        ),
        ("cough \\ flu,no,yes\nno,97.3,2.7\nyes,30.8,69.2\n", [], "how large the groups are"),
        ("cough,flu\nno,no\nyes,no\n", [], "no column of counts"),
        ("cough,flu,share\nno,no,.8\nyes,yes,.2\n", ["--confidence", ".9"], "needs counts"),
        ("cough,flu,count\nno,no,1600\nno,yes,400\nyes,yes,0\n", [], "is impossible"),
    ],
)
def test_bad_input_gets_one_message(run, cough, options, message):
    result = run(cough, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


CELLS = st.sampled_from(
    ["a", "y", "count", "%", "Total", "All", "", "0", "1", "0.5", "1,000", "a/y", "y=1", "-"]
)


@settings(max_examples=400)
@given(
    st.integers(1, 4).flatmap(
        lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), max_size=5)
    )
)
def test_any_table_gives_an_answer_or_a_message(rows):
    table = "\n".join(map(";".join, rows))
    result = CliRunner().invoke(
        main, ["bound", "-", "-q", "y=1"], input=table, catch_exceptions=False
    )
    assert result.exit_code == 0 or "standard input" in result.stderr or "Unknown" in result.stderr


@pytest.mark.parametrize("filler", " _(")
def test_a_header_with_a_very_long_run_of_one_character(filler):
    name = f"a{filler * 100_000}b"
    table = f"{name} \\ y,{name},1\np,1,2\nq,3,4\n"
    result = CliRunner().invoke(main, ["bound", "-", "-q", "y=1"], input=table)
    assert "is between 0.6 and 0.6" in result.stdout
