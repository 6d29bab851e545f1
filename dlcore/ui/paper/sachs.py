"""The Sachs page's settings and data, and the paper's protocol on them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
import streamlit as st

from dlcore import figures
from dlcore.base.phrases import counted
from dlcore.data.study import Study
from dlcore.datasets import (
    SACHS_PAPER_CONDITIONS,
    SACHS_REAGENTS,
    SACHS_TARGETS,
    SACHS_VARIABLES,
    sachs_networks,
)
from dlcore.experiments import SACHS_SETTINGS, SachsResult, published, sachs_protocol, sachs_study
from dlcore.experiments.opening import analysis_of_protocol
from dlcore.experiments.sachs import Scale, sachs_candidates
from dlcore.files.writing import table_csv
from dlcore.graph import Dag, Edge
from dlcore.model import Settings
from dlcore.ui import exploring, findings, keeping, network, pictures, tasks
from dlcore.ui.widgets import chart, dimmed, download, kept, table
from dlcore.wording import edge_in_words
from dlcore.workspace import Candidate
from dlcore.workspace.cache import cached

_REFITTED = (
    "These are the protocol's edges, fitted once to all conditions. The Sachs page averages over "
    "fits that each leave one out, so its weights and statuses differ a little."
)
_CONTROL, *_PERTURBED = SACHS_REAGENTS
_PAPER = Dag(SACHS_VARIABLES, published.TABLE_3)
_HEIGHT = 430
_MARKS = {"same": "✓ same", "reversed": "↔ reversed"}


def controls() -> tuple[Study, Settings]:
    """The data and the settings, which start as the paper's."""
    summary = st.container(width="content")
    with st.container(width="content"):
        choice = partial(kept, partial(st.segmented_control, required=True))
        with st.popover("Change the settings", icon=":material/tune:"), st.container(width=420):
            hidden = choice("Hidden causes (h̄)", 1, "protocol hidden", options=range(4))
            bound = choice(
                "Bound on hidden shifts (C_ψ)",
                0.5,
                "protocol bound",
                options=(0.0, 0.5, 1.0, 2.0, 4.0),
                format_func="{:g}".format,
                disabled=not hidden,
            )
            scale = choice(
                "Transform",
                "log",
                "protocol scale",
                options=get_args(Scale),
                help="The natural log, arcsinh(x / 5), or the values as measured.",
            )
            noise = choice(
                "Noise model",
                "shift",
                "protocol noise",
                options=("shift", "free"),
                help="Whether a reagent only adds variance (shift), or may also lower it (free).",
            )
            chosen = kept(
                partial(st.pills, selection_mode="multi"),
                "Conditions besides the control",
                list(SACHS_PAPER_CONDITIONS[1:]),
                "protocol conditions",
                options=_PERTURBED,
            )
    conditions = (_CONTROL, *(name for name in _PERTURBED if name in chosen))
    settings = replace(SACHS_SETTINGS, hidden=hidden, max_hidden_shift=bound, noise=noise)
    study = cached(sachs_study, conditions, scale)
    summary.caption(
        f"{'As in the paper' if _as_published(study, settings) else 'Changed'}: "
        f"{counted(hidden, 'hidden cause')}, {scale} scale, {counted(len(conditions), 'condition')}"
    )
    return study, settings


def _as_published(study: Study, settings: Settings) -> bool:
    return settings == SACHS_SETTINGS and study == cached(
        sachs_study, SACHS_PAPER_CONDITIONS, "log"
    )


def protocol(study: Study, settings: Settings) -> tuple[SachsResult | None, bool]:
    outcome = tasks.background("Ranking graphs", partial(sachs_protocol, study, settings))
    return None if outcome.error else outcome.value, outcome.stale


def prepare() -> None:
    """Run the paper's protocol before anybody asks for it."""
    tasks.precompute(partial(sachs_protocol, sachs_study(), SACHS_SETTINGS), long=True)


def say(text: str, misfit: bool = False) -> None:
    line = findings.say(text)
    if misfit:
        line.badge("The model fits badly", icon=":material/error:", color="red")


def graph(
    drawing: "figures.Drawing", key: str, on_edge: Callable[[Edge], None] | None = None
) -> None:
    network.graph(drawing, key, _HEIGHT, on_move=_move, on_edge=on_edge)


def places() -> dict[str, tuple[float, float]]:
    """One layout for every graph of this page, made for the paper's."""
    dragged = keeping.notes().get("protocol positions", {})
    return cached(figures.layout, _PAPER) | {name: (x, y) for name, (x, y) in dragged.items()}


def _move(places: network.Places) -> None:
    notes = keeping.notes()
    notes["protocol positions"] = notes.get("protocol positions", {}) | places


def _open_protocol(result: SachsResult, stale: bool, tab: str = "Edges", **look: Any) -> None:
    exploring.button(
        lambda: replace(analysis_of_protocol(result), positions=places(), **look),
        "Sachs data, the protocol's graph",
        tab=tab,
        note=_REFITTED,
        disabled=stale,
    )


def paper_graph(study: Study, settings: Settings) -> None:
    result, stale = protocol(study, settings)
    if result is None:
        return
    misfit = any(fold.misfit > 1 for fold in result.folds)
    with dimmed(stale):
        say(result.verdict(), misfit)
        left, right = st.columns(2, gap="medium")
        with left:
            graph(picture := cached(figure_4, result, places()), "figure-4")
            with st.container(horizontal=True, gap="xsmall"):
                _open_protocol(result, stale)
                pictures.downloads(picture, "sachs-figure-4", "Figure 4")
        with right:
            number = partial(st.column_config.NumberColumn, format="%.3f")
            columns = {
                "Weight": number(help="The mean over the winners that hold the edge."),
                "Published": number(help="The paper's Table 3."),
                "Winners": st.column_config.TextColumn(help="How many of them hold the edge."),
                "Status": st.column_config.TextColumn(
                    help=f"Its status in at least {result.needed} winners. {findings.STATUS_HELP}"
                ),
            }
            table(cached(_table_3, result), 20, column_config=columns, placeholder="")
            download("Table 3 (CSV)", "sachs-table-3.csv", lambda: table_csv(result.table_3()))
        caveats = result.caveats()
        method = (
            "This is the paper's Figure 4 and Table 3."
            if _as_published(result.study, result.settings)
            else "This is the protocol of the paper's Figure 4 and Table 3, under your settings.",
            f"Each of the {len(result.folds)} perturbed conditions is left out in turn, and "
            f"{len(sachs_candidates())} graphs are ranked on the rest: all that are equivalent to "
            "the Reconstructed network or to Mooij and Heskes's.",
            f"An edge is kept if {result.needed} of the winners hold it.",
        )
        findings.notes({"Bear in mind": caveats, "How it is found": method})


def _table_3(result: SachsResult) -> pd.DataFrame:
    rows = result.table_3()
    return result.readable().assign(
        Edge=list(map(edge_in_words, rows.cause, rows.effect, rows.status))
    )


def figure_4(
    result: SachsResult, positions: "figures.Positions", **comparison: Any
) -> "figures.Drawing":
    return figures.draw_consensus(
        result.study.variables, result.table_3(), result.hidden_targets, positions, **comparison
    )


def hidden_cause(study: Study, settings: Settings) -> None:
    if not settings.hidden:
        st.info("No hidden cause is allowed. Raise Hidden causes in the settings.")
        return
    result, stale = protocol(study, settings)
    if result is None:
        return
    with dimmed(stale):
        sizes, targets = result.hidden_direction, list(result.hidden_targets)
        named = ", ".join(f"{name} ({sizes[name]:.2f})" for name in targets)
        rest = f", and by at most {sizes.drop(targets).max():.3f} elsewhere" * (len(targets) < 11)
        say(
            f"What is hidden acts on {named or 'nothing'}{rest}. The paper reports above 0.5 on "
            "PKC, p38 and JNK, and below 0.015 elsewhere."
        )
        chart(cached(figures.hidden_direction_chart, sizes), "hidden direction")
        st.caption(
            "How strongly the hidden cause acts on each variable, averaged over the winners as in "
            "the paper, and without signs. With several hidden causes, each variable's share in "
            "the space that they span."
        )
        _open_protocol(result, stale, "Hidden causes")


def literature(study: Study, settings: Settings) -> None:
    result, stale = protocol(study, settings)
    if result is None:
        return
    networks = {"The paper's Figure 4": _PAPER, **sachs_networks()}
    with dimmed(stale):
        rows = cached(SachsResult.table_4, result)
        marks = rows.drop(columns=["cause", "effect"])
        backed = int((marks == "same").any(axis=1).sum())
        is_open = rows.merge(result.table_3(), how="left").status == "direction_open"
        doubt = f" The data leave {is_open.sum()} of the directions open (marked ?)."
        say(
            f"Of {len(rows)} kept edges, {backed} point the same way in a published network."
            + doubt * bool(is_open.any())
        )
        left, right = st.columns([4, 5], gap="medium")
        with left:
            name = kept(
                st.selectbox,
                "Compare with",
                list(networks)[1],
                "protocol network",
                options=list(networks),
                label_visibility="collapsed",
                format_func="Compared with: {}".format,
            )
            drawing = cached(figure_4, result, places(), reference=networks[name], name=name)
            network.graph(drawing, "literature", _HEIGHT - 55, on_move=_move)
        with right:
            shown = marks.replace(_MARKS)
            shown.insert(0, "Edge", rows.cause + " → " + rows.effect + np.where(is_open, " ?", ""))
            table(shown, 20)
        st.caption(
            "The paper's Table 4. Consensus is the accepted pathway, and Reconstructed the network "
            "that Sachs et al. found. Every candidate takes its links from that one or from Mooij "
            "and Heskes's, so agreeing with them on a link is no evidence."
        )
        with st.container(horizontal=True):
            _open_protocol(result, stale, reference=Candidate(name, networks[name]), compare=True)
            download("Table 4 (CSV)", "sachs-table-4.csv", lambda: table_csv(rows))


def data(study: Study, settings: Settings) -> None:
    say(
        "Eleven signalling molecules, measured by flow cytometry in single human T cells. Each "
        "condition adds a reagent that acts on the pathway."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        everything = sachs_study(tuple(SACHS_REAGENTS))
        rows = {
            "Condition": everything.conditions,
            "Reagent": list(SACHS_REAGENTS.values()),
            "Aimed at": [", ".join(SACHS_TARGETS.get(name, ())) for name in SACHS_REAGENTS],
            "Cells": everything.sizes,
            "In use": [name in study.conditions for name in everything.conditions],
        }
        table(pd.DataFrame(rows))
    with right:
        variable = kept(
            st.selectbox,
            "Molecule",
            "PKC",
            "protocol variable",
            options=study.variables,
            label_visibility="collapsed",
        )
        chart(cached(figures.distribution_chart, study, variable, 255), "protocol boxes")
    st.markdown(
        "**Known flaws**, kept as they are in the original data:\n"
        "- Raf and Mek under `ly` repeat the first 848 rows under `aktinhib`.\n"
        "- Values are floored at 1. Under `b2camp`, 64% of PKC lies on the floor."
    )
    st.caption(
        "From Sachs, Perez, Pe'er, Lauffenburger and Nolan, Science 308 (2005), by way of the "
        "Causal Discovery Toolbox. The paper leaves out cd3cd28icam2, and treats no reagent as a "
        "do-intervention."
    )
