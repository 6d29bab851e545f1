from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import dlcore as dl
from dlcore.figures import Focus, draw_comparison, draw_graph, draw_ranking
from dlcore.figures.geometry import half_size, outside


@pytest.fixture(scope="module")
def ranking(large):
    return large.rank()


def pairs(drawing):
    return {(line.source, line.target) for line in drawing.lines}


def assert_apart(drawing):
    for one, other in combinations(drawing.nodes, 2):
        assert outside(one.centre, other.centre, half_size(one.label) + half_size(other.label)) > 0


def test_a_large_graph_opens_on_supported_edges_and_says_how_many(large, ranking):
    drawing, table = large.drawing(ranking, Focus()), ranking.edge_table()
    found = table[table.status == "supported"]
    found = list(zip(found.cause, found.effect, strict=True))
    assert {*found[:2]} <= pairs(drawing) <= {*found}
    assert f"20 of 32 variables, {len(drawing.lines)} of 33 edges" in drawing.note
    assert drawing.note in dl.figures.graph_svg(drawing)
    assert len(large.drawing(ranking).nodes) == 32
    assert (
        "No edge is supported" in draw_ranking(replace(ranking, complete=False), focus=Focus()).note
    )


def test_a_hub_shows_its_strongest_targets_and_counts_the_rest(ranking):
    drawing = draw_ranking(ranking, focus=Focus("G0"))
    assert drawing.note == (
        "By this graph, G0 has 1 direct cause and 15 direct effects; 1 is both, by feedback. "
        "Drawn: 13, by the main routes (14 of 16 edges)."
    )
    assert {("G0", "G1"), ("G1", "G0")} <= pairs(drawing) and "G15" not in drawing.positions
    across = {
        name: x for name, (x, _) in draw_ranking(ranking, focus=Focus("G20", 2)).positions.items()
    }
    assert sorted(across, key=across.get) == ["G18", "G19", "G20", "G21", "G22"]


def test_paths_are_found_from_either_end(ranking):
    drawing = draw_ranking(ranking, focus=Focus("G17", other="G0"))
    assert drawing.note == "From G17 to G0: no path. Back: 2 paths."
    assert drawing.positions.keys() == {"G0", "G2", "G15", "G16", "G17"}
    assert not draw_ranking(ranking, focus=Focus("G3", other="G4")).lines


@pytest.mark.parametrize("seed", range(6))
def test_no_part_of_a_tangle_hides_a_name(seed):
    rng, names = np.random.default_rng(seed), [f"gene{'x' * (k % 7)}{k}" for k in range(40)]
    graph = dl.Graph.from_adjacency(names, (rng.random((40, 40)) < 0.08) & ~np.eye(40, dtype=bool))
    for name in names[1:5]:
        for focus in (Focus(name, 3), Focus(name, other=names[0])):
            assert_apart(drawing := draw_graph(graph, focus=focus))
            assert pairs(drawing) <= {*graph.edges}


def test_both_edges_of_a_loop_of_two_are_drawn_apart_and_judged_apart(looped):
    ranking = looped.rank()
    truth = dl.Dag("ABCDEF", [("A", "B")])
    for drawing in (draw_ranking(ranking, reference=truth), draw_comparison(ranking.best, truth)):
        there, back = (line for line in drawing.lines if {line.source, line.target} == {"A", "B"})
        assert there.bend > 0 < back.bend and there.stroke.colour != back.stroke.colour
    names = [f"g{k}" for k in range(400)]
    ring = dl.Graph(names, [("g1", "g0"), *zip(names, [*names[1:], "g0"], strict=True)])
    drawing = draw_graph(ring)
    assert sum(line.bend > 0 for line in drawing.lines) == 2
    assert len({*drawing.positions.values()}) == 400


def test_charts_of_a_large_fit_stay_small(ranking):
    predicted, measured = dl.figures.total_effects_chart(ranking.best).data
    assert np.shape(predicted.z) == np.shape(measured.z) == (20, 25)
    totals = dl.total_effects(ranking.best, standardized=True)
    assert predicted.z[0][1] == pytest.approx(totals.loc[predicted.x[1], predicted.y[0]], abs=1e-3)
    chart = dl.figures.total_effects_chart(ranking.best, ["G31"])
    assert chart.layout.annotations[-1].text == "not perturbed alone"


def test_a_part_may_be_empty(large, ranking):
    drawing = replace(large, threshold=9.0, show_conditions=True).drawing(ranking, Focus())
    assert not drawing.nodes and "Edges below 9" in dl.figures.graph_svg(drawing)
    alone = draw_graph(dl.Dag("AB"), focus=Focus("A"))
    assert alone.note == "A has no direct cause and no direct effect."
    with pytest.raises(dl.InputError, match="Unknown variable 'Z'"):
        draw_ranking(ranking, focus=Focus("Z"))


def test_the_noise_of_a_weak_knock_down_wins_no_row_of_the_total_effects():
    made = dl.simulate(dl.Design.screen(variables=60, hidden=0, condition_size=20), seed=0)
    fit = dl.fit(made.study, made.graph, dl.Settings(0, 1.0, "targeted"))
    measured = dl.measured_effects(fit).dropna(axis=1, how="all")
    causes = {cause for cause, _ in made.graph.edges if cause in measured}
    assert {*dl.figures.total_effects_chart(fit).data[0].y[: len(causes)]} == causes
