"""Tables as reports print them: n (%), percentages with an N, events, and suppressed cells."""

import itertools

import numpy as np
import pytest

import probkern as pk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def read(tmp_path):
    def read(*texts, **options):
        paths = [tmp_path / f"t{i}.csv" for i in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text.replace("|", "\n") + "\n", encoding="utf-8")
        return pk.read_marginals(paths, **options)

    return read


def ends(marginals, query, given=None):
    return pytest.approx(tuple(marginals.bounds(query, given)), abs=1e-6)


# Of 120 in arm a, 45 are ill; of 280 in arm b, 91 are.
@pytest.mark.parametrize(
    "text",
    [
        r"arm \ ill,no,yes|a,75 (62.5),45 (37.5)|b,189 (67.5),91 (32.5)",
        r"arm \ ill,no,yes|a,75(28.4%),45(33.1%)|b,189(71.6%),91(66.9%)",
        r"arm \ ill,no,yes|a,62.5% (75),37.5% (45)|b,67.5% (n=189),32.5% (n=91)",
        r"arm \ ill;no;yes|a;75 [18,8];45 [11,3]|b;189 [47,3];91 [22,8]",
        r"arm \ ill,no n (%),yes n (%),Total|a,75 (63),45 (38),120 (100)|b,189 (68),91 (33),280 (100)"
        "|Total,264 (66),136 (34),400 (100)",
        r"ill \ arm,a (n=120),b (n=280)|no,75 (62.5),189 (67.5)|yes,45 (37.5),91 (32.5)",
        r"# Exported: today|# Source: us|arm \ ill,no,yes|a,75 (62.5),45 (37.5)|b,189 (67.5),91 (32.5)",
        "arm,ill,n (%)|a,no,75 (62.5)|a,yes,45 (37.5)|b,no,189 (67.5)|b,yes,91 (32.5)",
        r"arm \ ill,no n,no %,yes n,yes %|a,75,62.5,45,37.5|b,189,67.5,91,32.5",
        r"arm \ ill,no,yes,N|a,62.5%,37.5%,120|b,67.5%,32.5%,280",
        r"arm \ ill,Base,no,yes|a,120,62.5,37.5|b,280,67.5,32.5|All,400,66.0,34.0",
        r"arm \ ill,no (%),yes (%),Total,n|a,62.5,37.5,100,120|b,67.5,32.5,100,280",
        r"arm \ ill,no,yes,Total|a,0.625,0.375,120|b,0.675,0.325,280",
        r"ill \ arm,a,b|no,62.5%,67.5%|yes,37.5%,32.5%|Total,100%,100%|N,120,280",
        r"ill \ arm,a (n=120),b (n=280)|no,62.5,67.5|yes,37.5,32.5",
        r"arm \ ill,no,yes|a (N = 120),62.5,37.5|b (N = 280),67.5,32.5",
        "arm,ill,percent,N|a,no,62.5,120|a,yes,37.5,120|b,no,67.5,280|b,yes,32.5,280",
        "arm,ill,n,percent|a,no,75,62.5|a,yes,45,37.5|b,no,189,67.5|b,yes,91,32.5",
        r"arm \ ill,no,yes,population|a,75,45,120|b,189,91,280",
        r"arm \ ill,no,yes,N|a,62.5%,37.5%,120|b,67.5%,32.5%,280|Total,,,400",
        r"arm \ ill,no,yes,N,Remarks|a,62.5%,37.5%,120,checked|b,67.5%,32.5%,280,",
        r"yes,no,arm \ ill|45 (37.5),75 (62.5),a|91 (32.5),189 (67.5),b",
        "arm,total,ill,old|a,120,0.375,0.9|b,280,0.325,0.7|Total,400,0.7,1.6",
        "arm,total,ill,old,density|a,120,0.375,0.9,31.5|b,280,0.325,0.7,12.5",
        r"arm \ ill,no,yes,(N)|a,62.5%,37.5%,(120)|b,67.5%,32.5%,(280)",
        r"arm \ ill,no,yes,Total|a,62.5%,37.5%,100% (120)|b,67.5%,32.5%,100% (280)",
        r"arm \ ill,no,yes,Count|a,62.5%,37.5%,120|b,67.5%,32.5%,280",
        "arm,turnout,ill,old|a,120,0.375,0.9|b,280,0.325,0.7",
        "arm,ill,population|a,45,120|b,91,280",
        "arm,ill,inwoners|a,45,120|b,91,280",
        r"measure \ arm,a,b|ill,45,91|population,120,280",
        r"measure \ arm,a,b,Total|At risk,120,280,400|ill,45,91,136|old,100,200,300",
        "arm,ill,old population,total population|a,45,9,120|b,91,9,280",
        "arm,N,ill|a,120,45|b,280,91|Total,400,136",
        "arm,ill,Number at risk,rate per 1000|a,45,120,375|b,91,280,325",
        "arm,ill,patients,%|a,45,120,37.5|b,91,280,32.5",
        "arm,n,ill (%)|a,120,37.5|b,280,32.5",
        "arm,N,ill n (%)|a,120,45 (37.5)|b,280,91 (32.5)",
        "arm,ill|a,45/120|b,91/280",
        "arm,ill n/N (%)|a,45/120 (37.5)|b,91/280 (32.5)",
        "arm,Total.Votes,ill,Old.Pct,Men.Pct|a,120,0.375,0.9,0.5|b,280,0.325,0.7,0.45",
        "arm,year,ill,cases,population|a,2020,45,60,120|b,2020,91,100,280",
    ],
)
def test_one_table_in_many_layouts(read, text):
    m = read(text)
    assert ends(m, {"ill": "yes"}, {"arm": "a"}) == (45 / 120, 45 / 120)
    assert ends(m, {"arm": "a"}, {"ill": "yes"}) == (45 / 136, 45 / 136)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"arm \ y,u,v|a,61.2 (9.5),58.1 (8.2)|b,60.3 (7.7),59.9 (9.1)", "line 2: .* not a number"),
        (r"arm \ y,u,v|a,61 (9),58 (8)|b,60 (7),59 (9)", "line 2: 9 is not the percentage"),
        (r"arm \ y,u,v,N|a,62.5%,37.5%,120|b,57.5%,32.5%,280", "line 3: .* 90, not to 100"),
        (r"arm \ y,u,v,N|a,62.5%,37.5%,120|b,67.5%,32.5%,", "line 3: 'N' is blank"),
        ("arm,ill,population|a,45,120|b,291,280", "line 3: 'ill' is 291, more than the 280"),
        ("arm,ill,population|a,45,120|b,91,280|Total,136,900", "line 4: the total 900"),
        ("arm,ill,aboard|a,45,120|b,91,280", "`out_of`"),
        ("arm,ill,count|a,no,*|a,yes,9", "line 2: .*`suppressed="),
    ],
)
def test_what_does_not_add_up_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_states_that_look_like_sizes_or_limits_stay_states(read):
    assert read(r"a \ b,y,n|p,3,9|q,4,8").states["b"] == ("y", "n")
    assert read("a,b,n|p,0,30|p,1,90|q,0,40|q,1,80").states["b"] == ("0", "1")
    assert read("sex,age,count|m,<5,3|m,5-14,9|f,<5,4|f,5-14,8").states["age"] == ("<5", "5-14")
    rows = r"home \ y,u,v|urban population,3,9|rural population,4,18"
    assert len(read(rows).states["home"]) == 2
    columns = r"y \ home,urban population,rural population|u,3,4|v,9,18"
    assert len(read(columns).states["home"]) == 2
    pair = r"y \ group,cases,general population|u,3,40|v,9,18"
    assert len(read(pair, question={"group": "cases"}).states["group"]) == 2
    for text in (r"y \ genre,pop,rock,jazz|u,30,9,4", r"genre \ y,u,v|pop,30,40|rock,9,8|jazz,4,4"):
        assert read(text).states["genre"] == ("pop", "rock", "jazz")
    assert read(r"risk \ y,u,v|at risk,30,40|safe,9,18").states["risk"] == ("at risk", "safe")
    m = read("smokes,patients,controls|yes,80,40|no,60,50", across="group")
    assert m.states["group"] == ("patients", "controls")


def test_a_row_at_risk_is_not_added_whatever_is_asked(read):
    m = read(r"measure \ arm,a,b|ill,45,91|population,120,280", question={"arm": "a"})
    assert ends(m, {"arm": "a"}) == (0.3, 0.3)


def test_percentages_that_could_pass_for_counts(read):
    m = read(r"a \ y,u,v,N|p,40,60,101|q,20,80,98")
    assert ends(m, {"y": "u"}, {"a": "p"}) == (40 / 101, 40 / 101)
    m = read(r"a \ y,u,v,Total|p,37.5%,62.5%,80|q,20%,80%,50")
    assert ends(m, {"a": "p"}) == (80 / 130, 80 / 130)
    m = read("a,pop,ill,old|p,100,60.0,70.5|q,300,30.0,10.1")
    assert ends(m, {"ill": "yes"}, {"a": "q"}) == (0.3, 0.3)


def test_an_empty_share_may_be_anything(read):
    m = read("arm,total,ill,old|a,120,0.375,0.9|b,280,,0.7")
    assert ends(m, {"ill": "yes"}) == (45 / 400, 325 / 400)


def test_options_say_what_the_file_does_not(read):
    m = read("arm,ill,aboard|a,45,120|b,91,280", out_of="aboard")
    assert ends(m, {"arm": "a"}) == (0.3, 0.3)
    m = read("y,count|u,[c]|v,91", suppressed="1-9")
    assert ends(m, {"y": "u"}) == (1 / 92, 0.09)
    m = read(r"arm \ y,u,v,Total|a,40,50,120|b,100,150,280", remainder=True)
    assert ends(m, {"y": "remainder"}, {"arm": "a"}) == (0.25, 0.25)


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_row_percentages_hold_the_counts_behind_them(read, seed, rounded):
    counts = np.random.default_rng(seed).integers(1, 10 ** (1 + seed), (3, 3))
    rows = [
        f"g{i}," + ",".join(f"{100 * n / row.sum():.0f}%" for n in row) + f",{row.sum()}"
        for i, row in enumerate(counts)
    ]
    m = read("|".join([r"g \ y,u,v,w,N", *rows]), rounded=rounded)
    lower, upper = m.bounds({"y": "u"}, {"g": "g0"})
    assert lower - 1e-9 <= counts[0, 0] / counts[0].sum() <= upper + 1e-9 < lower + 0.0101
    assert (counts[0].sum() / counts.sum(),) * 2 == ends(m, {"g": "g0"})


@pytest.mark.parametrize("mark", ["<5", "< 5", "≤4", "0-4", "<5 (<3.0)"])
def test_a_suppressed_cell_is_an_interval(read, mark):
    m = read(rf"age \ ill,no,yes|child,{mark},6|adult,122,197")
    assert ends(m, {"ill": "yes"}, {"age": "child"}) == (0.6, 1)


@pytest.mark.parametrize("totals", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_suppressed_cells_against_every_table_that_fits(read, seed, totals):
    rng = np.random.default_rng(seed)
    counts = rng.integers(20, 90, (3, 3))
    counts[:2, :2] = rng.integers(0, 5, (2, 2))
    lines = [["g \\ y", "u", "v", "w", "Total"]]
    for name, row in zip(["a", "b", "c"], counts, strict=True):
        lines.append([name, *("<5" if n < 5 else n for n in row), row.sum()])
    lines.append(["Total", *counts.sum(axis=0), counts.sum()])
    shown = lines if totals else [line[:-1] for line in lines[:-1]]
    m = read("|".join(",".join(map(str, line)) for line in shown))
    fitting = []
    for hidden in itertools.product(range(5), repeat=4):
        table = counts.copy()
        table[:2, :2] = np.reshape(hidden, (2, 2))
        if not totals or all((table.sum(axis) == counts.sum(axis)).all() for axis in (0, 1)):
            fitting.append(table)
    for row, name in [(0, "a"), (2, "c")]:
        shares = [table[row, 0] / table[row].sum() for table in fitting]
        assert (min(shares), max(shares)) == ends(m, {"y": "u"}, {"g": name})


def test_suppressed_counts_share_one_total_in_every_answer(read, tmp_path):
    m = read(r"age \ ill,no,yes|child,<5,6|adult,122,197")
    pk.save(m, tmp_path / "m.pk")
    asked, share = ({"ill": "yes"}, {"age": "adult"}), 197 / 319
    assert ends(pk.load(tmp_path / "m.pk"), *asked) == (share, share)
    assert m.witness(*asked).probability(*asked) == pytest.approx(share)
    assert m.max_entropy().probability(*asked) == pytest.approx(share, abs=1e-5)
    assert m.conditional_bounds({"age": ["adult"]}, "ill").lower[0, 1] == pytest.approx(share)


def test_a_table_that_counts_only_some(read):
    people, votes = r"ward \ age,young,old|1,30,70|2,50,150", r"ward \ vote,x,y|2,90,80|1,60,35"
    with pytest.raises(
        pk.ContradictionError, match=r"35 fewer.*ward=2, 170 against 200.*remainder"
    ):
        read(people, votes)
    with pytest.raises(ValueError, match="Spell the groups alike"):
        read(people, votes.replace("|2,", "|02,"), remainder=True)
    m = read(people, votes, remainder=True)
    assert ends(m, {"vote": "remainder"}, {"ward": "1"}) == (0.05, 0.05)
    assert ends(m, {"vote": "x"}, {"ward": "1", "age": "old"}) == (30 / 70, 60 / 70)


@pytest.mark.parametrize(
    ("file", "query", "given", "expected"),
    [
        ("count_and_percent", {"Survived": "Yes"}, {"Class": "1st"}, (203 / 325, 203 / 325)),
        ("row_percent_with_n", {"Survived": "Yes"}, {"Class": "1st"}, (203 / 325, 203 / 325)),
        ("events_and_population", {"Class": "1st"}, None, (325 / 2201, 325 / 2201)),
        ("suppressed", {"Survived": "Yes"}, {"Age": "Child"}, (0.6, 1)),
        ("precinct_shares", {"White.Pct": "yes"}, {"Precinct": "71-1"}, (0.854, 0.854)),
    ],
)
def test_sample_files(shared, file, query, given, expected):
    assert expected == ends(
        pk.read_marginals(shared / f"inputs/crosstabs/{file}.csv"), query, given
    )


@pytest.mark.parametrize("other", ["not at risk", "Safe", "low risk"])
def test_at_risk_beside_another_level_is_a_state(read, other):
    in_columns = read(rf"sex \ status,at risk,{other}|f,60,41|m,75,30")
    in_rows = read(rf"status \ sex,f,m|at risk,60,75|{other},41,30")
    assert in_columns.states["status"] == in_rows.states["status"] == ("at risk", other)
