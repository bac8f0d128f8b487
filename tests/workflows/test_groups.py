"""Bounds for each area, against Duncan and Davis's formula and a program over the whole joint table."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import linprog

import probkern as pk
from probkern.bounds.groups import population
from probkern.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ASKED = "P(vote=v0 | age=a0)"
GAP = "P(vote=v0 | age=a0) - P(vote=v0 | age=a1)"


def grid(path, variable, counts, side="ward"):
    header = [f"{side} \\ {variable}", *(f"{variable[0]}{j}" for j in range(len(counts[0])))]
    rows = [[f"{side[0]}{i}", *row] for i, row in enumerate(counts)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path


@pytest.fixture
def joint():
    """Counts by ward, age and vote."""
    rng = np.random.default_rng(0)
    return rng.integers(5, 60, (4, 2, 3)) * np.array([[9, 1, 2], [1, 3, 2]])


@pytest.fixture
def files(tmp_path, joint):
    ages, votes = joint.sum(axis=2), joint.sum(axis=1)
    return [grid(tmp_path / "age.csv", "age", ages), grid(tmp_path / "vote.csv", "vote", votes)]


def duncan_davis(group, outcome, size):
    """For each area, and last for all."""
    least, most = np.maximum(group + outcome - size, 0), np.minimum(group, outcome)
    return (
        np.c_[np.r_[least, least.sum()], np.r_[most, most.sum()]]
        / np.r_[group, group.sum()][:, None]
    )


def all_ends(result):
    return np.array([*result.groups.values(), result.overall])


def share(joint, wards, age, vote):
    """P(vote | age, wards) as weights on the cells, since the tables fix its denominator."""
    weights = np.zeros(joint.shape)
    weights[wards, age, vote] = 1 / joint[wards, age].sum()
    return weights.ravel()


def by_program(joint, objective, never_positive=(), summed_axes=(1, 2)):
    cells = np.eye(joint.size).reshape(*joint.shape, -1)
    margins = np.vstack([cells.sum(axis).reshape(-1, joint.size) for axis in summed_axes])
    limits = (
        {"A_ub": never_positive, "b_ub": np.zeros(len(never_positive))} if never_positive else {}
    )
    return [
        sign * linprog(sign * objective, A_eq=margins, b_eq=margins @ joint.ravel(), **limits).fun
        for sign in (1, -1)
    ]


@pytest.mark.parametrize("method", ["auto", "lp"])
def test_two_margins_give_duncan_and_davis(files, joint, method):
    result = pk.bound_groups(files, "WARD", {"Vote": "V0"}, {"age": "a0"}, method=method)
    sizes = joint.sum(axis=(1, 2))
    expected = duncan_davis(joint[:, 0].sum(axis=1), joint[:, :, 0].sum(axis=1), sizes)
    assert all_ends(result) == pytest.approx(expected, abs=1e-7)
    assert result.to_dict()["size"] == [*sizes, sizes.sum()]
    assert list(result.weights.values()) == pytest.approx(sizes / sizes.sum())


def test_the_precincts_give_duncan_and_davis(shared):
    paths = [shared / f"inputs/crosstabs/precinct_{name}.csv" for name in ("turnout", "votes")]
    people, votes = (np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:] for path in paths)
    result = pk.bound_groups(paths, "precinct", "P(vote=kolstad | race=other)", remainder=True)
    assert all_ends(result) == pytest.approx(
        duncan_davis(people[:, 1], votes[:, 1], people.sum(axis=1))
    )
    path = shared / "inputs/crosstabs/precinct_shares.csv"
    size, foley, white = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2, 4)).T
    result = pk.bound_groups(path, "Precinct", "P(Tom.Foley=yes | White.Pct=yes)")
    assert all_ends(result) == pytest.approx(duncan_davis(size * white, size * foley, size))


def test_a_difference_under_a_fact_that_holds_in_each_ward(files, joint):
    result = pk.bound_groups(
        files, "ward", GAP, assume="P(vote=v1 | age=a0) <= P(vote=v1 | age=a1)"
    )
    facts = [share(joint, w, 0, 1) - share(joint, w, 1, 1) for w in range(4)]
    expected = [
        by_program(joint, share(joint, wards, 0, 0) - share(joint, wards, 1, 0), facts)
        for wards in (0, 1, 2, 3, slice(None))
    ]
    assert all_ends(result) == pytest.approx(np.array(expected), abs=1e-6)
    assert all(result.to_dict()["exact"])


@pytest.mark.parametrize(
    "question",
    [
        ASKED,
        "P(vote=v0 | age=a0) / P(vote=v0 | age=a1)",
        "1 - P(age=a0 | vote=v0 or v1)",
        "E(vote: v0=-1, v1=0, v2=5 | age=a1)",
    ],
)
def test_pooled_wards_match_one_model_of_them_all(files, question):
    fact = "P(vote=v1 | age=a0{0}) <= P(vote=v1 | age=a1{0})"
    result = pk.bound_groups(files, "ward", question, assume=fact.format(""), estimate=True)
    whole = pk.read_marginals(files).assuming(fact.format(f", ward=w{w}") for w in range(4))
    assert tuple(result.overall) == pytest.approx(tuple(whole.bounds(question)), abs=1e-6)
    assert result.overall_estimate == pytest.approx(
        whole.max_entropy().evaluate(question), abs=1e-3
    )


def test_a_table_over_all_wards_narrows_each(files, joint, tmp_path, monkeypatch):
    files.append(grid(tmp_path / "both.csv", "vote", joint.sum(axis=0), side="age"))
    expected = [
        by_program(joint, share(joint, wards, 0, 0), summed_axes=(0, 1, 2))
        for wards in (0, 1, 2, 3, slice(None))
    ]
    assert all_ends(pk.bound_groups(files, "ward", ASKED)) == pytest.approx(
        np.array(expected), abs=1e-6
    )
    monkeypatch.setattr(population, "MOST_LINKED_GROUPS", 2)
    with pytest.warns(UserWarning, match="both.csv"):
        outer = pk.bound_groups(files, "ward", ASKED)
    assert not outer.groups["w0"].exact
    assert ((all_ends(outer) - expected) * [-1, 1]).min() > -1e-9


@pytest.mark.parametrize("most", [60, 2])
@pytest.mark.parametrize("options", [{"rounded": True}, {"confidence": 0.9, "same_rows": True}])
def test_rounding_and_sampling_only_widen(files, options, most, monkeypatch):
    monkeypatch.setattr(population, "MOST_LINKED_GROUPS", most)
    plain = all_ends(pk.bound_groups(files, "ward", ASKED))
    gains = (all_ends(pk.bound_groups(files, "ward", ASKED, **options)) - plain) * [-1, 1]
    assert gains.min() > -1e-9
    assert 0 < gains.max() < 0.1


def test_suppressed_cells_and_empty_wards(tmp_path):
    ages = grid(tmp_path / "age.csv", "age", [[10, 90], [0, 50], [0, 0], [40, 10]])
    votes = grid(tmp_path / "vote.csv", "vote", [["<5", 97], [20, 30], [0, 0], [45, 5]])
    with pytest.warns(UserWarning, match="no value for 'w1', 'w2'"):
        result = pk.bound_groups([ages, votes], "ward", ASKED)
    expected = [[0, 0.3], [np.nan] * 2, [np.nan] * 2, [35 / 40, 1], [35 / 50, 43 / 50]]
    assert all_ends(result) == pytest.approx(np.array(expected), abs=1e-6, nan_ok=True)


def test_the_estimate_for_all_lies_in_its_bounds_when_sizes_are_hidden(tmp_path):
    votes = grid(tmp_path / "vote.csv", "vote", [["<10", 16], [112, 19]])
    question = pk.P({"vote": pk.read_marginals(votes).states["vote"][1]})
    result = pk.bound_groups(votes, "ward", question, assume=question <= 0.8, estimate=True)
    assert result.overall.lower - 1e-6 <= result.overall_estimate <= result.overall.upper + 1e-6


def test_a_fact_that_fails_names_its_ward(files):
    with pytest.raises(pk.ContradictionError, match="For ward=w0"):
        pk.bound_groups(files, "ward", ASKED, assume="P(vote=v0) <= 0.01")


def run(files, *options):
    return CliRunner().invoke(main, ["bound", *map(str, files), *map(str, options)])


def test_the_command_writes_a_table_json_and_a_plot(files, tmp_path):
    expected = all_ends(pk.bound_groups(files, "ward", ASKED))
    asked = "--by", "ward", "-q", "vote=v0", "-g", "age=a0"
    done = run(files, *asked)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [row["ward"] for row in rows] == ["w0", "w1", "w2", "w3", "(all)"]
    assert np.array([[row["lower"], row["upper"]] for row in rows], float) == pytest.approx(
        expected
    )
    assert "Over all 4 groups" in done.stderr

    table, plot = tmp_path / "out.xlsx", tmp_path / "out.svg"
    answer = json.loads(run(files, *asked, "--json", "-o", table, "--plot", plot).stdout)
    ends = [[row["lower"], row["upper"]] for row in (*answer["groups"], answer)]
    assert np.array(ends) == pytest.approx(expected)
    assert pk.read_table(table).to_dict()["upper"] == pytest.approx(expected[:, 1])
    assert "<svg" in plot.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "town"], "the variables are 'ward'"),
        (["--by", "age"], "cannot name that variable"),
        (["--plot", "a.png"], "need --by"),
        (["--by", "ward", "-o", "a.ods"], "CSV, TSV or xlsx"),
    ],
)
def test_bad_options(files, options, message):
    done = run(files, "--ask", ASKED, *options)
    assert (done.exit_code, message in done.stderr) == (2, True)
