"""The paper's simulations and its Sachs study, computed afresh."""

from dlcore.experiments.methods import METHODS, find_graph
from dlcore.experiments.plans import Experiment, Scenario
from dlcore.experiments.presets import figure_2, figure_3, own_design, table_2
from dlcore.experiments.results import Results
from dlcore.experiments.robustness import risk_study
from dlcore.experiments.running import run_experiment
from dlcore.experiments.sachs import SACHS_SETTINGS, sachs_protocol, sachs_study
from dlcore.experiments.votes import SachsResult

__all__ = [
    "METHODS",
    "SACHS_SETTINGS",
    "Experiment",
    "Results",
    "SachsResult",
    "Scenario",
    "figure_2",
    "figure_3",
    "find_graph",
    "own_design",
    "risk_study",
    "run_experiment",
    "sachs_protocol",
    "sachs_study",
    "table_2",
]
