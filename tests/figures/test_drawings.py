import io
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import dlcore as dl
from dlcore import figures
from dlcore.figures import palette
from dlcore.figures.geometry import curve, half_size, outside
from dlcore.graph import Link

NETWORKS = dl.datasets.sachs_networks()
AWKWARD = ["<b>x</b>", "$a^$", "a & b", "H1", "10", "=1+1"]


def random_dag(variables, seed=0):
    return dl.simulate(dl.Design(graph="random", variables=variables, conditions=1), seed).dag


def lines_through_nodes(drawing):
    centres = {node.id: node.centre for node in drawing.nodes}
    steps = np.linspace(0, 1, 200)
    return sum(
        outside(
            curve(centres[line.source], centres[line.target], line.bend, steps),
            node.centre,
            half_size(node.label),
        ).min()
        < 0
        for line in drawing.lines
        for node in drawing.nodes
        if node.id not in (line.source, line.target)
    )


@pytest.fixture(scope="module")
def ranking():
    return dl.rank(
        dl.datasets.sachs(),
        dl.equivalent_dags(NETWORKS["Eaton and Murphy"]),
        dl.Settings(1, 1.0, "shift"),
    )


@pytest.mark.parametrize("dag", [*NETWORKS.values(), random_dag(10), random_dag(30)])
def test_layout_runs_downwards_and_keeps_edges_off_nodes(dag):
    drawing = figures.draw_graph(dag)
    y = {name: point[1] for name, point in drawing.positions.items()}
    assert np.mean([y[a] <= y[b] for a, b in dag.edges]) >= 0.85
    assert lines_through_nodes(drawing) == 0


@pytest.mark.parametrize("dag", NETWORKS.values())
def test_sachs_fits_a_small_panel(dag):
    width, height = np.ptp(list(figures.layout(dag).values()), axis=0)
    assert width <= 480 and height <= 380


@pytest.mark.parametrize(
    "dag",
    [
        random_dag(200),
        dl.Dag(["A"]),
        dl.Dag("ABCDEFG"),
        dl.Dag("ABCDEFGH", combinations("ABCDEFGH", 2)),
        dl.Dag([f"a rather long name of a measured protein {k}" for k in range(9)]),
    ],
)
def test_nodes_never_overlap(dag):
    nodes = figures.draw_graph(dag).nodes
    assert len(nodes) == len(dag.variables)
    for a, b in combinations(nodes, 2):
        assert outside(a.centre, b.centre, half_size(a.label) + half_size(b.label)) > 0


def test_layout_ignores_the_order_of_variables_and_obeys_the_user():
    dag = NETWORKS["Consensus"]
    positions = figures.layout(dag)
    assert figures.layout(dag.over(dag.variables[::-1])) == positions
    assert figures.layout(dag, {"Raf": (1, 2)}) == positions | {"Raf": (1, 2)}
    assert figures.draw_graph(NETWORKS["Reconstructed"], positions).positions == positions


def test_an_edge_bends_around_a_node_in_its_way():
    positions = {"A": (0, 0), "B": (0, 80), "C": (0, 160)}
    drawing = figures.draw_graph(dl.Dag("ABC", [("A", "C")]), positions)
    assert drawing.lines[0].bend and lines_through_nodes(drawing) == 0


def test_result_shows_strength_sign_and_status(ranking):
    lines = {(l.source, l.target): l.stroke for l in figures.draw_ranking(ranking).lines}
    edges = list(ranking.edge_table().itertuples())
    looks = {
        "supported": ("solid", "arrow"),
        "direction_open": ("dashed", ""),
        "uncertain": ("dotted", "arrow"),
    }
    for edge in edges:
        stroke = lines[edge.cause, edge.effect]
        assert (stroke.dash, stroke.head) == looks[edge.status]
        assert stroke.colour == (palette.POSITIVE if edge.weight > 0 else palette.NEGATIVE)
    widths = [lines[edge.cause, edge.effect].width for edge in edges]
    assert widths == sorted(widths, reverse=True) and widths[0] > 2 * widths[-1]
    assert {b for a, b in lines if a == "hidden cause H1"} == {"PKC", "p38", "JNK"}


def test_threshold_thins_the_graph_and_moves_nothing(ranking):
    positions = figures.layout(ranking.best)
    drawing = figures.draw_ranking(ranking, None, positions, 0.3)
    strong = ranking.edge_table().query("abs(standardized) >= 0.3")
    drawn = {(l.source, l.target) for l in drawing.lines if l.source in ranking.study.variables}
    assert drawn == set(zip(strong.cause, strong.effect, strict=True))
    assert drawing.positions == positions


def test_empty_hidden_cause_is_not_drawn_and_imposed_edge_is_marked():
    truth = dl.simulate(dl.Design(hidden=0))
    edge = truth.dag.edges[0]
    ranking = dl.rank(truth.population(), [truth.dag], knowledge=dl.Knowledge([edge]))
    drawing = figures.draw_ranking(ranking)
    assert {node.kind for node in drawing.nodes} == {"variable"}
    assert [(l.source, l.target) for l in drawing.lines if l.stroke.diamond] == [edge]
    assert "Imposed" in dict(drawing.legend)


def test_comparison_counts_each_kind_of_difference():
    truth = dl.Dag("ABCD", [("A", "B"), ("B", "C"), ("C", "D")])
    guess = dl.Dag("ABCD", [("A", "B"), ("C", "B"), ("A", "D")])
    legend = dict(figures.draw_comparison(guess, truth).legend)
    assert list(legend) == ["Right (1)", "Reversed (1)", "Extra (1)", "Missed (1)"]
    assert "Only in T (1)" in dict(figures.draw_comparison(guess, truth, name="T").legend)


def test_network_is_plain_json_with_each_mark():
    kinds = ["->", "--", "<->", "o->", "o-o"]
    links = [Link("hub", str(k), kind) for k, kind in enumerate(kinds)] + [Link("0", "hub")]
    graph = dl.MixedGraph(("hub", *"01234"), tuple(links))
    scene = json.loads(json.dumps(figures.network_json(figures.draw_graph(graph))))
    assert [node["id"] for node in scene["nodes"]] == list(graph.variables)
    ends = [[edge["arrows"][end] for end in ("from", "to")] for edge in scene["edges"]]
    assert [[end["enabled"] for end in pair] for pair in ends[:3]] == [[0, 1], [0, 0], [1, 1]]
    assert ends[3][0] == ends[4][1] != ends[3][1]
    assert scene["edges"][0]["smooth"]["enabled"] and scene["edges"][-1]["smooth"]["enabled"]
    assert len(scene["legend"]) == 5


def test_pictures_keep_text_literal_and_are_the_same_from_any_thread():
    dag = dl.Dag(AWKWARD, pairwise(AWKWARD))
    drawing = figures.draw_graph(dag, labels={dag.edges[0]: "$_$"})
    with ThreadPoolExecutor(3) as pool:
        (svg,) = set(pool.map(figures.graph_svg, [drawing] * 3))
    assert {*AWKWARD, "$_$", "Cause to effect"} <= set(ElementTree.fromstring(svg).itertext())
    pixels = np.array(Image.open(io.BytesIO(figures.graph_png(drawing))).convert("L"))
    assert pixels.min() < 60
    assert min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) == 255  # nothing is cut off


def test_a_comparison_keeps_the_statuses_and_calls_no_open_direction_reversed():
    truth = dl.simulate(dl.Design(hidden=0, conditions=2))
    ranking = dl.rank(truth.study, dl.equivalent_dags(truth.dag), dl.Settings(0, 1.0, "shift"))
    backwards = dl.Dag(truth.dag.variables, [edge[::-1] for edge in ranking.best.dag.edges])
    plain, laid = (figures.draw_ranking(ranking, reference=x) for x in (None, backwards))
    styles = [
        {(l.source, l.target, l.stroke.dash, l.stroke.head) for l in d.lines} for d in (plain, laid)
    ]
    assert styles[0] == styles[1]
    undecided = (ranking.edge_table().status == "direction_open").sum()
    assert undecided and f"Link right, direction open ({undecided})" in dict(laid.legend)
    assert all(("Reversed" in line.tooltip) == bool(line.stroke.head) for line in laid.lines)
    assert figures.palette.POSITIVE not in {line.stroke.colour for line in laid.lines}
