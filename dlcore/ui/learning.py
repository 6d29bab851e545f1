"""The parts of the Learn page, from top to bottom."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from html import escape
from threading import Thread
from typing import Any

import streamlit as st

from dlcore import lessons
from dlcore.base.errors import InputError
from dlcore.figures import Drawing, Positions
from dlcore.graph import Edge, MixedGraph
from dlcore.lessons import (
    LESSONS,
    Control,
    Example,
    Lesson,
    Panel,
    Scene,
    equivalence,
    pairs,
    plots,
    stepping,
)
from dlcore.ui import exploring, network, sidebar, state, widgets
from dlcore.ui.graphs.editor import Draft
from dlcore.workspace import Analysis, Candidate, ExampleSource
from dlcore.workspace.analysis import TRUE_GRAPH
from dlcore.workspace.cache import always_cached, cached
from dlcore.workspace.examples import rankable

_CREDIT = (
    'Further reading: Brady Neal, <a href="https://www.bradyneal.com/causal-inference-course" '
    'target="_blank" rel="noreferrer">Introduction to Causal Inference</a>, for lessons 1 to 7; '
    "Taeb and Bühlmann, arXiv:2101.06950, for lessons 8 to 10."
)


@dataclass
class Place:
    """Where a user stands in one lesson."""

    seed: int = 0
    revealed: bool = False
    own_data: bool = False
    chosen: dict[str, Any] = field(default_factory=dict)


def scene_of(slug: str, seed: int, revealed: bool, chosen: dict[str, Any]) -> Scene:
    return LESSONS[slug].scene(seed, revealed, **chosen)


def heading() -> Lesson:
    """The question and the way to other lessons. The address follows the lesson."""
    slugs = list(LESSONS)
    if "lesson" not in st.session_state:
        if (linked := st.query_params.get("lesson", slugs[0])) not in LESSONS:
            st.toast("That link names no lesson, so here is the first.")
        _open(linked if linked in LESSONS else slugs[0])
    at = slugs.index(slug := st.session_state["lesson"])
    with st.container(key="lesson-link"):
        link = st.components.v2.component("dlcore_link", js=network.asset("link.js"))
        link(key="lesson link", data={"names": [], "query": {"lesson": slug}})
    st.html(f"<style>{network.asset('learn.css')}</style>")
    with widgets.heading(LESSONS[slug].question).container(
        horizontal=True, gap="xsmall", width="content"
    ):
        _arrow("Previous lesson", "chevron_left", at == 0, partial(_open, slugs[at - 1]))
        widgets.bound(
            st.selectbox,
            "Lesson",
            slug,
            _open,
            "lesson-list",
            options=slugs,
            format_func=lambda name: f"{slugs.index(name) + 1}. {LESSONS[name].title}",
            label_visibility="collapsed",
            width=270,
        )
        following = slugs[(at + 1) % len(slugs)]
        _arrow("Next lesson", "chevron_right", slug == slugs[-1], partial(_open, following))
    return LESSONS[slug]


def controls(lesson: Lesson) -> Scene:
    """Draw the controls, and return what they ask for."""
    place, on_pairs = _place(lesson), lesson in (pairs.LINEAR, pairs.CURVED)
    row = st.container(horizontal=True, vertical_alignment="center", key="lesson-controls")
    dials = row.container(horizontal=True, vertical_alignment="top")
    actions = row.container(
        horizontal=True, gap="xsmall", vertical_alignment="center", width="content"
    )
    with dials:
        for control in lesson.controls:
            if not place.own_data or control.name == "model":
                _control(lesson, control)
        if lesson is stepping.LESSON:
            _stepper(place)
    scene = (
        None
        if place.own_data
        else cached(scene_of, lesson.slug, place.seed, place.revealed, place.chosen)
    )
    with actions:
        if on_pairs:
            change = partial(setattr, place, "own_data")
            widgets.bound(st.toggle, "Your data", place.own_data, change, f"own {lesson.slug}")
        if scene:
            _actions(lesson, place, scene)
            return scene
    try:
        with dials:
            return _own_pair(place)
    except InputError as error:
        widgets.show_error(error)
        st.stop()


def panels(lesson: Lesson, scene: Scene) -> None:
    columns = st.columns([panel.width for panel in scene.panels], gap="small")
    for number, (column, panel) in enumerate(zip(columns, scene.panels, strict=True)):
        with column.container(gap="xxsmall"):
            _text("title", panel.title)
            editable = lesson is equivalence.LESSON and number == 0
            _picture(panel, f"{lesson.slug}-{number}", editable)
            _text("caption", panel.caption)


def takeaway(lesson: Lesson, scene: Scene) -> None:
    moral = "" if _place(lesson).own_data else lesson.moral
    st.html(
        f'<div class="lesson-takeaway"><b>{escape(scene.finding)}</b> {escape(moral)}</div>'
        f'<div class="lesson-credit">{_CREDIT}</div>'
    )


@always_cached
def prepare_the_rest() -> None:
    """Load what later lessons need while the first is being discussed."""
    Thread(target=lessons.warm_up, name="dlcore-lessons", daemon=True).start()


def _open(slug: str) -> None:
    st.session_state["lesson"] = slug


def _place(lesson: Lesson) -> Place:
    places = st.session_state.setdefault("lessons", {})
    return places.setdefault(lesson.slug, Place(chosen=lesson.defaults))


def _arrow(label: str, icon: str, disabled: bool, act: Callable[[], None]) -> None:
    key = "arrow-" + label.lower().replace(" ", "-")
    st.button(label, icon=f":material/{icon}:", key=key, disabled=disabled, on_click=act)


def _control(lesson: Lesson, control: Control) -> None:
    place, values = _place(lesson), {label: value for value, label in control.options.items()}

    def choose(label: str) -> None:
        place.chosen[control.name] = values.get(label, place.chosen[control.name])
        place.chosen.pop("drawn", None)

    widget: Callable[..., Any] = partial(st.segmented_control, required=True)
    if control.kind == "slider":
        widget = partial(st.select_slider, width=300)
    shown: str | None = control.options[place.chosen[control.name]]
    if "drawn" in place.chosen:  # no longer that shape, so that a click on it brings it back
        widget, shown = st.segmented_control, None
    key = f"{lesson.slug}-{control.name}"
    widgets.bound(widget, control.label, shown, choose, key, options=list(values))


def _stepper(place: Place) -> None:
    """The last step is kept as −1, so that other data show their own last step."""
    source = place.seed, place.chosen["rows"]
    last, step = len(stepping.steps(*source)) - 1, place.chosen.get("step", 0)
    step = last if step < 0 else min(step, last)

    def go(to: int) -> None:
        place.chosen["step"] = -1 if to >= last else to

    widgets.bound(st.slider, "Step", step, go, "pc-step", min_value=0, max_value=last, width=280)
    with st.container(horizontal=True, gap="xsmall", width="content", key="stepper"):
        _arrow("Step back", "arrow_back", step == 0, partial(go, step - 1))
        _arrow("Step forward", "arrow_forward", step == last, partial(go, step + 1))
        skip = partial(go, stepping.next_change(*source, step))
        st.button("Next change", icon=":material/skip_next:", disabled=step == last, on_click=skip)


def _actions(lesson: Lesson, place: Place, scene: Scene) -> None:
    def resample() -> None:
        place.seed += 1
        place.chosen.pop("drawn", None)

    if scene.example and scene.others:
        with st.popover("Open in Explore", icon=":material/hub:"):
            for k, example in enumerate((scene.example, *scene.others), 1):
                _to_explore(lesson, example, place, f", data set {k}", label=f"Data set {k}")
    elif scene.example:
        # The stepper leaves room only for an icon.
        brief = {"key": "arrow-explore", "help": "Open in Explore"}
        _to_explore(lesson, scene.example, place, **(brief if lesson is stepping.LESSON else {}))
    exact = lesson is stepping.LESSON and place.chosen["rows"] == stepping.ORACLE
    st.button("Resample", icon=":material/casino:", on_click=resample, disabled=exact)
    st.button(
        "Hide" if place.revealed else "Reveal",
        icon=":material/visibility_off:" if place.revealed else ":material/visibility:",
        type="secondary" if place.revealed else "primary",
        key="reveal",
        on_click=partial(setattr, place, "revealed", not place.revealed),
        width=115,
    )


def _to_explore(
    lesson: Lesson, example: Example, place: Place, part: str = "", **look: Any
) -> None:
    title = f"Lesson {list(LESSONS).index(lesson.slug) + 1}: {lesson.title}{part}"
    tab = "Ranking" if len(example.candidates) > 1 else "Edges"
    exploring.button(partial(_analysis_of, title, example, place), tab=tab, **look)


def _own_pair(place: Place) -> Scene:
    analysis = state.analysis()
    study, picks = analysis.study, st.session_state.setdefault("own pair", {})

    def pick(label: str, name: str, options: tuple[str, ...], default: str, width: int) -> str:
        value = picks[name] if picks.get(name) in options else default
        change = partial(picks.__setitem__, name)
        widgets.bound(
            st.selectbox, label, value, change, f"own-{name}", options=options, width=width
        )
        return value

    x = pick("First variable", "x", study.variables, study.variables[0], 170)
    others = tuple(name for name in study.variables if name != x)
    y = pick("Second variable", "y", others, others[0], 170)
    label = f"Condition ({widgets.literal(sidebar.data_name(analysis)[:28])})"
    condition = pick(label, "condition", study.conditions, study.control, 300)
    return cached(lessons.own_pair, study, condition, x, y, place.chosen.get("model", "linear"))


def _analysis_of(title: str, example: Example, place: Place) -> Analysis:
    graphs = example.candidates.items()
    return Analysis(
        example.study,
        ExampleSource(title, example.truth.edges, example.note),
        tuple(rankable(name, MixedGraph.of(graph)) for name, graph in graphs),
        settings=example.settings,
        positions=_spread(example.places or {}, example.study.variables),
        reference=Candidate(TRUE_GRAPH, example.truth),
        compare=place.revealed,
        selected=example.shown,
    )


def _spread(places: Positions, variables: tuple[str, ...]) -> network.Places:
    """The lesson's layout, with the room that Explore has."""
    return {name: (1.6 * x, 1.6 * y) for name, (x, y) in places.items() if name in variables}


def _edit(action: network.Action, edge: Edge) -> None:
    place = _place(equivalence.LESSON)
    start = equivalence.starting_graph(place.seed, place.chosen["start"])
    draft = Draft([place.chosen.get("drawn", start)], loops=False)
    try:
        draft.edit(action, edge)
    except InputError as error:
        st.toast(widgets.literal(error), icon=":material/error:")
    place.chosen["drawn"] = draft.dag


def _move(places: network.Places) -> None:
    chosen = _place(equivalence.LESSON).chosen
    chosen["places"] = chosen.get("places", equivalence.PLACES) | places


def _text(kind: str, text: str) -> None:
    st.html(f'<div class="lesson-{kind}">{escape(text)}</div>')


def _picture(panel: Panel, key: str, editable: bool) -> None:
    if panel.picture is None:
        style = f"height: {plots.HEIGHT}px"
        st.html(f'<div class="lesson-veil" style="{style}"><b>?</b>Press Reveal</div>')
    elif not isinstance(panel.picture, Drawing):
        widgets.chart(panel.picture, f"lesson-chart-{key}")
    elif editable:
        network.graph(panel.picture, f"graph-{key}", plots.HEIGHT, on_edit=_edit, on_move=_move)
    else:
        network.graph(panel.picture, f"graph-{key}", plots.HEIGHT)
