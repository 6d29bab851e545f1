"""When does the method work, and against what?"""

from dlcore.ui.paper import experiments, rivals
from dlcore.ui.widgets import heading, open_tab

PARTS = {
    "Recovery (Figure 2)": experiments.recovery,
    "Rivals (Table 2)": experiments.rivals,
    "Broken assumptions (Figure 3)": experiments.robustness,
    "Your design": experiments.own_design,
    "Rivals on your data": rivals.on_current_data,
    "Worst-case risk": experiments.risk,
}

heading("When does the method work?")
label, tab = open_tab(PARTS, "experiments part")
with tab:
    PARTS[label]()
