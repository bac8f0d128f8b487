import numpy as np
import pytest

from probkern.columns.spelling import UNICODE
from probkern.io.links import KnownNames, LinksFile, read_links
from probkern.kernels.nodes.smoothing import adjacency_of

PLAIN = {("1", "2"): 1, ("2", "3"): 1, ("3", "10"): 1}
WEIGHTED = {("1", "2"): 1, ("2", "3"): 0.5, ("3", "10"): 4}


def read(text, tmp_path, names=("1", "2", "3", "10")):
    (path := tmp_path / "links.csv").write_text(text, "utf-8")
    graph, notes = read_links(LinksFile(path, None, None, None, None), KnownNames(names, UNICODE))
    A, nodes = np.triu(adjacency_of(graph).toarray()), list(map(str, graph.nodes))
    links = {(nodes[u], nodes[v]): A[u, v] for u, v in np.argwhere(A)}
    return links, "\n".join(map(str, notes))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n1,2\n2,3\n3,10\n", PLAIN),
        ("1,2\n2,3\n3,10\n", PLAIN),
        ("1.000e+00 2.000e+00\n2.000e+00 3.000e+00\n3.000e+00 1.000e+01\n", PLAIN),
        ("1,1\n1,2\n2,3\n3,10\n", PLAIN),
        ("1,2,\n2,3,\n3,10,\n", PLAIN),
        ("1 2\n2  3\n3 10\n", PLAIN),
        ("# A graph, from a crawl\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t10\n", PLAIN),
        ("Id,Source,Target\n7,1,2\n8,2,3\n9,3,10\n", PLAIN),
        (",b,weight\n1,2,1\n2,3,0.5\n3,10,4\n", WEIGHTED),
        ("Links in May\n\nfrom;to\n1;2\n2;1\n2;3\n3;2\n3;10\n10;3\n", PLAIN),
        (",a,b\n0,1,2\n1,2,3\n2,3,10\n", PLAIN),
        ("a,b\n001,2.0\n2,3\n3, 10\n", PLAIN),
        ("a,b,calls\n1,2,1\n2,3,0.5\n3,10,3\n10,3,1\n1,3,0\n", WEIGHTED),
        ("1,2,1\n2,3,0.5\n3,10,4\n", WEIGHTED),
        ("1 2 {}\n2 3 {}\n3 10 {}\n", PLAIN),
        ("1 2 {'weight': 1}\n2 3 {'weight': np.float64(0.5)}\n3 10 {'weight': 4e0}\n", WEIGHTED),
        ("1,2,{}\n2,3,{'weight': 0.5}\n3,10,{'weight': 4}\n", WEIGHTED),
        ("link,a,b\n3,1,2\n4,2,3\n5,3,10\n", PLAIN),
        ("0,1,2\n1,2,3\n2,3,10\n", PLAIN),
        ("id,a,b,calls\n3,1,2,1\n4,2,3,0.5\n5,3,10,4\n", WEIGHTED),
        ("1,2,1\n2,3,1\n3,10,1\n", PLAIN),
        ("Weight;a;b\n1;1;2\n0,5;2;3\n4;3;10\n", WEIGHTED),
    ],
)
def test_the_ways_in_which_links_are_written(text, expected, tmp_path):
    assert read(text, tmp_path)[0] == expected


def test_names_are_matched_exactly_first_and_the_rest_is_told(tmp_path):
    names = ["aB", "Ab", "Ann Lee", "Bo", "Cy"]
    text = "source,target\naB,ann  lee\nAb,Bo\nab,Bo\n"
    links, notes = read(text, tmp_path, names)
    assert links == {("Ann Lee", "aB"): 1, ("Ab", "Bo"): 1, ("Bo", "ab"): 1}
    assert "took 'ann  lee' for the nodes 'Ann Lee'" in notes
    assert "from line 4: unknown nodes, which no row of the table names: 'ab'" in notes
    assert "no link for the nodes 'Cy'" in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n1\n2\n", "two columns of nodes.* has 1"),
        ("a,b,c,d\n1,2,3,4\n", "has 4: 'a', 'b', 'c', 'd'"),
        ("a,b\n1,2\n,3\n2,3\n", "line 3: column 'a' names no node"),
        ("1,2\n2,3,4\n3,10\n", "line 2: 3 cells, but the first row has 2"),
        ("a,b,w\n1,2,1\n2,3,-1\n", "line 3: '-1' in column 'w' is no weight"),
        ("a,b,w\n1,2,1\n2,3,\n", "line 3: '' in column 'w' is no weight"),
        ("a,b,kind\n1,2,cites\n", "line 2: 'cites' in column 'kind' is no weight"),
        ("1 2 {'year': 1999}\n2 3 {'year': 2001}\n", "line 1: .* data=False"),
        ("a,b\np1,p2\np2,p3\n", "mostly unknown nodes, such as 'p1'"),
        ("a,b\n", "no rows"),
        ('{"links": [[1, 2], [2, 3]]}', "JSON"),
    ],
)
def test_bad_links(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read(text, tmp_path)


def test_a_weighted_tree_whose_leaves_have_no_rows_keeps_its_first_column(tmp_path):
    links, _ = read("".join(f"{i},{i // 2},1\n" for i in range(2, 8)), tmp_path, ("1", "2", "3"))
    assert links == {(str(i // 2), str(i)): 1 for i in range(2, 8)}
