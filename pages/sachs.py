"""What does the classic data set say, beside the literature?"""

from dlcore.ui.paper import sachs, sachs_searches
from dlcore.ui.widgets import heading, open_tab

PARTS = {
    "The paper's graph": sachs.paper_graph,
    "With the reagents' targets": sachs_searches.targeted,
    "Hidden cause": sachs.hidden_cause,
    "Literature": sachs.literature,
    "Direct search": sachs_searches.direct_search,
    "The data": sachs.data,
}

with heading("What do the Sachs data say?"):
    study, settings = sachs.controls()

label, tab = open_tab(PARTS, "sachs part")
with tab:
    PARTS[label](study, settings)
