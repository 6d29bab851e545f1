from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import dlcore as dl
from dlcore import figures
from dlcore.figures.geometry import half_size, outside, wrapped
from dlcore.inference.profiles import edge_profile


def ranked(design, settings, seed=1):
    made = dl.simulate(design, seed)
    return made, dl.rank(made.study, [made.dag], settings)


def test_the_points_are_the_means_net_of_the_other_causes():
    design = dl.Design.screen(variables=5, hidden=0, condition_size=2000)
    made, ranking = ranked(design, dl.Settings(0, 1.0, "targeted"))
    study, weights = made.study, ranking.best.effects
    means = pd.DataFrame([study.rows(name).mean() for name in study.conditions])
    means, scales = means - means.iloc[0], pd.Series(study.scales, study.variables)
    for cause, effect in made.dag.edges:
        profile = edge_profile(ranking, cause, effect)
        net = means[effect] - means.drop(columns=cause) @ weights.loc[effect].drop(cause)
        assert np.allclose(profile.means[:, 0], means[cause] / scales[cause])
        assert np.allclose(profile.means[:, 1], net / scales[effect], atol=0.05)
        hit = {made.hits.get(c): r for c, r in zip(study.conditions, profile.roles, strict=True)}
        assert (hit[None], hit[cause,], hit[effect,]) == ("control", "witness", "interferes")
        assert not profile.spreads


def test_a_change_of_spread_is_drawn_and_leans_as_the_true_edge_despite_a_hidden_cause():
    design = dl.Design(shifts="uneven", control_size=20_000, condition_size=20_000)
    made, ranking = ranked(design, dl.Settings(1, 1.0, "shift"))
    scales = dict(zip(made.study.variables, made.study.scales, strict=True))
    for cause, effect in made.dag.edges:
        spreads = np.array([*edge_profile(ranking, cause, effect).spreads.values()])
        slopes = spreads[:, 0, 1] / spreads[:, 0, 0] * scales[effect] / scales[cause]
        assert len(slopes) == 7 and np.allclose(slopes, -0.7, atol=0.06)
    names = [trace.name for trace in figures.evidence_chart(ranking, cause, effect).data]
    assert names.count("Spread (1 SD)") == 7


def test_an_inhibitor_that_is_a_witness_is_drawn_as_blocking():
    made, ranking = ranked(dl.Design.screen("inhibitor"), dl.Settings(2, 1.0, "targeted"))
    profiles = [edge_profile(ranking, *edge) for edge in made.dag.edges]
    blocked = [profile for profile in profiles if "blocks" in profile.roles]
    assert blocked
    for profile in blocked:
        e = profile.roles.index("blocks")
        (variance, covariance), _ = profile.spreads[e]
        assert made.hits[profile.conditions[e]] == (profile.cause,)
        assert abs(covariance / variance) < 0.5 * abs(profile.slope)


def test_a_condition_against_an_edge_is_marked_and_lies_off_the_line():
    rng = np.random.default_rng(0)

    def rows(shift):  # they share a cause, and neither acts on the other
        shared = rng.normal(size=(500, 1))
        return pd.DataFrame(
            shared + 0.5 * rng.normal(size=(500, 2)) + [shift, 0], columns=["A", "B"]
        )

    study = dl.Study.from_samples(
        {"control": rows(0), "$x^$ <b>": rows(3)}, targets={"$x^$ <b>": ["A"]}
    )
    ranking = dl.rank(study, [dl.Dag("AB", [("A", "B")])], dl.Settings(0, 1.0, "free"))
    profile = edge_profile(ranking, "A", "B")
    assert profile.roles == ("control", "against") and abs(profile.means[1, 1]) < 0.2
    texts = "".join(ElementTree.fromstring(figures.evidence_svg(ranking, "A", "B")).itertext())
    assert "Against: $x^$ <b>" in texts
    with pytest.raises(dl.InputError, match="no edge from 'B' to 'A'"):
        figures.evidence_chart(ranking, "B", "A")


@pytest.mark.parametrize(
    ("kind", "head", "text"),
    [
        ("knockdown", "arrow", "Shifts"),
        ("knockout", "circle", "Knocks out"),
        ("inhibitor", "bar", "Inhibits"),
    ],
)
def test_a_condition_points_at_its_hit_and_covers_nothing(kind, head, text):
    made, ranking = ranked(dl.Design.screen(kind), dl.Settings(2, 1.0, "targeted"))
    plain, drawing = (figures.draw_ranking(ranking, conditions=x) for x in (False, True))
    assert plain.positions.items() < drawing.positions.items()
    hits = [line for line in drawing.lines if line.source.startswith("condition ")]
    expected = {(f"condition {name}", hit) for name, (hit,) in made.hits.items()}
    assert {(line.source, line.target) for line in hits} == expected
    # An inhibitor shows only in its target's effects, and a knock-out in its causes.
    ends = {edge[kind == "knockout"] for edge in made.dag.edges}
    assert {line.stroke.head for line in hits if line.target in ends} == {head}
    for a, b in combinations(drawing.nodes, 2):
        halves = half_size(a.label) * a.scale + half_size(b.label) * b.scale
        assert outside(np.array(a.centre), b.centre, halves) > 0
    svg = figures.graph_svg(drawing)
    assert wrapped(made.study.conditions[-1]).split("\n")[-1] in svg
    assert text in svg and figures.graph_png(drawing, 40)[1:4] == b"PNG"


def test_long_condition_names_are_drawn_short_and_apart():
    made = dl.simulate(dl.Design.screen(variables=3, hidden=0), 1)
    names = ["plate_one_control", *(f"plate_one_guide_{k}_strong" for k in range(3))]
    study = dl.Study.from_samples(
        dict(zip(names, map(made.study.rows, made.study.conditions), strict=True))
    )
    ranking = dl.rank(study, [made.dag], dl.Settings(0, 1.0, "targeted"))
    nodes = figures.draw_ranking(ranking, conditions=True).nodes
    assert [n.label for n in nodes if n.kind == "condition"] == [f"…{k}_strong" for k in range(3)]


def test_broad_conditions_show_their_main_hits_alone():
    _, ranking = ranked(dl.Design(), dl.Settings(1, 1.0, "shift"))
    drawing = figures.draw_ranking(ranking, conditions=True)
    assert sum(line.source.startswith("condition ") for line in drawing.lines) == 6 * 3
    assert "Condition (3 main hits)" in dict(drawing.legend)
