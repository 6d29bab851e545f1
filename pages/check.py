"""How far can I trust it?"""

from dlcore.ui import results
from dlcore.ui.check import checks, outlook
from dlcore.ui.widgets import dimmed, heading, open_tab

DETAILS = {
    "Edges": checks.edges,
    "Fit": checks.fit,
    "Perturbations": checks.perturbations,
    "What was hit": checks.hits,
    "Stability": checks.stability,
    "Negative control": checks.negative_control,
    "Dials": checks.dials,
    "What if": outlook.what_if,
    "Next experiment": outlook.next_experiment,
}

heading("How far can I trust it?")
result, stale = results.current()

with dimmed(stale):
    checks.verdict(result)
    label, tab = open_tab(DETAILS, "checks")
    with tab:
        DETAILS[label](result)
