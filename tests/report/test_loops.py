import io
from dataclasses import replace

import openpyxl
import pytest

import dlcore as dl
from dlcore import report, workspace

SHIFT = dl.Settings(0, 1.0, "shift")


def test_loops_reach_the_report_the_workbook_and_the_script(looped, tmp_path, monkeypatch):
    analysis = replace(looped, reference=dl.Candidate("Theirs", dl.Dag("ABCDEF")), compare=True)
    ranking = analysis.rank()
    html = report.html_report(analysis, ranking)
    assert "C → D → E → C" in html and "differ in 7 edges." in html and "acyclic" not in html
    book = openpyxl.load_workbook(io.BytesIO(report.results_xlsx(analysis, ranking)))
    assert ("A; B", 2, "supported", "A → B → A") in book["Loops"].values
    monkeypatch.chdir(tmp_path)
    dl.save_analysis(analysis, "analysis.dlcore")
    assert workspace.open_analysis("analysis.dlcore") == analysis
    exec(report.python_script(analysis, ranking), names := {})
    assert names["edges"].equals(ranking.edge_table())


def test_the_papers_models_leave_a_loop_out_and_say_so(looped):
    with pytest.raises(dl.InputError, match="'Mine' has a feedback loop"):
        replace(looped, settings=SHIFT).rank()
    both = (*looped.candidates, dl.Candidate("Empty", dl.Dag("ABCDEF")))
    analysis = replace(looped, candidates=both, settings=SHIFT)
    ranking = analysis.rank()
    assert [fit.graph for fit in ranking.fits] == [dl.Dag("ABCDEF")]
    assert "only the targeted model can fit a loop" in report.html_report(analysis, ranking)
    assert replace(analysis, settings=dl.Settings(0, 1.0)).rank().best.graph.loops


def test_the_report_of_a_large_graph_has_a_part_and_the_regulators(large):
    html = report.html_report(large, large.rank())
    assert "20 of 32 variables" in html and "The main regulators" in html


def test_the_command_scores_compares_and_writes_a_loop(command, looped):
    dl.write_study(looped.study, "data.csv")
    dl.write_graph(graph := looped.candidates[0].graph, "mine.sif")
    line = "score data.csv --graph mine.sif --hidden 0 --max-hidden-shift 1"
    printed = command(f"{line} -o found.dot --reference", "A -> B -> A -> F").out
    assert "form a feedback loop" in printed and "in 6 edges" in printed
    assert dl.read_graph("found.dot") == graph
    assert "only the targeted model" in command(f"{line} --noise shift", code=2).err


def test_the_report_has_the_total_effects_as_vectors_if_any_were_measured(large):
    html = report.html_report(large, large.rank())
    assert "By the graph" in html and "Cause (20 of 32)" in html and "<image" not in html
    broad = dl.Analysis.of_simulation(dl.Design("random", 3, conditions=3))
    broad = broad.with_search(dl.discover(broad.study, SHIFT))
    assert "By the graph" not in report.html_report(broad, broad.rank())
