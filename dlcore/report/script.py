"""A short Python script that reproduces an analysis."""

from dataclasses import fields, replace
from pprint import pformat
from typing import Any

from dlcore.data.simulation import simulate
from dlcore.data.study import Study
from dlcore.datasets import sachs, sachs_networks
from dlcore.graph import Graph, MixedGraph
from dlcore.inference.ranking import Ranking
from dlcore.model import Settings
from dlcore.report.targets import has_targets
from dlcore.workspace.analysis import TRUE_GRAPH, Analysis, Candidate
from dlcore.workspace.examples import same_rows
from dlcore.workspace.origins import FileSource, SachsSource, SimulatedSource
from dlcore.workspace.saving import ANALYSIS_SUFFIX
from dlcore.workspace.searches import Search


def python_script(analysis: Analysis, ranking: Ranking) -> str:
    """Code that leaves `study`, `ranking`, `fit`, `edges` and `targets` as they are on screen.

    It runs a search again if that gives the same graphs, and otherwise lists them.

    Parameters
    ----------
    analysis : Analysis
    ranking : Ranking
        `analysis.rank()`.

    Examples
    --------
    >>> import dlcore as dl
    >>> analysis = dl.Analysis.of_simulation()
    >>> analysis = analysis.with_search(dl.discover(analysis.study))
    >>> "dl.discover(study, seed=0)" in dl.report.python_script(analysis, analysis.rank())
    True
    """
    analysis = replace(analysis, settings=ranking.settings)
    lines = ["from dataclasses import replace", ""] * (not ranking.complete)
    lines += ["import dlcore as dl", "", *_data(analysis)]
    lines += [f"settings = {_construct(analysis.settings)}"]
    lines += [f"knowledge = {_construct(analysis.knowledge)}"] * bool(analysis.knowledge)
    lines += ["", "candidates = []"]
    for candidate in analysis.candidates:
        lines += _candidate(candidate, analysis)
    for search in analysis.found:
        lines += _search(search, analysis)
    if analysis.loops_left_out:
        lines += ["candidates = [graph for graph in candidates if not graph.loops]"]
    knowledge = ", knowledge" * bool(analysis.knowledge)
    lines += ["", f"ranking = dl.rank(study, candidates, settings{knowledge})"]
    if not ranking.complete:
        lines += ["ranking = replace(ranking, complete=False)  # so no edge counts as settled"]
    position = ranking.fits.index(analysis.shown(ranking))
    lines += [f"fit = ranking.fits[{position}]" if position else "fit = ranking.best"]
    lines += ["edges = ranking.edge_table(fit)"]
    if analysis.knowledge.required:
        lines += ["edges.loc[edges.imposed, 'status'] = 'imposed'"]
    if analysis.threshold:
        lines += [f"edges = edges[edges.standardized.abs() >= {float(analysis.threshold)!r}]"]
    lines += ["targets = ranking.target_table(fit)", "print(edges.to_string())"]
    lines += ["print(targets.to_string())"] * has_targets(ranking.best)
    lines += ["print(fit.loadings)", "print(ranking.table().head(10))"]
    return "\n".join(lines) + "\n"


def _remade(analysis: Analysis) -> Study | None:
    """What bundled or simulated data are today, if that is still what the analysis holds."""
    source = analysis.source
    if isinstance(source, SachsSource):
        study = sachs(source.conditions, source.log)
    elif isinstance(source, SimulatedSource):
        study = simulate(source.design, source.seed).study
    else:
        return None
    return study if same_rows(study, analysis.study) else None


def _data(analysis: Analysis) -> list[str]:
    source, do = analysis.source, dict(analysis.study.do)
    if remade := _remade(analysis):
        targets = dict(analysis.study.targets)
        marks = f".with_do({do!r})" * (do != remade.do)
        marks += f".with_targets({targets!r})" * (targets != remade.targets)
        if not isinstance(source, SimulatedSource):
            return [f"study = {_call('dl.datasets.sachs', **_changed(source))}{marks}"]
        return [
            f"design = {_construct(source.design)}",
            f"simulation = dl.simulate(design, seed={source.seed})",
            f"study = simulation.study{marks}",
        ]
    if isinstance(source, FileSource) and not source.from_saved_rows:
        choices = _changed(source.choices) | {"do": do}
        # Every condition is named, so that no suggestion fills a gap.
        aimed = {name: analysis.study.targets.get(name, ()) for name in analysis.study.conditions}
        choices["aimed_at"] = aimed if analysis.study.targets else {}
        if choices.get("transform") != "arcsinh":
            choices.pop("cofactor", None)
        formats = {"decimal": source.decimal, "header": source.header}
        choices |= {name: value for name, value in formats.items() if value is not None}
        return [
            "# Run this in the folder that holds the data.",
            f"study = {_call('dl.read_study', files=list(source.names), **choices)}",
        ]
    return [
        "# Save the analysis beside this script first.",
        f"study = dl.open_analysis('analysis{ANALYSIS_SUFFIX}').study",
    ]


def _candidate(candidate: Candidate, analysis: Analysis) -> list[str]:
    graph, name = candidate.graph, candidate.name
    comment = f"# {name!r}"
    own = graph.variables != analysis.study.variables
    variables = _packed(graph.variables) if own else "study.variables"
    lines: list[str]
    if isinstance(graph, MixedGraph):
        links = _packed([tuple(link) for link in graph.links])
        return [
            comment,
            "from dlcore.graph import Link, orientations",
            f"links = {links}",
            f"pattern = dl.MixedGraph({variables}, tuple(Link(*link) for link in links))",
            "candidates += orientations(pattern)",
        ]
    simulated = isinstance(analysis.source, SimulatedSource) and _remade(analysis)
    reference = analysis.reference
    if isinstance(analysis.source, SachsSource) and sachs_networks().get(name) == graph:
        lines, dag = [], f"dl.datasets.sachs_networks()[{name!r}]"
    elif simulated and reference and (reference.name, reference.graph) == (TRUE_GRAPH, graph):
        lines, dag = [], "simulation.graph"
    else:
        lines, dag = [comment, f"dag = {_dag(graph, variables)}"], "dag"
    whole = candidate.whole_class and not graph.loops
    members = f"dl.equivalent_dags({dag})" if whole else f"[{dag}]"
    return [*lines, f"candidates += {members}"]


def _search(search: Search, analysis: Analysis) -> list[str]:
    if not search.repeatable:
        return [
            f"# What {'an earlier' if search.complete else 'a cancelled'} search found",
            *(f"candidates += [{_dag(dag)}]" for dag in search.graphs),
        ]
    arguments = ["study"]
    if search.settings != Settings():
        same = search.settings == analysis.settings
        arguments += ["settings" if same else _construct(search.settings)]
    if search.method == "discover":
        if search.knowledge:
            same = search.knowledge == analysis.knowledge
            arguments += [f"knowledge={'knowledge' if same else _construct(search.knowledge)}"]
        arguments += [f"seed={search.seed}"]
    arguments += [f"{name}={value!r}" for name, value in search.options.items()]
    return [
        f"found = dl.{search.method}({', '.join(arguments)})",
        "candidates += [fit.graph for fit in found.fits]",
    ]


def _dag(dag: Graph, variables: str = "study.variables") -> str:
    return f"dl.{'Graph' if dag.loops else 'Dag'}({variables}, {_packed(list(dag.edges))})"


def _changed(value: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from its defaults."""
    default = type(value)()
    return {
        field.name: getattr(value, field.name)
        for field in fields(value)
        if getattr(value, field.name) != getattr(default, field.name)
    }


def _construct(value: Any) -> str:
    return _call(f"dl.{type(value).__name__}", **_changed(value))


def _call(function: str, **arguments: Any) -> str:
    parts = [f"{name}={_packed(value)}" for name, value in arguments.items()]
    if len(line := f"{function}({', '.join(parts)})") <= 80:
        return line
    return f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")"


def _packed(value: Any) -> str:
    """A literal, several items a line."""
    plain = value.item() if hasattr(value, "item") else value
    text = pformat(plain, width=80, compact=True, sort_dicts=False)
    return (
        text.replace("\n", "\n       ") if isinstance(plain, list | tuple | dict) else repr(plain)
    )
