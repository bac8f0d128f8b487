"""Every reader gives a result, or an error that names the file, whatever the damage.

PROBKERN_FUZZ_ROUNDS and PROBKERN_FUZZ_SEED give a longer or another run. A round depends only on the
seed and its number, and the file of the last round stays in the test's folder.
"""

import datetime
import gzip
import io
import os
import random
import warnings

import pytest
import xlsxwriter

import probkern as pk
from probkern.io.corpora.formats import FORMATS
from probkern.io.tables.writer import choose_writer
from probkern.workflows.label_edits import edits_for
from probkern.workflows.label_sheet import LabelSheet
from tests.io import damage
from tests.io.stored_models import FOLDER

ROUNDS = int(os.environ.get("PROBKERN_FUZZ_ROUNDS", 100))
SEED = os.environ.get("PROBKERN_FUZZ_SEED", "0")
ENCODINGS = ["utf-8"] * 5 + ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
TABLES = [
    "a,y,count\nno,0,77\nno,1,3\nyes,0,4\nyes,1,16\n",
    "a \\ y,0,1,Total\nno,1404,30,1434\nyes,196,370,566\nTotal,1600,400,2000\n",
    "Survey;;;\n;;y;\na;b;0;1\nno;p;10,5%;9,5%\n;q;30%;-\nyes;p;25%;25%\n\nSource: ours\n",
    "a\ty\tshare_low\tshare_high\nno\t0\t0.1\t0.4\nno\t1\t0.2\t0.3\nyes\t1\t0.4\t0.6\n",
    "a \\ y,0 (n=90),1 (n=30),Total\nno,87 (96.7),<5,90\nyes,<5,27 (90.0),30\nTotal,90,30,120\n",
    "a \\ y,0,1,N\nno,62.5%,37.5%,120\nyes,67.5%,32.5%,280\nTotal,66%,34%,400\n",
    "a \\ y,0,1\nno,62.5,67.5\nyes,37.5,32.5\nN,120,280\n",
    "a,b,population,y,old\nno,p,120,45,0.9\nno,q,280,<5,0.75\nyes,p,50,0,0.1\n",
    'x,note,y,pk_y_status,pk_y_guess\n1.5,"a, ""b""\nc",1,given,\n2,d,0,filled,0\n3,e,,open,1\n',
    "id,price,y\n,EUR,\n"
    + "".join(f"{i},${i}.50,{i % 3 or ''}\n" for i in range(24))
    + "Total,9,\n",
]
CORPORA = [
    "# text = Don't go.\n"
    + "".join(
        "\t".join([number, word, "_", tag, *"_____", misc]) + "\n"
        for number, word, tag, misc in [
            ("1-2", "Don't", "_", "_"),
            ("1", "Do", "AUX", "PkUpos=AUX|PkUposScore=0.9"),
            ("2", "n't", "PART", "_"),
            ("2.1", "you", "_", "_"),
            ("3", "go", "VERB", "SpaceAfter=No"),
            ("4", ".", "_", "PkUposStatus=cleared"),
        ]
    )
    + "\n1\tGo\t_\tVERB\t_\t_\t_\t_\t_\t_\n",
    "# a note\nCafés\tNOUN\nopen\tVERB\n\nGo\tVERB\n",
    'The,DET\n",",PUNCT\n,\nGo,VERB\n',
    "Add/VERB 1/2/NUM cup/_\nStir/VERB well/ADV\n",
    "Dr. A. Smith can't come (see http://a.example/b). “Why?” she\nasked :-)\n\n猫好。狗好。\n",
]


def fuzz(path, make, *readers):
    """Which of "read" and "refused" came about. Any other outcome is raised."""
    outcomes = set()
    for i in range(ROUNDS):
        rng = random.Random(f"{SEED} {i}")
        path.write_bytes(make(rng))
        for read in readers:
            try:
                read(path, rng)
                outcomes.add("read")
            except BaseException as error:
                clear = type(error) in (ValueError, MemoryError) and path.name in str(error)
                if not clear:
                    error.add_note(f"In round {i} of seed {SEED}, on {path}")
                    raise
                outcomes.add("refused")
    return outcomes


def damaged_text(texts, rng):
    data = damage.in_text(rng.choice(texts), rng).encode(rng.choice(ENCODINGS), "replace")
    return damage.in_bytes(data, rng) if rng.random() < 0.15 else data


def as_sheet(path, rng):
    sheet = pk.read_table(path)
    assert sheet.cells.shape == (len(sheet), len(sheet.columns))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        columns = sheet.to_dict()
    assert list(columns) == sheet.columns
    assert len({len(values) for values in columns.values()}) == 1


def as_crosstab(path, rng):
    options = {"rounded": rng.random() < 0.3, "unit": rng.choice([None, None, None, "percent"])}
    options["remainder"] = rng.random() < 0.2
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        marginals = pk.read_marginals(path, question={"y": "1"}, **options)
    assert {
        v: s for source in marginals.sources for v, s in source.states.items()
    } == marginals.states
    assert marginals.sources[0].total >= 0


def as_rows_to_label(path, rng):
    sheet = pk.read_table(path)
    write, _ = choose_writer(sheet, "-")
    rows = LabelSheet(sheet, "y", [], required=False)
    assert rows.predictors([], {}, None)
    write(sheet, edits_for(rows, None, [])[0], output := io.BytesIO())
    assert output.getvalue()


def test_text_tables(tmp_path):
    def make(rng):
        return damaged_text(TABLES, rng)

    outcomes = fuzz(tmp_path / "table.csv", make, as_sheet, as_crosstab, as_rows_to_label)
    assert outcomes == {"read", "refused"}


def workbook():
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2020, 1, 1)})
        page, day = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd"})
        rows = [["no", 0, 7], ["no", True, 3.5], ["yes", 0, "=1+1"], [45_000, 1, 16]]
        columns = [{"header": name} for name in ("a", "y", "count")]
        page.add_table("A1:C5", {"data": rows, "columns": columns})
        page.write("A5", 45_000, day)
    return buffer.getvalue()


def test_workbooks(tmp_path):
    members = damage.members_of(data := workbook())
    names = [*members, *["xl/worksheets/sheet1.xml"] * 12, *["xl/sharedStrings.xml"] * 2]

    def make(rng):
        name, how = rng.choice(names), rng.random()
        if how < 0.2:
            return damage.in_bytes(data, rng)
        if how < 0.25:
            return damage.zipped({key: value for key, value in members.items() if key != name})
        change = damage.in_bytes if how < 0.35 else damage.in_xml
        return damage.zipped(members | {name: change(members[name], rng)})

    outcomes = fuzz(tmp_path / "book.xlsx", make, as_sheet, as_crosstab, as_rows_to_label)
    assert outcomes == {"read", "refused"}


def test_corpora(tmp_path):
    def make(rng):
        data = damaged_text(CORPORA, rng)
        packed = gzip.compress(data, mtime=0)
        return rng.choice([data] * 6 + [packed, damage.in_bytes(packed, rng)])

    def read(path, rng, **options):
        corpus = pk.read_corpus(path, pretokenized=rng.random() < 0.2, **options)
        assert [*map(len, corpus.sentences)] == [*map(len, corpus.tags)]
        assert all(words and all(words) for words in corpus.sentences)
        return corpus

    def read_as_told(path, rng):
        corpus = read(path, rng, format=rng.choice(FORMATS))
        read(path, rng, format="prose", like=corpus)

    assert fuzz(tmp_path / "corpus.txt", make, read, read_as_told) == {"read", "refused"}


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("part", ["zip", "json", "npy"])
def test_model_files(tmp_path, part):
    files = [path.read_bytes() for path in sorted(FOLDER.glob("*.zip"))]
    stored = [m for m in map(damage.members_of, files) if part != "npy" or len(m) > 1]
    weights = [len(members) ** -0.5 for members in stored]  # a file of many arrays is slow to load

    def make(rng):
        if part == "zip":
            return damage.in_bytes(rng.choice(files), rng)
        (members,) = rng.choices(stored, weights)
        name = rng.choice([name for name in members if name.endswith(part)])
        change = damage.in_json if part == "json" else damage.in_array
        return damage.zipped(members | {name: change(members[name], rng)})

    assert "refused" in fuzz(tmp_path / "model.zip", make, lambda path, rng: pk.load(path))
