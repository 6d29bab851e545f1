"""Examples that open with one click, and the choices within the Sachs data."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from dlcore import datasets
from dlcore.ui import exploring, state
from dlcore.ui.widgets import attempt, bound, refusal
from dlcore.workspace import SachsSource
from dlcore.workspace.examples import GALLERY, example


def show() -> None:
    source = state.analysis().source
    with st.container(gap="xsmall", key="gallery"):
        for name, (offered, about) in GALLERY.items():
            with st.container(
                border=True, horizontal=True, vertical_alignment="center", wrap=False
            ):
                badge = " :blue-badge[On screen]" * (offered == source)
                st.markdown(f"**{name}**{badge}  \n:small[:gray[{about}]]", width="stretch")
                exploring.button(partial(example, offered), name, label="Open", key=f"open {name}")
    if isinstance(source, SachsSource):
        with st.expander("Other conditions of the Sachs data, or the raw scale", type="compact"):
            _sachs_choices(source)


def _sachs_choices(source: SachsSource) -> None:
    refusal("sachs")
    use = attempt(lambda changes: _use_sachs(replace(source, **changes)), "sachs")

    def choose(conditions: Sequence[str], control: str) -> None:
        ordered = [name for name in datasets.SACHS_REAGENTS if name in conditions]
        use({"conditions": tuple(sorted(ordered, key=lambda name: name != control))})

    names, control = list(source.conditions), source.conditions[0]
    everything = list(datasets.SACHS_REAGENTS)
    change = partial(choose, control=control)
    bound(st.multiselect, "Conditions", names, change, "sachs conditions", options=everything)
    left, right = st.columns(2)
    kept = [name for name in everything if name in names]
    bound(left.selectbox, "Control", control, partial(choose, names), "sachs control", options=kept)
    bound(
        right.segmented_control,
        "Scale",
        "log" if source.log else "raw",
        lambda scale: use({"log": scale == "log"}),
        "sachs scale",
        options=["log", "raw"],
        required=True,
    )


def _use_sachs(source: SachsSource) -> None:
    new, old = example(source), state.analysis()
    # The conditions that stay keep what the user said of them.
    was, names = old.study, source.conditions
    aimed = {n: (was if n in was.conditions else new.study).targets.get(n, ()) for n in names}
    study = new.study.with_targets(aimed).with_do({n: was.do.get(n, ()) for n in names})
    state.correct("the change of the Sachs data", replace(new, study=study))
