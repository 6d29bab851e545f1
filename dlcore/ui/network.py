"""The interactive graph: a pyvis network that stays alive in the browser between reruns."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import streamlit as st

from dlcore import figures
from dlcore.figures.conditions import condition_id
from dlcore.graph import Edge
from dlcore.ui import vis
from dlcore.workspace.cache import always_cached, cached

Action: TypeAlias = Literal["add", "reverse", "delete"]
Places: TypeAlias = dict[str, tuple[float, float]]


@always_cached
def asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")


def graph(
    drawing: "figures.Drawing",
    key: str,
    height: int = 420,
    *,
    on_move: Callable[[Places], None] | None = None,
    on_edit: Callable[[Action, Edge], None] | None = None,
    on_edge: Callable[[Edge], None] | None = None,
    on_condition: Callable[[str], None] | None = None,
    on_variable: Callable[[str], None] | None = None,
) -> None:
    """Show a drawing of `dlcore.figures`, with its legend. Build it through `cache.cached`.

    For the user's own variables, draw at `state.positions()` and pass `on_move=state.move`.
    With `on_edit`, edges can be drawn, reversed and deleted. `on_edge`, `on_condition` and
    `on_variable` hear of a click on an edge between variables, on a condition or one of its lines,
    and on a variable.
    """
    handled = st.session_state.setdefault("handled events", {})

    def handle() -> None:
        for event in st.session_state[key].get("events") or ():
            if event["number"] <= handled.get(key, 0):
                continue
            handled[key] = event["number"]
            if event["action"] == "edge" and on_edge:
                on_edge(tuple(event["edge"]))
            elif event["action"] == "condition" and on_condition:
                on_condition(event["node"].removeprefix(condition_id("")))
            elif event["action"] == "variable" and on_variable:
                on_variable(event["node"])
            elif event["action"] in get_args(Action) and on_edit:
                on_edit(event["action"], tuple(event["edge"]))
            elif event["action"] == "move" and on_move:
                on_move({name: (at["x"], at["y"]) for name, at in event["positions"].items()})

    data: dict[str, Any] = {
        "scene": cached(figures.network_json, drawing),
        "script": vis.address(),
        "height": height,
        "editable": on_edit is not None,
        "clickable": on_edge is not None,
        "findable": on_variable is not None,
        "handled": handled.get(key, 0),
        "alt": f"A graph of {len(drawing.nodes)} nodes and {len(drawing.lines)} edges",
    }
    mount = st.components.v2.component(
        "dlcore_network",
        html=asset("network.html"),
        css=asset("network.css"),
        js=asset("network.js"),
    )
    mount(key=key, data=data, height=height, on_events_change=handle)
