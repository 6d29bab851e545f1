"""From a command's options to an analysis, saying what was understood."""

import os
import re
from dataclasses import asdict, replace
from pathlib import Path

from dlcore import datasets, files
from dlcore.base.errors import InputError, require_amount
from dlcore.base.phrases import counted, listed
from dlcore.cli.options import DataOptions, GraphOptions, KnowledgeOptions, SettingOptions, names_in
from dlcore.cli.terminal import say, show_progress
from dlcore.files.choices import ByCondition
from dlcore.files.graphs.reading import MAX_GRAPH_BYTES
from dlcore.files.reading import stages
from dlcore.files.sources import file_bytes
from dlcore.graph import Edge, Knowledge
from dlcore.model import Settings, bic_penalty
from dlcore.workspace import (
    ANALYSIS_SUFFIX,
    Analysis,
    Candidate,
    FileSource,
    SachsSource,
    open_analysis,
)


def read_analysis(
    data: DataOptions,
    graphs: GraphOptions,
    settings: SettingOptions,
    knowledge: KnowledgeOptions,
    searching: bool = False,
) -> Analysis:
    """The data, or a saved analysis, with all that the options add to it."""
    analysis = read_data(data)
    if searching and data.data == ["sachs"]:  # the paper's settings go with its candidates
        analysis = replace(analysis, settings=Settings())
    named = [_candidate(text, analysis, graphs) for text in graphs.graph or ()]
    # The published networks stand in only for a user who names no graph.
    kept = () if named and data.data == ["sachs"] else analysis.candidates
    analysis = replace(
        analysis,
        candidates=(*kept, *named),
        settings=overridden(analysis.settings, settings, analysis.study.total_size),
        knowledge=_knowledge(knowledge, analysis),
    )
    if graphs.reference is None:
        return analysis
    reference = _candidate(graphs.reference, analysis, replace(graphs, equivalent=False))
    return replace(analysis, reference=reference, compare=True)


def overridden(settings: Settings, options: SettingOptions, total_size: int) -> Settings:
    given = {name: value for name, value in asdict(options).items() if value is not None}
    if (multiple := given.pop("penalty_bic", None)) is not None:
        if "penalty" in given:
            raise InputError("--penalty and --penalty-bic set the same thing. Give one of them.")
        require_amount("--penalty-bic", multiple)
        given["penalty"] = multiple * bic_penalty(total_size)
    return replace(settings, **given)


def read_data(options: DataOptions) -> Analysis:
    analysis = _opened(options)
    for warning in files.data_warnings(analysis.study):
        say(f"Warning: {warning}")
    return analysis


def _opened(options: DataOptions) -> Analysis:
    paths = options.data
    if any(path.lower().endswith(ANALYSIS_SUFFIX) for path in paths):
        if len(paths) > 1:
            raise InputError("A saved analysis holds its own data. Give it alone.")
        _refuse_other_options(options, "a saved analysis")
        analysis = open_analysis(paths[0])
    elif paths == ["sachs"]:
        _refuse_other_options(options, "'sachs'", "conditions", "control", "transform", "do", "aim")
        analysis = _sachs(options)
    else:
        return _read_files(options)
    study = analysis.study
    say(
        f"{analysis.source or 'Saved data'}: {counted(study.total_size, 'row')} of "
        f"{len(study.variables)} variables in {counted(len(study.conditions), 'condition')}. "
        f"The control is '{study.control}'."
    )
    return analysis


def _refuse_other_options(options: DataOptions, subject: str, *allowed: str) -> None:
    for name, value in asdict(options).items():
        if value is not None and name not in ("data", *allowed):
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to {subject}. Leave it out."
            )


def _sachs(options: DataOptions) -> Analysis:
    if options.transform in ("arcsinh", "counts"):
        raise InputError("The Sachs data come on the log or the raw scale. Choose log or none.")
    if Path("sachs").exists():
        say("'sachs' means the bundled data. For your own file or folder, write ./sachs.")
    conditions = names_in(options.conditions) or datasets.SACHS_PAPER_CONDITIONS
    usual = datasets.SACHS_PAPER_CONDITIONS[0]
    control = options.control or (usual if usual in conditions else conditions[0])
    ordered = tuple(dict.fromkeys((control, *conditions)))
    analysis = Analysis.of_sachs(ordered, log=options.transform != "none")
    study = analysis.study.with_do(dict(_by_condition("--do", options.do) or ()))
    if (aimed := _by_condition("--aim", options.aim)) is not None:
        study = study.with_targets({**study.targets, **dict(aimed)} if aimed else {})
    return replace(analysis, study=study)


def _read_files(options: DataOptions) -> Analysis:
    choices = files.Choices(
        tables=names_in(options.tables),
        condition=options.condition,
        indicators=names_in(options.indicators),
        targets=options.targets,
        conditions=names_in(options.conditions),
        control=options.control,
        variables=names_in(options.variables),
        transform=options.transform,
        cofactor=options.cofactor,
        do=_by_condition("--do", options.do),
        aimed_at=_by_condition("--aim", options.aim),
        do_column=options.do_column,
        without=names_in(options.without),
        layer=options.layer,
        transpose=options.transpose,
        wells=() if options.wells == ["none"] else names_in(options.wells),
        adjust=names_in(options.adjust),
        depth=options.depth,
        genes=options.genes,
    )
    parsing, reading = stages(show_progress)
    tables = files.load_tables(options.data, options.decimal, options.header, parsing)
    found = files.interpret(tables, choices, reading)
    study = found.require_study()
    source = FileSource.of(tuple(options.data), found, options.decimal, options.header)
    for note in source.notes:
        say(note)
    return Analysis(study, source)


def _by_condition(flag: str, texts: list[str] | None) -> ByCondition | None:
    if texts == ["none"]:
        return ()
    found: dict[str, tuple[str, ...]] = {}
    for text in texts or ():
        condition, _, names = map(str.strip, text.rpartition("="))
        if not condition:
            raise InputError(f"{flag} '{text}' names no condition. Write it as {flag} drug=A,B.")
        found[condition] = found.get(condition, ()) + (names_in([names]) or ())
    return tuple(found.items()) or None


def _candidate(text: str, analysis: Analysis, options: GraphOptions) -> Candidate:
    variables, path = analysis.study.variables, os.path.expanduser(text)  # noqa: PTH111
    networks = datasets.sachs_networks()
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on long typed edges)
        name, content = Path(path).name, file_bytes(Path(path), MAX_GRAPH_BYTES)
        parsed = files.parse_graph(content, name, variables, options.matrix_rows)
    elif known := [name for name in networks if _words(name) == _words(text)]:
        return Candidate(known[0], networks[known[0]].over(variables), options.equivalent)
    elif re.search("[<>→←]|--", text):
        name = text if len(text) <= 40 else text[:39] + "…"
        parsed = files.parse_graph(text, "", variables, format="edges")
    else:
        sachs = f", or one of {listed(networks)}" * isinstance(analysis.source, SachsSource)
        raise InputError(
            f"There is no graph file '{text}'. "
            f"Give a path, or edges in quotes, as in 'A -> B'{sachs}."
        )
    for note in parsed.notes:
        say(f"{name}: {note}")
    if parsed.graph.pairs("--", "o-o"):
        return Candidate(name, parsed.graph)
    return Candidate(name, parsed.directed(), options.equivalent)


def _words(name: str) -> list[str]:
    """So that mooij_heskes is 'Mooij and Heskes'."""
    return [word for word in re.split(r"[\s_-]+", name.lower()) if word != "and"]


def _knowledge(options: KnowledgeOptions, analysis: Analysis) -> Knowledge:
    known, variables = analysis.knowledge, analysis.study.variables

    def edges(flag: str, texts: list[str] | None) -> list[Edge]:
        found: list[Edge] = []
        for text in texts or ():
            graph = files.parse_graph(text, "", variables, format="edges").graph
            if not graph.links or len(graph.pairs("->")) < len(graph.links):
                raise InputError(
                    f"{flag} '{text}' is not an edge. Write {flag} 'A -> B', in quotes."
                )
            found += graph.pairs("->")
        return found

    pairs = [names_in([text]) or () for text in options.no_link or ()]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("--no-link takes two variables. Write it as --no-link A,B.")
    knowledge = Knowledge(
        [*known.required, *edges("--require", options.require)],
        [*known.forbidden, *edges("--forbid", options.forbid)],
        [*known.no_link, *pairs],
        [names_in([text]) or () for text in options.tier] if options.tier else known.tiers,
    )
    knowledge.matrices(variables)
    return knowledge
