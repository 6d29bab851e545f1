import io
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import dlcore as dl
from dlcore import report

DESIGN = dl.Design.screen(variables=5)


def searched(analysis):
    return analysis.with_search(dl.discover(analysis.study))


def test_every_export_carries_the_same_hits():
    analysis = searched(dl.Analysis.of_simulation(DESIGN, 1))
    ranking, names = analysis.rank(), {}
    hits = ranking.target_table()
    exec(report.python_script(analysis, ranking), names)
    assert len(hits) == 5 and names["targets"].equals(hits)
    book = pd.read_excel(io.BytesIO(report.results_xlsx(analysis, ranking)), None)
    for table in (book["Targets"], pd.read_csv(io.BytesIO(report.targets_csv(analysis, ranking)))):
        pd.testing.assert_frame_equal(table, hits, check_dtype=False)
    html = report.html_report(analysis, ranking)
    assert all(note in html for note in hits.note) and "means and covariances" in html
    assert all(f"Witness: {name}" in html for name in ranking.edge_table().witness)


def test_the_reports_pictures_are_bounded_and_do_not_grow_with_the_rows():
    sizes = []
    for rows in (100, 3000):
        design = dl.Design.screen(variables=14, hidden=0, condition_size=rows)
        analysis = dl.Analysis.of_simulation(design, 1)
        settings = dl.Settings(0, 1.0, "targeted")
        analysis = replace(analysis, candidates=(analysis.reference,), settings=settings)
        html = report.html_report(analysis, analysis.rank())
        assert html.count("net of other causes</text>") == 12 and "12 of the 17 edges" in html
        sizes.append(len(html))
    assert sizes[1] < 1.1 * sizes[0] < 600_000


def test_a_knock_down_marked_as_held_fixed_is_reported_under_every_model():
    made = dl.simulate(DESIGN, 1)
    child = made.dag.edges[0][1]
    condition = next(name for name, hit in made.hits.items() if hit == (child,))
    study = made.study.with_do({condition: [child]})
    for noise in ("targeted", "free"):
        caveats = dict(report.caveats(dl.rank(study, [made.dag], dl.Settings(2, 1.0, noise))))
        assert f"not cut off from its causes: {child} under {condition}." in caveats["partial"]


def test_under_a_misfit_only_a_dominant_undeclared_hit_is_clear():
    made = dl.simulate(replace(DESIGN, declared=False, hidden=0), 1)
    # With an edge missing, its effect seems hit whenever its cause moves.
    _, *rest = made.dag.edges
    ranking = dl.rank(
        made.study, [dl.Dag(made.dag.variables, rest)], dl.Settings(0, 1.0, "targeted")
    )
    hits = ranking.target_table()
    real = np.array([made.hits[row.condition] == (row.variable,) for row in hits.itertuples()])
    assert ranking.best.misfit > 1 and not real.all()
    assert set(hits.status[~real]) == {"uncertain"} and "supported" in set(hits.status[real])


def test_the_commands_make_a_screen_and_print_its_hits(command):
    command("simulate --perturbation knockdown --variables 5 --seed 1 --undeclared -o screen.csv")
    made = dl.simulate(replace(DESIGN, declared=False), 1)
    assert dl.read_study("screen.csv") == made.study
    text = command("discover screen.csv --noise targeted --show-conditions -o g.svg").out
    for condition, (hit,) in made.hits.items():
        assert re.search(rf"{condition} +{hit} +down [\d.]+ SD +clear +no", text)
    assert "perturbed 5" in Path("g.svg").read_text()
    result = json.loads(command("discover screen.csv --json").out)
    assert {row["condition"]: (row["variable"],) for row in result["targets"]} == made.hits
    assert all(made.hits[edge["witness"]] == (edge["cause"],) for edge in result["edges"])
