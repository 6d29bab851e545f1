"""The parts of the Learn page, from top to bottom."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from html import escape
from threading import Thread
from typing import Any

import streamlit as st

from dlcore import lessons
from dlcore.errors import InputError
from dlcore.figures import Drawing
from dlcore.graph import Dag, Edge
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
from dlcore.report import Analysis, Candidate
from dlcore.report.analysis import TRUE_GRAPH
from dlcore.ui import network, shell, sidebar, state, widgets
from dlcore.ui.cache import cached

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
    """The question and the way to other lessons. The address says which lesson is open."""
    slugs = list(LESSONS)
    slug = st.query_params.get("lesson", st.session_state.get("last lesson", slugs[0]))
    if slug not in LESSONS:
        st.toast("That link names no lesson, so here is the first.")
        _open(slug := slugs[0])
    st.session_state["last lesson"], at = slug, slugs.index(slug)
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
    with actions:
        if on_pairs:
            change = partial(setattr, place, "own_data")
            widgets.bound(st.toggle, "Your data", place.own_data, change, f"own {lesson.slug}")
        if not place.own_data:
            _actions(lesson, place)
    if place.own_data:
        with dials:
            return _own_pair(lesson, place)
    scene = cached(scene_of, lesson.slug, place.seed, place.revealed, place.chosen)
    if scene.example and actions.button("Open in Explore", icon=":material/hub:"):
        _explore(scene.example)
    return scene


def panels(lesson: Lesson, scene: Scene) -> None:
    if not scene.panels:
        return
    columns = st.columns([panel.width for panel in scene.panels], gap="small")
    for number, (column, panel) in enumerate(zip(columns, scene.panels, strict=True)):
        editable = lesson is equivalence.LESSON and number == 0
        with column.container(gap="xxsmall"):
            _text("title", panel.title)
            _picture(panel, f"{lesson.slug}-{number}", _edit if editable else None)
            _text("caption", (editable and st.session_state.pop("refusal edit", "")) or panel.caption)


def takeaway(lesson: Lesson, scene: Scene) -> None:
    st.html(
        f'<div class="lesson-takeaway"><b>{escape(scene.finding)}</b> {escape(lesson.moral)}</div>'
        f'<div class="lesson-credit">{_CREDIT}</div>'
    )


@cache
def prepare_the_rest() -> None:
    """Once a server, load what later lessons need while the first is being discussed."""
    Thread(target=lessons.warm_up, name="dlcore-lessons", daemon=True).start()


def _open(slug: str) -> None:
    st.query_params["lesson"] = slug


def _place(lesson: Lesson) -> Place:
    places = st.session_state.setdefault("lessons", {})
    return places.setdefault(lesson.slug, Place(chosen=lesson.defaults))


def _arrow(label: str, icon: str, disabled: bool, act: Callable[[], None]) -> None:
    key = "arrow-" + label.lower().replace(" ", "-")
    st.button(label, icon=f":material/{icon}:", key=key, disabled=disabled, on_click=act)


def _control(lesson: Lesson, control: Control) -> None:
    place, values = _place(lesson), {label: value for value, label in control.options.items()}

    def choose(label: str) -> None:
        place.chosen[control.name] = values[label]
        place.chosen.pop("drawn", None)

    widget: Callable[..., Any] = partial(st.segmented_control, required=True)
    if control.kind == "slider":
        widget = partial(st.select_slider, width=300)
    shown, key = control.options[place.chosen[control.name]], f"{lesson.slug}-{control.name}"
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


def _actions(lesson: Lesson, place: Place) -> None:
    def resample() -> None:
        place.seed += 1
        place.chosen.pop("drawn", None)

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


def _own_pair(lesson: Lesson, place: Place) -> Scene:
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
    try:
        return cached(lessons.own_pair, study, condition, x, y, place.chosen.get("model", "linear"))
    except InputError as error:
        return Scene((), str(error))


def _explore(example: Example) -> None:
    candidates = tuple(Candidate(name, dag) for name, dag in example.candidates.items())
    truth = Candidate(TRUE_GRAPH, example.truth)
    state.load(
        Analysis(
            example.study,
            None,
            candidates,
            settings=example.settings,
            reference=truth,
            compare=True,
        )
    )
    st.switch_page(shell.page("explore"))


def _edit(action: network.Action, edge: Edge) -> None:
    place = _place(equivalence.LESSON)
    dag = place.chosen.get("drawn") or equivalence.starting_graph(place.seed, place.chosen["start"])

    def apply() -> None:
        kept = [other for other in dag.edges if {*other} != {*edge}]
        new = {"add": [edge], "reverse": [edge[::-1]], "delete": []}[action]
        place.chosen["drawn"] = Dag(dag.variables, kept + new)

    widgets.attempt(apply, "edit")()


def _text(kind: str, text: str) -> None:
    st.html(f'<div class="lesson-{kind}">{escape(text)}</div>')


def _picture(
    panel: Panel, key: str, on_edit: Callable[[network.Action, Edge], None] | None
) -> None:
    if panel.sketch:
        network.graph(panel.sketch, f"sketch-{key}", plots.SKETCH_HEIGHT)
    if panel.picture is None:
        st.html(
            f'<div class="lesson-veil" style="height: {plots.HEIGHT}px"><b>?</b>Press Reveal</div>'
        )
    elif isinstance(panel.picture, Drawing):
        network.graph(panel.picture, f"graph-{key}", plots.HEIGHT, on_edit=on_edit)
    else:
        widgets.chart(panel.picture, f"chart-{key}")
