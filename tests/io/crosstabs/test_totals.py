"""Totals and subtotals, in files and in pandas alike."""

import warnings

import numpy as np
import pandas as pd
import pytest

import probkern as pk


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        """The marginals of a file's text or of a frame, and all that was said about them."""
        with warnings.catch_warnings(record=True, action="always") as said:
            if isinstance(table, str):
                (tmp_path / "t.csv").write_text(table, encoding="utf-8")
                marginals = pk.read_marginals(tmp_path / "t.csv", **options)
            else:
                marginals = pk.Marginals([table], **options)
        return marginals, " ".join(str(warning.message) for warning in said)

    return read


def in_form(frame, form):
    return {
        "grid": lambda: frame.to_csv(index_label="a \\ y"),
        "long": lambda: frame.stack().rename("count").to_csv(),
        "frame": lambda: frame,
        "series": frame.stack,
    }[form]()


def crosstab(cells, rows, columns):
    return pd.DataFrame(cells, list(rows), list(columns)).rename_axis(index="a", columns="y")


def hierarchy(letter, names, order):
    """Five states, two subtotals and a total: each label with the states that it sums."""
    first, second, whole = (name.format(letter) for name in names)
    states = [(f"{letter}{i}", [i]) for i in range(5)]
    totals = [(first, [0, 1]), (second, [2, 3]), (whole, [0, 1, 2, 3, 4])]
    return dict([(states + totals)[i] for i in order])


FORMS = ["grid", "long", "frame", "series"]
ORDERS = {
    "last": [0, 1, 5, 2, 3, 6, 4, 7],
    "first": [7, 5, 0, 1, 6, 2, 3, 4],
    "middle": [0, 1, 7, 2, 3, 4],
    "apart": [0, 2, 4, 1, 3, 5, 6, 7],
}
NAMES = [
    ("{} own: Total", "{} rent: Total", "Total"),
    ("Alle {}", "Alle anderen {}", "Insgesamt"),
    ("{} eiendom", "{} leie", "{} hele"),
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("published", ["exact", "to five", "perturbed"])
def test_nested_totals_on_both_axes_are_set_aside(read, form, order, names, published):
    rng = np.random.default_rng(0)
    truth = rng.integers(200, 4000, (5, 5))
    rows, columns = (hierarchy(letter, names, ORDERS[order]) for letter in "rc")
    cells = np.array([[truth[np.ix_(r, c)].sum() for c in columns.values()] for r in rows.values()])
    if published == "to five":
        cells = (cells + 2) // 5 * 5
    if published == "perturbed":
        cells += rng.integers(-2, 3, cells.shape)
    m, said = read(in_form(crosstab(cells, rows, columns), form))
    assert {name: sorted(states) for name, states in m.states.items()} == {
        "a": ["r0", "r1", "r2", "r3", "r4"],
        "y": ["c0", "c1", "c2", "c3", "c4"],
    }
    found = m.bounds({"y": "c1"}, {"a": "r2"}).lower
    assert found == pytest.approx(truth[2, 1] / truth[2].sum(), abs=1e-3)
    assert names != NAMES[2] or "set 'c hele' aside" in said


@pytest.mark.parametrize("form", ["grid", "frame"])
def test_tables_without_totals_lose_no_state_and_seldom_get_a_note(read, form):
    rng = np.random.default_rng(1)
    n_noted = 0
    for _ in range(100):
        shape = rng.integers(2, 8, 2)
        cells = rng.poisson(rng.choice([4, 60, 2000]) * rng.gamma(2, 0.5, shape)) + 1
        rows, columns = ([f"s{i}" for i in range(size)] for size in shape)
        m, said = read(in_form(crosstab(cells, rows, columns), form))
        assert m.states == {"a": tuple(rows), "y": tuple(columns)}
        n_noted += bool(said)
    assert n_noted <= 4


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "cells",
    [[[10, 20, 30], [5, 15, 20]], np.outer([1371, 2918, 455, 6207], [2, 3, 5])],
    ids=["round", "independent"],
)
def test_a_state_that_happens_to_be_a_sum_stays_with_a_note(read, form, cells):
    table = crosstab(cells, "pqrs"[: len(cells)], ["low", "mid", "high"])
    m, said = read(in_form(table, form))
    assert m.bounds({"y": "high"}).lower == pytest.approx(0.5)
    assert "'high' equals the sum of 'low', 'mid', but was read as a state" in said


@pytest.mark.parametrize("form", FORMS)
def test_a_total_or_a_sum_of_one_shows_that_the_rest_are_states(read, form):
    sides = ["left", "right", "both"]
    counted = crosstab([[13, 28, 41, 82], [57, 9, 66, 132]], "pq", [*sides, "Total"])
    shares = crosstab([[0.1, 0.05, 0.15], [0.15, 0.2, 0.35]], "pq", sides)
    for table in (counted, shares):
        m, said = read(in_form(table, form))
        assert (m.states["y"], said) == (tuple(sides), "")


def test_the_user_can_say_that_a_label_is_a_state(read):
    table = crosstab([[50, 30, 95], [10, 70, 60]], "pq", ["None", "Partial", "Total"])
    for form, argument in (("grid", "keep"), ("frame", "states")):
        with pytest.raises(ValueError, match=f"total 95 does not match .* name it in `{argument}`"):
            read(in_form(table, form))
    for m, said in (
        read(in_form(table, "grid"), keep="total"),
        read(table, states={"y": table.columns}),
    ):
        assert (m.bounds({"y": "Total"}).lower, said) == (pytest.approx(155 / 315), "")


@pytest.mark.parametrize(
    "text",
    [
        "a,y,count\np,u,11\np,v,29\np Ergebnis,,40\nq,u,37\nq,v,23\nq Ergebnis,,60\nKopsumma,,100\n",
        "a,y,count\np,u,11\np,v,29\nSubtotal,,40\nq,u,37\nq,v,23\nSubtotal,,60\n,,100\n",
        "a,y,count\np,u,11\np,v,29\nq,u,37\nq,v,23\nAll,All,100\n",
        "a,y,count\nTotal,Total,100\np,Total,40\np,u,11\np,v,29\nq,Total,60\nq,u,37\nq,v,23\n",
        "a,y,count\np,u,11\np,v,29\np,p total,40\nq,u,37\nq,v,23\nq,q total,60\n",
        "a,sex,y,count\np,Total,u,11\np,Total,v,29\nq,Total,u,37\nq,Total,v,23\nTotal,,,100\n",
        "a,age,sex \\ y,u,v\np,All ages,Итого,11,29\nq,All ages,Итого,37,23\n",
        "a \\ y,u,v,合計\np,11,29,40\nSubtotal,11,29,40\nq,37,23,60\nSubtotal,37,23,60\n合計,48,52,\n",
    ],
)
def test_totals_as_reports_lay_them_out(read, text):
    m, _ = read(text)
    assert m.states == {"a": ("p", "q"), "y": ("u", "v")}
    assert m.bounds({"y": "v"}, {"a": "p"}).lower == pytest.approx(29 / 40)


def test_a_variable_that_is_a_total_throughout_leaves_room_for_its_breakdown(read):
    table = pd.Series({("Total", "u"): 30, ("Total", "v"): 70}).rename_axis(["sex", "y"])
    by_sex = pd.Series({"f": 55, "m": 45}).rename_axis("sex")
    with pytest.warns(UserWarning, match="'Total' throughout"):
        m = pk.Marginals([table, by_sex])
    assert tuple(m.bounds({"y": "v", "sex": "f"})) == pytest.approx((0.25, 0.55))
    m, _ = read("sex,y,count\nPersons,u,30\nPersons,v,70\n", question={"y": "v", "sex": "Persons"})
    assert m.variables == ("sex", "y")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a \\ y,u,v,Total\np,110,290,400\nq,370,230,660\n", "line 3: the total 660 does not"),
        ("a,y,count\np,u,11\np,,17\nq,u,37\nq,v,23\n", "line 3: the state of 'y' is blank"),
        ("a,y,count\np,u,11\np,v,29\nq,Total,77\n", "line 4: the total 77 does not"),
        ("a,count\nTotal,1000\nown,610\nof which loan,355\nrent,390\n", "counted twice"),
        ("a,count\np,11\np,12\nTotal,23\n", "line 3: the cell p is already on line 2"),
        ("a \\ y,u,v,Total\np,40,60,100\nq,25,75,100\nTotal,31,69,100\n", "how large the groups"),
        ("a,count\nTotal,5\n", "has totals, but no cells"),
        ("a,b,count\nTotal,Subtotal,0\nq,Total,\n", "has totals, but no cells"),
    ],
)
def test_totals_that_do_not_add_up_are_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("label", ["All", "Owned: Total"])
def test_a_label_like_a_total_that_is_far_off_is_pointed_out(read, form, label):
    table = crosstab([[110, 290, 450], [370, 230, 700]], "pq", ["u", "v", label])
    m, said = read(in_form(table, form))
    assert label in m.states["y"]
    assert f"{label!r}" in said


@pytest.mark.parametrize("form", ["grid", "frame"])
@pytest.mark.parametrize("step", [5, 10, 100])
@pytest.mark.parametrize("with_totals", [False, True])
def test_counts_rounded_to_a_step_give_intervals_that_hold(read, form, step, with_totals):
    for seed in range(3):
        truth = np.random.default_rng(seed).integers(4 * step, 40 * step, (2, 3))
        table = crosstab(truth, "pq", "uvw")
        if with_totals:
            table["Total"] = table.sum(axis=1)
        m, said = read(in_form((table + step // 2) // step * step, form), rounded=True)
        assert truth[0, 1] / truth[0].sum() in m.bounds({"y": "v"}, {"a": "p"})
        assert f"rounded to the nearest {step}." in said


def test_a_rounded_table_of_zeros_is_refused(read):
    with pytest.raises(ValueError, match="has no counts"):
        read("y,count\nu,0\nv,0\n", rounded=True)


def test_rounding_is_not_advised_to_one_who_has_allowed_for_it(tmp_path):
    (tmp_path / "a.csv").write_text("y,count\nu,31\nv,72\n")
    (tmp_path / "b.csv").write_text("y,count\nu,52\nv,51\n")
    with pytest.raises(pk.ContradictionError, match="Rounding does not explain it"):
        pk.read_marginals([tmp_path / "a.csv", tmp_path / "b.csv"], rounded=True)


@pytest.mark.parametrize("name", ["All", "Total", "Everything"])
@pytest.mark.parametrize("normalize", [False, True])
def test_the_margins_of_pandas_go_in_silence(read, name, normalize):
    a, b, y = (pd.Series(column) for column in np.random.default_rng(0).integers(2, size=(3, 12)))
    options = {"margins": True, "margins_name": name, "normalize": normalize}
    m, said = read(pd.crosstab([a, b], y, rownames=["a", "b"], colnames=["y"], **options))
    assert (m.states, said) == ({"a": (0, 1), "b": (0, 1), "y": (0, 1)}, "")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("cells", "states"),
    [([[31, 31], [47, 47]], "YN"), ([[480, 20, 503], [211, 9, 260]], "YUN")],
)
def test_the_n_of_yes_and_no_is_a_state(read, form, cells, states):
    m, said = read(in_form(crosstab(cells, "pq", states), form))
    assert (m.states["y"], said) == (tuple(states), "")


def test_crosstabs_of_data_keep_every_state_whatever_it_is_called(read):
    rng = np.random.default_rng(2)
    pools = [["none", "some", "all", "both"], ["Y", "N", "U"], ["max", "mean", "sum"], [0, 1, 2]]
    for _ in range(30):
        size = rng.choice([8, 40, 900])
        data = pd.DataFrame({name: rng.choice(pools[rng.integers(4)], size) for name in "aby"})
        expected = {name: set(data[name]) for name in "aby"}
        for sides in (([data.a, data.b], data.y), (data.a, [data.b, data.y])):
            m, _ = read(pd.crosstab(*sides, margins=True))
            assert {name: set(states) for name, states in m.states.items()} == expected


@pytest.mark.parametrize("form", FORMS)
def test_a_row_called_n_is_evidence_like_any_other(read, form):
    table = crosstab([[6113, 3891, 10004], [1057, 4122, 5179]], "NY", ["u", "v", "Kabuuan"])
    m, _ = read(in_form(table, form))
    assert m.states == {"a": ("N", "Y"), "y": ("u", "v")}


@pytest.mark.parametrize("form", ["grid", "long"])
@pytest.mark.parametrize(
    ("cells", "rounded"),
    [
        ([[6011, 5090, 11290], [1105, 4853, 6031]], False),
        ([[10, 10, 25], [15, 20, 30]], True),
        ([[600, 500, 1200], [100, 700, 700]], True),
    ],
    ids=["with cases in no state", "to five", "to a hundred"],
)
def test_a_rough_total_in_an_unknown_language_is_pointed_out(read, form, cells, rounded):
    _, said = read(in_form(crosstab(cells, "pq", ["u", "v", "Kabuuan"]), form), rounded=rounded)
    assert "'Kabuuan' is close to the sum of 'u', 'v'" in said


def test_a_total_may_be_a_whole_step_off_counts_that_are_said_to_be_rounded(read):
    m, _ = read("y,count\nu,600\nv,400\nw,100\nTotal,1200\n", rounded=True)
    found = m.bounds({"y": "v"})
    assert m.states == {"y": ("u", "v", "w")}
    assert found.lower <= 350 / 1150
    assert found.upper >= 450 / 1050


@pytest.mark.parametrize("form", FORMS)
def test_the_subtotal_of_a_group_of_one_is_pointed_out(read, form):
    cells = [[9130, 6121], [4013, 2170], [5117, 3951], [13207, 7771], [13207, 7771]]
    table = in_form(crosstab(cells, ["Wales", "Gwent", "Powys", "Ulster", "Down"], "uv"), form)
    assert "'Down' equals the sum of 'Ulster'" in read(table)[1]
    if isinstance(table, str):
        assert "'Down'" not in read(table, keep="Ulster")[1]


def test_coarse_rounding_makes_no_total_of_a_state_that_only_sounds_like_one(read):
    m, _ = read("y,count\nTheft,300\nFire,200\nTotal loss,400\n", rounded=True)
    assert m.states == {"y": ("Theft", "Fire", "Total loss")}
