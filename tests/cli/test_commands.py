import json
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import dlcore as dl
from dlcore.cli import serve
from dlcore.cli.options import SettingOptions
from dlcore.cli.simulate import DesignOptions
from dlcore.workspace import searches

DESIGN = dl.Design("random", 5, shifts="uneven")
TRUTH = dl.simulate(DESIGN, 1)


@pytest.fixture
def run(command):
    """`command`, in a folder that holds data.csv and truth.txt."""
    dl.write_study(TRUTH.study, "data.csv")
    dl.write_graph(TRUTH.dag, "truth.txt")
    return command


def edges_of(result):
    return {(edge["cause"], edge["effect"]) for edge in result["edges"]}


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dlcore", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("score", "discover", "simulate", "report"))
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"numpy", "pandas", "numba", "streamlit"}


def test_no_command_starts_the_app_on_loopback(run, monkeypatch):
    calls = []
    monkeypatch.setattr(serve, "serve", lambda *arguments: calls.append(arguments[:2]))
    run("--port 8600")
    assert calls == [(8600, "127.0.0.1")]


def test_options_cover_every_setting_and_design_field():
    for options, model in ((SettingOptions, dl.Settings), (DesignOptions, dl.Design)):
        assert {f.name for f in fields(options)} >= {f.name for f in fields(model)}


def test_simulate_writes_the_librarys_data(run):
    run("simulate --variables 5 --shifts uneven --seed 1 -o new.csv --truth new.dot")
    assert dl.read_study("new.csv") == TRUTH.study and dl.read_graph("new.dot") == TRUTH.dag
    run("simulate --variables 5 --shifts uneven --seed 1 -o new.dlcore")
    assert dl.open_analysis("new.dlcore") == dl.Analysis.of_simulation(DESIGN, 1)


def test_score_gives_the_librarys_numbers(run):
    out, err = run("score data.csv -g truth.txt --equivalent --noise free --json")
    expected = dl.rank(TRUTH.study, dl.equivalent_dags(TRUTH.dag), dl.Settings(noise="free"))
    result = json.loads(out)
    assert [row["score"] for row in result["ranking"]] == [fit.score for fit in expected.fits]
    assert [row["weight"] for row in result["edges"]] == expected.edge_table().weight.tolist()
    assert "The control is 'control'" in err and "\r" not in err


def test_score_prints_tables_and_warnings_for_sachs(run):
    out, err = run("score sachs -g mooij_heskes --reference consensus -g", "Raf -> Mek; PKC -- p38")
    assert "The best of 3 graphs (Mooij and Heskes)" in out and "Standardized" in out
    assert "differs from 'Consensus'" in out and "Warning: 848 values" in err


def test_discover_matches_the_library_and_reopens(run):
    result = json.loads(run("discover data.csv --seed 2 --json -o a.dlcore").out)
    expected = dl.discover(TRUTH.study, seed=2)
    assert edges_of(result) == set(expected.best.dag.edges)
    assert result["reasons"] == expected.reasons
    assert json.loads(run("score a.dlcore --json").out) == result


def test_discover_obeys_knowledge_and_chooses_the_settings_left_out(run):
    (a, b), (c, d) = TRUTH.dag.edges[0], TRUTH.dag.edges[-1]
    line = f"discover data.csv --json --hidden 0 --require {b}->{a} --no-link {c},{d}"
    result = json.loads(run(line).out)
    assert (b, a) in edges_of(result) and not {(c, d), (d, c)} & edges_of(result)
    assert result["settings"]["hidden"] == 0 and "noise" in result["reasons"]


def test_ctrl_c_keeps_the_best_so_far(run, monkeypatch):
    def interrupted(*arguments, progress, on_best, scheduler):
        presses = [signal.SIGINT]

        def press_once(_):
            while presses:
                signal.raise_signal(presses.pop())

        return dl.discover(*arguments, progress=progress, on_best=press_once)

    monkeypatch.setattr(searches, "discover", interrupted)
    result = json.loads(run("discover data.csv --json -o a.dlcore", code=130).out)
    assert not result["complete"] and result["edges"]
    assert not dl.open_analysis("a.dlcore").found[0].complete


def test_report_from_data_and_from_a_saved_analysis(run):
    names = ["a.dlcore", "g.svg", "g.png", "e.csv", "h.loadings.csv", "t.xlsx", "s.py", "g.dot"]
    run("report data.csv", *(word for name in names for word in ("-o", name)))
    assert all(Path(name).stat().st_size for name in names)
    assert dl.read_graph("g.dot") == dl.open_analysis("a.dlcore").rank().best.dag
    run("report a.dlcore")
    assert "Read from &#39;data.csv&#39;" in Path("report.html").read_text(encoding="utf-8")


def test_files_are_not_overwritten(run):
    before = Path("data.csv").read_bytes()
    assert "inputs" in run("score data.csv -g truth.txt -o ./data.csv --force", code=2).err
    assert "inputs" in run("score . -g truth.txt -o data.csv --force", code=2).err
    assert "--force" in run("simulate -o data.csv", code=2).err
    assert Path("data.csv").read_bytes() == before
    run("simulate -o data.csv --force")
    assert Path("data.csv").read_bytes() != before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("score missing.csv", "missing.csv"),
        ("score data.csv", "no graph to score"),
        ("score data.csv -g missing.txt", "no graph file"),
        ("score data.csv -g X1->X2;X2->X3;X3->X1 --noise shift", "loop"),
        ("score data.csv -g X1->Y", "'Y'"),
        ("score data.csv -g truth.txt --hidden 99", "hidden"),
        ("score data.csv -g truth.txt --penalty 1 --penalty-bic 1", "same thing"),
        ("score data.csv -g truth.txt -o out.pdf", "no kind of output"),
        ("score data.csv -g truth.txt -o nowhere/out.csv", "no folder"),
        ("score data.csv -g truth.txt --do X1", "names no condition"),
        ("score sachs --variables Raf,Mek", "does not apply"),
        ("discover data.csv --require X1->X2 --forbid X1->X2", "both required and forbidden"),
        ("discover data.csv --require X1-", "X1"),
        ("discover data.csv --tier X1 --tier Y", "'Y'"),
        ("report missing.dlcore", "missing.dlcore"),
        ("simulate --variables 1", "variables"),
    ],
)
def test_bad_input_is_one_line_and_exit_code_2(run, line, message):
    out, err = run(line, code=2)
    assert (
        not out and err.splitlines()[-1].startswith("Error: ") and message in err.splitlines()[-1]
    )


def test_score_turns_to_free_noise_for_inhibitors_unless_told_otherwise(run):
    tables = {name: TRUTH.study.rows(name) for name in TRUTH.study.conditions}
    dl.write_study(dl.Study.from_samples(tables, control="perturbed 1"), "inhibited.csv")
    chosen = json.loads(run("score inhibited.csv -g truth.txt --json").out)
    assert chosen["settings"]["noise"] == "free" and "fall below" in chosen["reasons"]["noise"]
    told = json.loads(run("score inhibited.csv -g truth.txt --noise shift --json").out)
    assert "noise" in [caveat["kind"] for caveat in told["caveats"]]


def test_every_noise_model_is_on_offer():
    from dlcore.cli.options import Noise

    assert Noise == dl.model.Noise
