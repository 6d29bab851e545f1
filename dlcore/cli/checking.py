"""What `dlcore check` computes and prints."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, get_args

import numpy as np
import pandas as pd

from dlcore import inference
from dlcore.base.errors import InputError
from dlcore.base.progress import Progress
from dlcore.cli.options import CheckOptions
from dlcore.cli.outputs import bullets, columns, filled, records
from dlcore.cli.terminal import say, working
from dlcore.data.study import Study
from dlcore.fitting import Fit
from dlcore.graph import require_known
from dlcore.inference.applicability import why_not
from dlcore.inference.doubts import links
from dlcore.inference.ranking import Ranking
from dlcore.inference.shuffling import require_shufflable
from dlcore.inference.statuses import Status
from dlcore.wording import status_in_words
from dlcore.workspace import Analysis

_MOST_ROWS = 40
_EDGE_COLUMNS = ["cause", "effect", "weight", "low", "high", "status", "witness"]


def require_variables(options: CheckOptions, study: Study) -> None:
    """Refuse a wrong name before the search, not after it."""
    if options.shuffle:
        require_shufflable(study)
    variable, value = _setting(options, study)
    require_known({n for n in (options.target, variable) if n is not None}, study.variables)
    if variable is not None and value is not None and study.samples:
        k = study.variables.index(variable)
        seen = np.concatenate([rows[:, k] for rows in study.samples])
        low, high = seen.min(), seen.max()
        if not low <= value <= high:
            say(
                f"Warning: {value:g} lies outside the values of '{variable}', {low:.3g} to "
                f"{high:.3g}. If the data are transformed, give the value on that scale."
            )


def deliver(
    analysis: Analysis, ranking: Ranking, options: CheckOptions, seed: int, as_json: bool
) -> None:
    fit = analysis.shown(ranking)
    with working() as progress:
        verdict = inference.check(ranking, fit, seed, progress=progress)
    design = inference.identifiability(fit, options.target)
    notes = [notice.text for notice in verdict.notices]
    document: dict[str, Any] = {
        "findings": [finding._asdict() for finding in verdict.findings],
        "notices": notes,
        "fit_test": asdict(verdict.fit_test) | {"grade": verdict.fit_test.grade},
        "culprits": records(verdict.culprits.table),
        "identifiability": asdict(design)
        | {"requirements": [each._asdict() for each in design.requirements]},
    }
    if not as_json:
        lines = [f"{topic}: {text}" for topic, _, text in verdict.findings]
        needs = [f"{'Met' if met else 'Not met'}: {text}" for met, text in design.requirements]
        print(bullets("Verdict", lines + notes), bullets(design.headline, needs), sep="\n\n")

    with working() as progress:
        for title, table in _tables(analysis, ranking, options, seed, progress):
            document[title.lower().replace(" ", "_")] = records(table)
            if not as_json and len(table):
                print(f"\n{title}\n{_plain(table)}", flush=True)
        if options.shuffle:
            control = inference.negative_control(
                ranking, options.shuffle, seed, search=analysis.repeats_search, progress=progress
            )
            tables = {"counts": records(control.counts), "claims": records(control.claims)}
            document["negative_control"] = {"passed": control.passed, "text": str(control)} | tables
            if not as_json:
                print(f"\nNegative control\n{_plain(control.counts)}\n{filled(str(control))}")
        plan = inference.next_experiments(ranking, progress=progress)
    document |= {"advice": inference.advice(plan), "next_experiments": records(plan)}
    text = json.dumps(document, indent=2, allow_nan=False)
    print(text if as_json else "\n" + filled(document["advice"]))


def _tables(
    analysis: Analysis, ranking: Ranking, options: CheckOptions, seed: int, progress: Progress
) -> Iterator[tuple[str, pd.DataFrame]]:
    fit = analysis.shown(ranking)
    yield "Edges", ranking.edge_table(fit)[_EDGE_COLUMNS]
    if options.details:
        yield "Largest residual correlations", inference.residual_correlations(fit).head(10)
        if fit.study.samples is not None and _applies("held out", fit):
            try:
                held_out = inference.held_out_likelihood(fit, seed, progress=progress)
                yield "Held out likelihood", held_out
            except InputError as error:
                say(f"No held-out likelihood. {error}")
        yield "Hits", inference.condition_hits(fit).table()
    variable, value = _setting(options, fit.study)
    if variable is not None:
        yield "Effects", inference.effects_of(ranking, variable, fit)
        if value is not None:
            yield "Predicted means", inference.predict_setting(ranking, variable, value, fit)
    how: dict[str, Any] = {"seed": seed, "search": analysis.repeats_search, "progress": progress}
    where: dict[str, Any] = {"workers": options.workers, "scheduler": options.scheduler}
    if options.bootstrap is not None:
        stability = inference.bootstrap(ranking, options.bootstrap, **how, **where)
        yield "Bootstrap", stability.edge_table(least=0.1)
    if options.leave_one_out and _applies("leave one out", fit):
        yield "Leave one out", inference.leave_one_out(ranking, **how, **where).edge_table()
    dial: Any = options.dial and options.dial.replace("-", "_")
    if dial and _applies(dial, fit):
        path = inference.dial_path(ranking, dial, **how)
        yield "Dial", path.table()
        words = path.survival().replace({1: "present", -1: "reversed", 0: "absent"})
        yield "Edges along the dial", words.set_axis(path.labels(), axis=1).reset_index()


def _applies(check: str, fit: Fit) -> bool:
    """If not, it says why. An error would cost the checks that follow."""
    if reason := why_not(check, fit):
        say(reason)
    return not reason


def _setting(options: CheckOptions, study: Study) -> tuple[str | None, float | None]:
    text = options.what_if
    if text is None or text in study.variables or "=" not in text:
        return text, None
    name, _, value = text.rpartition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise InputError(
            f"--what-if '{text}' has no number. Write it as --what-if A=2.5."
        ) from None


def _plain(table: pd.DataFrame) -> str:
    header = [name[0].upper() + name[1:].replace("_", " ") for name in table.columns]
    rows = [list(map(_cell, row)) for row in table.itertuples(index=False)]
    sides = "".join(">" if kind.kind in "if" else "<" for kind in table.dtypes)
    return columns(header, rows, sides, _MOST_ROWS)


def _cell(value: object) -> object:
    if value is None:
        return ""
    if isinstance(value, tuple):
        return links(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value + 0:.4g}"
    return status_in_words(str(value), False) if value in get_args(Status) else value
