"""How far can I trust it?"""

from dlcore.ui import results
from dlcore.ui.check import fit, outlook, perturbations, repeats, summary
from dlcore.ui.widgets import dimmed, heading, open_tab

DETAILS = {
    "Edges": summary.edges,
    "Fit": fit.show,
    "Perturbations": perturbations.show,
    "Stability": repeats.stability,
    "Negative control": repeats.negative_control,
    "Dials": repeats.dials,
    "What if": outlook.what_if,
    "Next experiment": outlook.next_experiment,
}

heading("How far can I trust it?")
result, stale = results.current()

with dimmed(stale):
    summary.verdict(result)
    label, tab = open_tab(DETAILS, "checks")
    with tab:
        DETAILS[label](result)
