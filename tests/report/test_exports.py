import io
from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest

import dlcore as dl
from dlcore import files, report, workspace
from dlcore.wording import tally


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def assert_script_reproduces(analysis):
    ranking, names = analysis.rank(), {}
    script = report.python_script(analysis, ranking)
    exec(script, names)
    assert names["study"] == analysis.study
    assert names["ranking"].table().equals(ranking.table())
    assert names["edges"].equals(report.result_tables(analysis, ranking)["Edges"])
    assert names["targets"].equals(report.result_tables(analysis, ranking)["Targets"])
    return script


def kinds(ranking, fit=None):
    return {caveat.kind for caveat in report.caveats(ranking, fit)}


def test_report_is_self_contained_and_keeps_markup_as_text(awkward):
    ranking = awkward.rank()
    page = Page(report.html_report(awkward, ranking, "<em>Title</em>"))
    assert "svg" in page.tags and not page.tags & {"script", "img", "em", "u", "link"}
    assert all(link.startswith("#") for link in page.links)
    expected = [*awkward.study.variables, *awkward.study.conditions, *ranking.reasons.values()]
    expected += ["<em>Title</em>", "<i>mine</i>", "<u>theirs</u>", "arXiv:2101.06950", "ranked 2"]
    expected += [caveat.text for caveat in report.caveats(ranking, ranking.fits[1])]
    assert [text for text in expected if text not in page.text] == []


def test_report_of_an_empty_graph_without_hidden_causes():
    study = dl.simulate().population().select(["control"])
    analysis = dl.Analysis(
        study, None, (dl.Candidate("none", dl.Dag([])),), settings=dl.Settings(0, 1.0, "shift")
    )
    ranking = analysis.rank()
    assert "The only graph (none) has no edge." in report.html_report(analysis, ranking)
    assert kinds(ranking) == {"misfit", "one_candidate", "one_condition"}


def test_spreadsheets_hold_the_numbers_and_no_formula(awkward):
    ranking = awkward.rank()
    fit = awkward.shown(ranking)
    weights = fit.edge_table().query("abs(standardized) >= 0.05").weight
    assert np.allclose(pd.read_csv(io.BytesIO(report.edges_csv(awkward, ranking))).weight, weights)
    assert "'=1+1" in pd.read_csv(io.BytesIO(report.loadings_csv(awkward, ranking))).variable.values
    book = openpyxl.load_workbook(io.BytesIO(report.results_xlsx(awkward, ranking)))
    assert book.sheetnames == ["Edges", "Loadings", "Targets", "Conditions", "Ranking", "About"]
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}


def test_script_for_sachs_names_classes():
    analysis = dl.Analysis.of_sachs(["cd3cd28", "pma", "u0126"])
    analysis = replace(
        analysis,
        study=analysis.study.with_do({"pma": ["PKC"]}),
        settings=dl.Settings(1, 1.0, "free", penalty=0.01),
    )
    script = assert_script_reproduces(analysis)
    assert script.count("equivalent_dags") == 2 and len(script.splitlines()) < 25


def test_script_for_a_simulation_and_a_cancelled_search():
    analysis = dl.Analysis.of_simulation(dl.Design(do_targets=1), 2)
    stopped = workspace.Search((dl.Dag(analysis.study.variables, [("X1", "X2")]),), complete=False)
    analysis = replace(analysis, candidates=(analysis.reference,), found=(stopped,))
    assert "simulation.graph" in assert_script_reproduces(analysis)
    assert analysis.rank().complete  # the user's own graph leads, and owes nothing to the search
    alone = replace(analysis, candidates=()).rank()
    assert "so far" in report.verdict(alone) and "cancelled" in kinds(alone)


def test_script_for_files_and_for_data_in_memory(awkward, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dl.save_analysis(awkward, "analysis.dlcore")
    assert "dl.discover(" in assert_script_reproduces(awkward)
    dl.write_study(awkward.study, "my 'data'.csv")
    reading = files.interpret(
        files.load_tables("my 'data'.csv"), files.Choices(transform="arcsinh")
    )
    source = workspace.FileSource(("my 'data'.csv",), reading.choices)
    analysis = dl.Analysis(reading.require_study(), source, awkward.candidates)
    assert_script_reproduces(analysis)
    assert dl.open_analysis(workspace.analysis_bytes(analysis)) == analysis


def test_verdict_and_caveats_on_sachs():
    consensus = dl.datasets.sachs_networks()["Eaton and Murphy"]
    settings = dl.Settings(1, 0.2, "shift")
    ranking = dl.rank(dl.datasets.sachs(), dl.equivalent_dags(consensus), settings)
    statuses, verdict = Counter(ranking.edge_table().status), report.verdict(ranking)
    assert f"({tally(statuses)})" in verdict and "hidden" not in verdict  # the model fits badly
    assert ("has no edge that the data support" in verdict) == (not statuses["supported"])
    assert {"hidden_bound", "data"} <= kinds(ranking) and "not_best" not in kinds(ranking)
    assert ("ties" in kinds(ranking)) == (len(ranking.ties) > 1)
    assert "not_best" in kinds(ranking, ranking.fits[-1])
    solution = replace(ranking.best.solution, converged=False, degenerate=(0, 1))
    assert {"not_converged", "degenerate"} <= kinds(
        ranking, replace(ranking.best, solution=solution)
    )


def test_the_reasons_lapse_when_the_model_changes(awkward):
    changed = replace(
        awkward, settings=replace(awkward.settings, hidden=awkward.settings.hidden + 1)
    )
    assert awkward.rank().reasons and not changed.rank().reasons


def test_a_huge_class_is_refused_by_name():
    names = [f"V{k}" for k in range(200)]
    chain = dl.Dag(names, [(a, b) for k, a in enumerate(names[:8]) for b in names[k + 1 : 8]])
    with pytest.raises(dl.InputError, match="'full' stands for more than 500 graphs"):
        _ = dl.Candidate("full", chain, whole_class=True).dags


def test_every_export_calls_an_imposed_edge_imposed_and_the_workbook_hides_none(awkward):
    analysis = replace(awkward, threshold=0.0, selected=None)
    ranking = analysis.rank()
    edges = report.result_tables(analysis, ranking)["Edges"]
    assert edges.status[edges.imposed].tolist() == ["imposed"]
    script = report.python_script(analysis, ranking)
    exec(
        script.replace("dl.open_analysis('analysis.dlcore')", "given"), left := {"given": analysis}
    )
    assert left["edges"].status.tolist() == edges.status.tolist()
    thinned = replace(analysis, threshold=edges.standardized.abs().max())
    sheets = pd.read_excel(io.BytesIO(report.results_xlsx(thinned, ranking)), sheet_name=None)
    both = pd.concat([sheets["Edges"], sheets["Edges below the threshold"]])
    assert both.status.tolist() == edges.status.tolist()
    assert f"leaves out {len(edges) - 1} edges" in " ".join(sheets["About"].text.dropna())


def test_the_script_of_a_cancelled_search_claims_no_more_than_the_screen():
    start = dl.Analysis.of_simulation(dl.Design(shifts="uneven"))
    analysis = start.with_search(replace(dl.discover(start.study), complete=False))
    exec(report.python_script(analysis, analysis.rank()), left := {})
    assert set(left["edges"].status) == set(analysis.rank().edge_table().status) == {"uncertain"}


def test_the_reports_headline_is_about_the_graph_on_show():
    made = dl.simulate(dl.Design(shifts="uneven"))
    poor = dl.Dag(made.dag.variables, made.dag.edges[:2])
    candidates = (dl.Candidate("good", made.dag), dl.Candidate("poor", poor))
    analysis = dl.Analysis(made.study, None, candidates, settings=dl.Settings(1, 1.0, "shift"))
    best, other = (
        report.html_report(each, each.rank()).partition('<p class="verdict">')[2].split("</p>")[0]
        for each in (analysis, replace(analysis, selected=poor))
    )
    assert "(good)" in best and "fits badly" not in best
    assert other.startswith("Rank 2 is on show (poor)") and "fits badly" in other
