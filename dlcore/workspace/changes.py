"""What each change of the user's does to an analysis, and when it calls for a search."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.graph import Dag, Graph, Knowledge, MixedGraph, class_size, graph_with
from dlcore.inference.ranking import Ranking, max_candidates
from dlcore.model import PAPER_SETTINGS, Settings, bic_penalty
from dlcore.workspace.analysis import TRUE_GRAPH, Analysis, Candidate
from dlcore.workspace.examples import known_graphs
from dlcore.workspace.history import Step
from dlcore.workspace.inputs import Inputs
from dlcore.workspace.searches import METHOD_NAMES, Request, Search


def first_step(analysis: Analysis, inputs: Inputs | None = None) -> Step:
    """An analysis that has no graph yet starts with a search."""
    has_graphs = analysis.candidates or analysis.found
    return Step(analysis, None if has_graphs else Request(settings=analysis.settings), inputs)


def with_candidate(analysis: Analysis, candidate: Candidate) -> Analysis:
    """With a candidate, in place of any of the same name."""
    graph, most = candidate.graph, max_candidates(len(analysis.study.variables))
    named = {other.name: other for other in analysis.candidates} | {candidate.name: candidate}
    # Counting a class takes no time, and listing one of millions would.
    whole = candidate.whole_class
    count = class_size(graph) if whole and isinstance(graph, Dag) else len(candidate.dags)
    others = sum(len(other.dags) for other in named.values() if other is not candidate)
    if count + others + sum(len(found.graphs) for found in analysis.found) > most:
        raise InputError(
            f"'{candidate.name}' stands for {count:,} graphs, and at most {most:,} in all can be "
            "ranked for this many variables. Remove candidates, or let the search find a graph."
        )
    return replace(analysis, candidates=tuple(named.values()))


def free_name(analysis: Analysis, candidate: Candidate) -> str:
    """Its name, with a number if that name already means another graph."""
    taken: dict[str, object] = dict.fromkeys([TRUE_GRAPH, *METHOD_NAMES.values()])
    taken |= dict.fromkeys(analysis.search_names)
    for other in (analysis.reference, *known_graphs(analysis).values(), *analysis.candidates):
        taken |= {other.name: other.graph} if other else {}
    name, copy = candidate.name, 1
    while taken.get(name, candidate.graph) != candidate.graph:
        copy += 1
        name = f"{candidate.name} (copy{f' {copy - 1}' * (copy > 2)})"
    return name


def without_candidate(analysis: Analysis, name: str) -> Analysis:
    """Without it, also as the graph to compare with, unless it is on offer anyway."""
    kept = tuple(other for other in analysis.candidates if other.name != name)
    changed = replace(analysis, candidates=kept, selected=None)
    if changed.reference and changed.reference.name == name and name not in known_graphs(changed):
        return replace(changed, reference=None, compare=False)
    return changed


def with_knowledge(step: Step, knowledge: Knowledge) -> Step:
    """Rules filter the candidates. A search runs if there was one, or if no graph is left."""
    analysis = replace(step.analysis, knowledge=knowledge, selected=None)
    searched = any(found.method == "discover" for found in analysis.found)
    due = not has_admitted_graph(analysis) or (searched and not was_searched(analysis))
    request = step.request or (Request(settings=analysis.settings) if due else None)
    return replace(step, analysis=analysis, request=request)


def has_admitted_graph(of: Analysis) -> bool:
    if not of.fittable:
        return False
    try:
        return not of.knowledge or bool(of.knowledge.admitted(of.fittable, of.study.variables))
    except InputError:
        return False


def broken_rule(dags: Iterable[Graph], knowledge: Knowledge) -> str | None:
    """If none of the graphs obeys the knowledge, a rule that the first one breaks."""
    first, *others = dags
    rules = {
        **{f"{a} causes {b}": Knowledge(required=[(a, b)]) for a, b in knowledge.required},
        **{f"{a} does not cause {b}": Knowledge((), [(a, b)]) for a, b in knowledge.forbidden},
        **{f"{a} has no link with {b}": Knowledge(no_link=[(a, b)]) for a, b in knowledge.no_link},
        "no variable causes one in an earlier tier": Knowledge(tiers=knowledge.tiers),
    }

    def admits(rule: Knowledge, *graphs: Graph) -> bool:
        try:
            return bool(rule.admitted(graphs, first.variables))
        except InputError:
            return False

    if not knowledge or admits(knowledge, first, *others):
        return None
    return next(words for words, rule in rules.items() if not admits(rule, first))


def was_searched(analysis: Analysis) -> bool:
    """Whether a search has run to its end under these very settings and rules."""
    now = "discover", True, analysis.settings, analysis.knowledge
    return any((s.method, s.complete, s.used, s.knowledge) == now for s in analysis.found)


def unfinished(analysis: Analysis) -> Request | None:
    """The latest search, if it was cancelled and has never run to its end."""
    if not analysis.found:
        return None
    last = analysis.found[-1]
    same = [s for s in analysis.found if (s.request, s.knowledge) == (last.request, last.knowledge)]
    return None if any(search.complete for search in same) else last.request


def after_search(step: Step, found: Ranking | Graph | None) -> Step:
    """The end of its search: with a ranking, with just the best graph so far, or with nothing."""
    request, analysis = step.request, step.analysis
    assert request is not None
    given, seed, method = request.settings, request.seed, request.method
    if isinstance(found, Graph):
        only_targeted = found.loops or analysis.study.is_pooled
        used = replace(given, noise="targeted") if only_targeted else given
        used, rules = used.filled_from(PAPER_SETTINGS), analysis.knowledge
        search = Search((found,), given, rules, seed, False, method, request.options, used)
        analysis = analysis.with_found(search)
    elif found is not None:
        if found.complete and found.best.scorer.pooled:
            # It has passed through what it gave when cancelled, which would be dear to fit again.
            passed = request, analysis.knowledge, False
            kept = [s for s in analysis.found if (s.request, s.knowledge, s.complete) != passed]
            analysis = replace(analysis, found=tuple(kept))
        searched = analysis.with_search(found, seed, method, given=given, **request.options)
        if found.complete:  # the other dials may have moved on since the search began
            chosen = {name: getattr(found.settings, name) for name in given.left_out}
            settings = replace(analysis.settings, **chosen).filled_from(found.settings)
            searched = replace(searched, settings=settings)
        analysis = searched
    return replace(step, analysis=analysis, request=None)


def corrected(step: Step, new: Analysis, inputs: Inputs | None = None) -> tuple[Step, list[str]]:
    """The step on corrected data, with every choice that still applies, and what did not.

    What was found or chosen from the old data is found and chosen again.
    """
    old, variables = step.analysis, new.study.variables
    if old.study == new.study:
        return replace(step, analysis=replace(old, source=new.source), inputs=inputs), []
    settings = replace(old.own_settings, penalty=penalty_at(penalty_multiple(old), new))
    if settings.hidden is not None:
        settings = replace(settings, hidden=min(settings.hidden, len(variables) - 1))
    analysis = replace(
        new,
        candidates=tuple(_restricted(candidate, variables) for candidate in old.candidates),
        knowledge=_rules_among(old.knowledge, variables),
        settings=settings,
        positions=old.positions,
        threshold=old.threshold,
        reference=old.reference and _restricted(old.reference, variables),
        compare=old.compare,
        show_conditions=old.show_conditions,
    )
    runs = [*(search.request for search in old.found), *filter(None, [step.request])]
    request = next((run for run in runs if run.method == "discover"), runs[-1] if runs else None)
    if not (request or has_admitted_graph(analysis)):
        request = Request()
    request = request and replace(request, settings=settings)
    return Step(analysis, request, inputs), _losses(old, analysis)


def _restricted(candidate: Candidate, variables: tuple[str, ...]) -> Candidate:
    graph = candidate.graph
    if graph.variables == variables:
        return candidate
    links = tuple(link for link in MixedGraph.of(graph).links if {*link[:2]} <= {*variables})
    if isinstance(graph, Graph):
        return replace(candidate, graph=graph_with(variables, [link[:2] for link in links]))
    return replace(candidate, graph=MixedGraph(variables, links))


def _rules_among(knowledge: Knowledge, variables: Collection[str]) -> Knowledge:
    pairs = (knowledge.required, knowledge.forbidden, knowledge.no_link)
    required, forbidden, no_link = ([e for e in kind if {*e} <= {*variables}] for kind in pairs)
    tiers = ([name for name in tier if name in variables] for tier in knowledge.tiers)
    return Knowledge(required, forbidden, no_link, filter(None, tiers))


def _losses(old: Analysis, new: Analysis) -> list[str]:
    def rules(of: Knowledge) -> int:
        return len(of.required) + len(of.forbidden) + len(of.no_link) + sum(map(len, of.tiers))

    def links(of: Candidate) -> int:
        return len(MixedGraph.of(of.graph).links)

    pairs = zip(old.candidates, new.candidates, strict=True)
    thinner = [before.name for before, after in pairs if links(after) < links(before)]
    dropped = rules(old.knowledge) - rules(new.knowledge)
    losses = {counted(dropped, "rule"): dropped, f"edges of {listed(thinner)}": thinner}
    return [words for words, any_lost in losses.items() if any_lost]


def penalty_multiple(of: Analysis) -> float:
    """λ in multiples of BIC's."""
    size = of.study.total_size
    return round(of.settings.penalty_for(size) / bic_penalty(size), 6)


def penalty_at(multiple: float, of: Analysis) -> float | None:
    """The `Settings.penalty` of this multiple of BIC's."""
    default = penalty_multiple(replace(of, settings=Settings()))
    return None if multiple == default else multiple * bic_penalty(of.study.total_size)
