"""Each lesson's takeaway holds on at least 90% of seeds. No lesson was tuned on these seeds."""

import re

import numpy as np
import pytest

from dlcore.lessons import LESSONS, robustness, stepping

SEEDS = range(7000, 7050)


def share(slug, claim, seeds=SEEDS, **controls):
    findings = (LESSONS[slug].scene(seed, True, **controls).finding for seed in seeds)
    return np.mean([bool(re.search(claim, finding)) for finding in findings])


@pytest.mark.parametrize(
    ("slug", "controls", "claim"),
    [
        ("chain-fork-collider", {}, "in the (chain and the fork|fork and the chain), just as"),
        ("chain-fork-collider", {"given": "B"}, "in the collider, just as"),
        ("faithfulness", {}, "PC drops their edge, although it is really there"),
        ("faithfulness", {"effect": -1.0}, "PC keeps their edge"),
        ("equivalence", {}, "1 immorality.*2 directions open.*2 other graphs"),
        ("pc", {}, "exactly the true equivalence class"),
        ("pc", {"rows": 30}, "missing, extra or wrongly marked"),
        ("hidden-cause", {}, "PC wrongly says that staining causes.*FCI says only that coughing"),
        ("hidden-cause", {"paint": True}, "PC contradicts itself.*FCI says that a hidden cause"),
        ("non-gaussian", {}, "rightly picks"),
        ("non-gaussian", {"gaussian": 1.0}, "undecided"),
        ("non-linear", {}, "rightly picks"),
        ("non-linear", {"model": "post-nonlinear"}, "rightly picks"),
        ("non-linear", {"bend": 0.0}, "undecided"),
        ("perturbations", {}, "leads its class.*it is the truth"),
        ("perturbations", {"target": "D"}, "3 of the 4 graphs still tie, the truth among them"),
        ("perturbations", {"shift": 0}, "still tie, the truth among them"),
        ("perturbed-hidden", {}, r"no edges wrong, GES [1-9]\d* and backShift [1-9]"),
        ("robustness", {}, "the causal model has"),
        ("knock-down", {}, r"A raises B, and the knock-down that A lowers it \(−0.[3-6]"),
        ("knock-down", {"gene": "C"}, "A raises C, but the knock-down shows no clear effect.*none"),
        ("knock-down", {"depth": 0}, "fails to move A tells nothing"),
        ("pooling", {}, "kinase lowers its substrate.*rightly says that it raises"),
        ("pooling", {"strength": 0}, "kinase raises its substrate"),
        ("pooling", {"trap": "wells"}, r"\([3-6] falsely\), and the wells"),
    ],
)
def test_the_takeaway_holds(slug, controls, claim):
    assert share(slug, claim, **controls) >= 0.9


@pytest.mark.parametrize("controls", [{"hidden": 0}, {"bound": 0}])
def test_bounds_far_too_low_give_wrong_edges(controls):
    assert share("perturbed-hidden", r"gets \d+ edges? wrong", SEEDS[:16], **controls) >= 0.9


def test_a_spare_hidden_cause_costs_precision_but_no_edges():
    def outcome(seed, hidden):
        panel = LESSONS["perturbed-hidden"].scene(seed, True, hidden=hidden).panels[0]
        return float(re.search(r"± ([\d.]+)\.", panel.caption)[1]), panel.title

    pairs = [(outcome(seed, 1), outcome(seed, 2)) for seed in SEEDS[:16]]
    assert np.mean([spare[0] > exact[0] and "0 wrong" in spare[1] for exact, spare in pairs]) >= 0.9


def test_the_causal_risk_stays_flat_while_the_others_grow():
    def holds(curves):
        start, end = curves.iloc[0], curves.iloc[-1]
        return start.max() < 0.02 and 4 * end["Causal"] < end.drop("Causal").min() > 0.1

    assert np.mean([holds(robustness.risks(seed)[1]) for seed in SEEDS[-16:]]) >= 0.9


@pytest.mark.parametrize(("strength", "pooled"), [(0, range(8)), (1, range(150, 301))])
def test_wells_keep_their_error_rate_and_pooled_cells_do_not(strength, pooled):
    """Of 300 tests of an untouched gene at level 0.01, about 3 should fail."""
    scenes = (LESSONS["pooling"].scene(seed, trap="wells", strength=strength) for seed in SEEDS)
    graphs = [[{*graph.edges} for graph in each.example.candidates.values()] for each in scenes]
    careless, careful = (sum(len(g - {("A", "B")}) for g in of) for of in zip(*graphs, strict=True))
    assert careless in pooled and careful < 8
    assert all(("A", "B") in by_well for _, by_well in graphs)


def test_pc_fails_as_the_rows_shrink():
    rates = stepping.success_rates()
    assert rates[30] < 0.1 < rates[100] < 0.9 <= rates[1000] <= rates[stepping.ORACLE] == 1


@pytest.mark.parametrize("slug", ["non-gaussian", "non-linear"])
def test_a_fading_direction_turns_undecided_and_not_wrong(slug):
    control = LESSONS[slug].controls[-1]
    shares = [share(slug, "wrongly", SEEDS[:8], **{control.name: x}) for x in control.options]
    assert max(shares) == 0


def test_a_faint_correlation_is_not_called_clear():
    findings = [LESSONS["faithfulness"].scene(effect=x, rows=5000).finding for x in (-0.65, -1.0)]
    assert ["clearly" in finding for finding in findings] == [False, True]


def test_nearly_gaussian_noise_is_not_passed_off_as_gaussian():
    for share in (0.7, 0.9):
        finding = LESSONS["non-gaussian"].scene(0, True, gaussian=share).finding
        assert "near to Gaussian" in finding or "picks it" in finding
