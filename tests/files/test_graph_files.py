import io
import re
from itertools import combinations

import networkx as nx
import pandas as pd
import pydot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dlcore as dl
from dlcore.files import GRAPH_FORMATS

FORK = dl.Dag("ABCD", [("A", "B"), ("A", "C"), ("C", "B")])
USUAL = [
    "HLA-DR", "p44/42", "IFN γ", "CD4+", "CD8-", "1", "0", "2.5", "node", "graph", "NA",
    "a", "A", "14-3-3 ζ", "cause", "effect", "Akt (pS473)", "=x", "<b>", "o", "pp",
]  # fmt: skip
ODD = st.text("ab1 -><\"\\#/,;:|[]{}='\t\nγ@.()&", min_size=1, max_size=5).filter(str.strip)


@st.composite
def dags(draw, names):
    variables = draw(st.lists(names, min_size=2, max_size=5, unique=True))
    edges = [pair for pair in combinations(variables, 2) if draw(st.booleans())]
    return dl.Dag(draw(st.permutations(variables)), edges)


@pytest.mark.parametrize("format", GRAPH_FORMATS)
@settings(max_examples=60, deadline=None, derandomize=True)
@given(dag=dags(st.sampled_from(USUAL)))
def test_usual_names_survive_every_format(format, dag):
    content = dl.graph_text(dag, format).encode()
    parsed = dl.parse_graph(content, "g" + GRAPH_FORMATS[format].suffix)
    assert (parsed.dag(), parsed.format) == (dag, format)


@pytest.mark.parametrize("format", GRAPH_FORMATS)
@settings(max_examples=60, deadline=None, derandomize=True)
@given(dag=dags(ODD))
def test_any_name_survives_or_is_refused(format, dag):
    try:
        content = dl.graph_text(dag, format).encode()
    except dl.InputError as error:
        assert format != "edges"
        assert "cannot hold the names" in str(error)
    else:
        assert dl.parse_graph(content, "g" + GRAPH_FORMATS[format].suffix).dag() == dag


def test_files_take_their_format_from_the_ending(tmp_path):
    for format, about in GRAPH_FORMATS.items():
        dl.write_graph(FORK, path := tmp_path / f"g{about.suffix}")
        assert dl.read_graph(path) == FORK
        assert dl.parse_graph(path.read_text()).format == format
    with pytest.raises(dl.InputError, match="cannot hold the names 'a:b'"):
        dl.graph_text(dl.Dag(["a:b", "c"], [("a:b", "c")]), "bnlearn")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_other_programs_read_ours_and_we_read_theirs():
    dag = dl.Dag(USUAL[:4], [USUAL[:2], USUAL[2:0:-1]])
    (dot,) = pydot.graph_from_dot_data(dl.graph_text(dag, "dot"))
    assert set(nx.nx_pydot.from_pydot(dot).edges()) == set(dag.edges)
    assert set(nx.parse_graphml(dl.graph_text(dag, "graphml")).edges) == set(dag.edges)
    numbered = nx.convert_node_labels_to_integers(dag.to_networkx(), label_attribute="label")
    matrix, book = nx.to_pandas_adjacency(dag.to_networkx()), io.BytesIO()
    matrix.to_excel(book)
    assert dl.parse_graph(book.getvalue(), "g.xlsx").dag() == dag
    for text in (
        nx.nx_pydot.to_pydot(numbered).to_string(),
        "\n".join(nx.generate_graphml(numbered)),
        matrix.to_csv(),
        matrix.iloc[::-1].to_csv(sep=";", decimal=","),
        matrix.to_csv(index=False),
        matrix.to_csv(index_label=False, sep=" "),
        pd.DataFrame(matrix.to_numpy()).to_csv(),
        pd.DataFrame(matrix.to_numpy()).to_csv(index=False),
        str(matrix.to_numpy()),
        str(matrix.to_numpy().astype(int).tolist()),
        nx.to_pandas_edgelist(dag.to_networkx()).to_csv(),
    ):
        assert dl.parse_graph(text, variables=dag.variables).dag() == dag, text


@pytest.mark.parametrize(
    "text",
    [
        "# mine\na → b\nB <- c <- A  # a chain\n\nD",
        "A->B; A-->C, C => B",
        '- A -> B, "C"\n- “C” -> B',
        "```\n1. A -> C -> B\r\n2. A -> B\r\n```",
        "Edges\n\nweight;Target;Source\n1;B;A\n0;A;D\n-1;C;A\n2;B;C\n",
        "A,B\nA,C\nC,B",
        "A B\nA C\nC B",
        "gene 1\tgene 2\nA\tB\nA\tC\nC\tB",
        'dag {\nbb="0,0,1,1"\nA [exposure,pos="0.1,-2"]\nA -> {B C} B <- C\n}',
        "dag { A -> U -> C -> B A -> B U [latent] }",
        '/* x */ strict digraph "g" { rankdir=LR; node [shape=box]; '
        "subgraph cluster_0 { A:n -> C:s:w } "
        "{A C} -> B [label=<<b>x</b>>]; D -> A [style=invis] // end\n}",
        "digraph { B -> A [dir=back]; A -> C [dir=both, arrowtail=none]; C -> B }",
        "Graph Nodes:\nA,B,C,D\n\nGraph Edges:\n1. A --> B dd nl\n2. A o-> C\n"
        "3. C --> B\n\nGraph Attributes:\nBIC: -1",
        '[1] "[A][D][C|A][B|A:C]"',
        "A activates B C\nC inhibits B\nD",
        "0 1 1 0\n0 0 0 0\n0 1 0 0\n0 0 0 0",
        "effect,A,B,C\nA,0,0,0\nB,-0.5,0,2\nC,1,0,0",
        ",A,B,C\nA,0,-1,-1\nB,1,0,1\nC,1,-1,0",
        ",A,B,C\nA,,1,1\nB,,,\nC,,1,",
        "A -| B\nC ⊣ B\n'C' |- A",
        "A\tB\t1\nA\tC\t1\nC\tB\t1\nB\tA\t0\nD\tA\t0.0",
        "A,inhibits,B\nA,activates,C\nB,caused by,C",
        "B regulated-by A C\nA activates C",
        "source,target,effect,p\nA,B,inhibition,0\nA,C,activation,0\nC,B,,0\nA,D,none,1",
        "from,to,sign,kept\nA,B,-,True\nA,C,+,True\nC,B,-1,True\nD,B,+,False\nD,A,0,True",
        "| from | to |\n|---|---|\n| A | B |\n| A | C |\n| C | B |",
        "cause,A,notes,B,C\nA,0,seen,1,1\nB,0,,0,0\nC,0,maybe,1,0",
        # R
        "B ~ 1 + a*A + 0.5*C + 0*D\nC ~ A; C ~~ C # a variance",
        "model <- '\n  # paths\n  B + C ~ A\n  B~C\n'",
        "lhs op rhs est\n1 B ~ A 0.3\n2 B ~ C 0.2\n3 C ~ A -0.1\n4 C ~~ C 1.0",
        'g <- dagify(B ~ A + C,\n  C ~ A, exposure = "A", outcome = "B")',
        'library(dagitty)\ng <- dagitty::dagitty("dag { A -> {B C} \\"C\\" -> B }")',
        'dag = model2network("[A][D][C|A][B|A:C]")',
        '     from to \n[1,] "A"  "B"\n[2,] "A"  "C"\n[3,] "C"  "B"',
        "##   from to\n## 1    A  B\n## 2    A  C\n## 3    C  B",
        "     [,1] [,2] [,3] [,4]\n[1,] 0 1 1 0\n[2,] 0 0 0 0\n[3,] 0 1 0 0\n[4,] 0 0 0 0",
        "IGRAPH 1a DN-- 3 3 --\n+ attr: name (v/c)\n+ edges from 1a:\n[1] A->B A ->C\n[3] C->B",
        "Adjacency Matrix 'amat' (3 x 3) of type ‘cpdag’:\n  A B C\nA . . .\nB 1 . 1\nC 1 . .",
        ",A,B,C\nA,0,2,2\nB,3,0,3\nC,3,2,0",
        # Python
        "OutEdgeView([('A', 'B'), ('A', 'C'), ('C', 'B')])",
        'edges = [["A", "B", 0.5], ["A", "C", 1], ["C", "B", 2], ["D", "B", 0]]',
        "array([[0., 1., 1., 0.],\n [0., 0., 0., 0.],\n [0., 1., 0., 0.],\n [0., 0., 0., 0.]])",
        "  source target\n0      A      B\n1      A      C\n2      C      B",
        'graph = """digraph { A -> B; A -> C; C -> B }"""',
    ],
)
def test_ways_to_write_one_graph(text):
    assert dl.parse_graph(text, variables="ABCD").dag() == FORK


@pytest.mark.parametrize(
    "text",
    [
        *(f"A -> C\nA {sign} B" for sign in ("-o", "--o", "o--", "-x", "*->", "⇢", "=", "+", "..")),
        *(f"A {sign} B" for sign in (">", "<", "-", "=", ":", "is caused by", "depends on", "C")),
        *(f"A -> B{weight}" for weight in (" 0.5", ": 2", " (0.5)", " (-)", " [weight=2]", " + C")),
        "A -> B\nB causes C",
        "A causes B and C",
        "A->B B->C",
        "A: B",
        "plot(A -> B)",
        "{'A': ['B'], 'B': []}",
        "C ~ A:B",
        "array([[0, 1, ..., 0],\n [0, 0, ..., 0]])",
    ],
)
def test_text_that_is_not_understood_never_becomes_a_name_or_an_edge(text):
    with pytest.raises(dl.InputError):
        dl.parse_graph(text)


@pytest.mark.parametrize(
    ("text", "rows", "kind"),
    [
        ("Source,Target,Type\nA,B,Undirected", None, "--"),
        ("source,target,is_directed\nA,B,0", None, "--"),
        ("source,interaction,target\nA,pp,B", None, "--"),
        ("from,to,type\nA,B,bidirected", None, "<->"),
        ("source,link,target\nA,—,B", None, "--"),
        ("source,target,sign\nA,B,−", None, "->"),
        ("A ~~ B", None, "<->"),
        ("F =~ A + B", None, "<->"),
        ("0 2\n1 0", None, "o->"),
        ("0 3\n3 0", None, "--"),
        ("0 2\n2 0", "cause", "o-o"),
        ("0 2\n2 0", "effect", "<->"),
        ("Adjacency Matrix 'amat' (2 x 2) of type ‘pag’:\n  A B\nA . 1\nB 1 .", None, "o-o"),
    ],
)
def test_types_and_marks_count(text, rows, kind):
    assert dl.parse_graph(text, variables="AB", rows=rows).graph.links == (("A", "B", kind),)


def test_graphml_weights_and_types_count():
    graph = nx.DiGraph([("A", "B", {"weight": 0.0}), ("B", "C", {"interaction": "pp"})])
    assert dl.parse_graph("".join(nx.generate_graphml(graph))).graph.links == (("B", "C", "--"),)


def test_a_gold_standard_may_have_loops():
    parsed = dl.parse_graph("G1\tG2\t1\nG2\tG1\t1\n" + "G1\tG3\t0\n" * 9, "gold.tsv")
    assert parsed.graph.pairs("->") == (("G1", "G2"), ("G2", "G1"))
    assert "9 pairs marked as 0" in parsed.notes[-1]
    with pytest.raises(dl.InputError, match="cycle"):
        parsed.dag()


LOOPY = dl.Graph("ABCDEF", map(tuple, ["AB", "BA", "BC", "CD", "DE", "EC"]))


@pytest.mark.parametrize("format", sorted(dl.files.GRAPH_FORMATS.keys() - {"bnlearn"}))
@pytest.mark.parametrize("graph", [LOOPY, dl.Graph("AB", [("A", "B"), ("B", "A")])])
def test_loops_come_back_from_a_file(format, graph, tmp_path):
    path = tmp_path / f"g{dl.files.GRAPH_FORMATS[format].suffix}"
    dl.write_graph(graph, path)
    assert dl.read_graph(path) == graph
    assert list(dl.read_graphs(path)) == [graph]


def test_what_cannot_take_a_loop_says_so(tmp_path):
    with pytest.raises(dl.InputError, match="cannot hold a feedback loop, and 'A' and 'B'"):
        dl.graph_text(LOOPY, "bnlearn")
    with pytest.raises(dl.InputError, match="cycle: A → B → A"):
        dl.parse_graph("A -> B -> A", loops=False)
    with pytest.raises(dl.InputError, match="Give every link a direction"):
        next(dl.parse_graph("A -> B -> A -- C").dags())
    (path := tmp_path / "g.txt").write_text("A -> B")
    assert dl.read_graph(path).causal_order() == ("A", "B")


@pytest.mark.parametrize(
    ("text", "loops"),
    [
        ("A,B\n0,1\n1,0", None),
        ("A,B\n0,0.4\n-0.7,0", (("A", "B"),)),
        ("A,B,C,D\n0,1,0,1\n0,0,1,0\n1,0,0,0\n1,0,0,0", (("A", "B", "C", "D"),)),
    ],
)
def test_a_matrix_with_entries_both_ways(text, loops):
    parsed = dl.parse_graph(text)
    assert (None if parsed.graph.pairs("--") else parsed.directed().loops) == loops
    assert "both ways" in parsed.notes[0]


def test_a_matrix_states_its_reading():
    plain, turned = (dl.parse_graph("A,B\n0,1\n0,0", rows=rows) for rows in (None, "effect"))
    assert (plain.dag().edges, turned.dag().edges) == ((("A", "B"),), (("B", "A"),))
    assert "gives A → B. The file does not say" in plain.notes[0]


def test_hidden_nodes_become_hidden_causes():
    parsed = dl.parse_graph("dag { U [latent] U -> {A B} A -> B }")
    assert parsed.graph.variables == ("A", "B")
    assert set(parsed.graph.links) == {("A", "B", "->"), ("A", "B", "<->")}
    assert "'U'" in parsed.notes[0]


@pytest.mark.parametrize(
    "text", ["A -- B -- C", "graph { A -- B -- C }", "A pp B\nB pp C", "A,B,C\n0,1,0\n1,0,1\n0,1,0"]
)
def test_undirected_links_stand_for_every_orientation(text, tmp_path):
    (path := tmp_path / "graph.txt").write_text(text)
    with pytest.raises(dl.InputError, match="read_graphs"):
        dl.read_graph(path)
    assert set(dl.read_graphs(path)) == set(dl.equivalent_dags(dl.parse_graph("A->B->C").dag()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Raf -- raf", "from Raf to itself"),
        ("Raf -> Mekk", "Did you mean 'Mek'?"),
        ("Raf -> Mek\nMek ->", "Line 2"),
        ("Raf -> Mek\nMek > Erk", "Line 2"),
        ("Raf -> Mek\nMek Erk", "'Mek Erk'"),
        ("dag { Raf -> Mek", "cut short"),
        ("digraph {\nRaf -> HLA-1 }", "Line 2"),
        ("digraph {" * 2000, "nest"),
        ("<graphml><graph", "cut short"),
        ("[Raf][Mek|Raf][Erk|M", "no part of a bnlearn model"),
        ("0,1\n0,0", "has 2 rows and no names"),
        (",Raf,Mek,Erk\nRaf,0,1,0\nMek,0,0,1", "a row and a column for each"),
        (",Raf,Mek\nRaf,0,0.2\nMek,0.2,0", "both ways"),
        (",Raf,Mek\nRaf,0,2\nMek,2,0", "or of pcalg"),
        ("#" * 10_000_001, "10 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_names_the_cause(text, cause):
    with pytest.raises(dl.InputError, match=re.escape(cause)):
        dl.parse_graph(text, variables=["Raf", "Mek", "Erk"])


def test_sif_names_lose_the_padding_of_a_fixed_width_export():
    parsed = dl.parse_graph("Raf\tcauses\tMek\0\nMek\tcauses\tErk\n\0\n", "g.sif")
    assert parsed.dag().edges == (("Raf", "Mek"), ("Mek", "Erk"))
