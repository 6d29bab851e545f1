"""The work of `dlcore experiment`, and its results for people and for programs."""

from __future__ import annotations

import hashlib
import json
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import platformdirs

from dlcore import experiments
from dlcore.base.progress import Cancelled
from dlcore.cli.inputs import overridden
from dlcore.cli.outputs import columns, records
from dlcore.cli.terminal import say, working
from dlcore.datasets import SACHS_PAPER_CONDITIONS
from dlcore.experiments.journal import header_line
from dlcore.files.replacing import write_file
from dlcore.files.writing import table_csv

if TYPE_CHECKING:
    from dlcore.cli.options import RunOptions, SettingOptions
    from dlcore.experiments.sachs import Scale

_wrapped = partial(textwrap.fill, width=100)


def run_simulations(plan: experiments.Experiment, run: RunOptions) -> None:
    with _trials_file(run, asdict(plan)) as file:
        with working() as progress:
            results = experiments.run_experiment(
                plan, file=file, scheduler=run.scheduler, progress=progress
            )
            if not results.complete:
                raise Cancelled
        if run.as_json:
            tables = {
                "summary": results.summary(),
                "curves": results.curves(),
                "trials": results.trials(),
            }
            _print_json({"experiment": asdict(plan), "verdict": results.verdict()}, tables)
        else:
            title = f"{plan.name}: means over {plan.trials:,} trial{'s' * (plan.trials > 1)}."
            parts = [_wrapped(f"{title} {results.verdict()}")]
            for panel, rows in results.readable().groupby("Setting", sort=False):
                parts.append(f"{panel}\n{_table(rows.drop(columns='Setting'))}")
            print("\n\n".join([*parts, *map(_wrapped, results.refusals())]))
        _write(run, results.with_settings(results.trials()))


def run_sachs(
    conditions: tuple[str, ...] | None, scale: Scale, options: SettingOptions, run: RunOptions
) -> None:
    control, *usual = SACHS_PAPER_CONDITIONS
    study = experiments.sachs_study(
        [control, *(usual if conditions is None else conditions)], scale
    )
    settings = overridden(experiments.SACHS_SETTINGS, options, study.total_size)
    with _trials_file(run, {"data": study.digest, "settings": settings}) as file:
        with working() as progress:
            result = experiments.sachs_protocol(
                study, settings, file=file, scheduler=run.scheduler, progress=progress
            )
        if run.as_json:
            about = {
                "verdict": result.verdict(),
                "caveats": result.caveats(),
                "conditions": study.conditions,
                "settings": asdict(settings),
                "hidden_direction": result.hidden_direction.to_dict(),
                "folds": list(map(asdict, result.folds)),
            }
            _print_json(about, {"table_3": result.table_3(), "table_4": result.table_4()})
        else:
            sizes = ", ".join(f"{name} {x:.2f}" for name, x in result.hidden_direction.items())
            networks = result.table_4().rename(columns={"cause": "Cause", "effect": "Effect"})
            parts = [
                _wrapped(result.verdict()),
                f"Table 3\n{_table(result.readable(), '{:.3f}')}",
                f"Table 4\n{_table(networks)}",
                *[_wrapped(f"Hidden direction: {sizes}")] * bool(settings.hidden),
                *map(_wrapped, result.caveats()),
            ]
            print("\n\n".join(parts))
        _write(run, result.table_3())


@contextmanager
def _trials_file(run: RunOptions, identity: dict[str, Any]) -> Iterator[Path]:
    """The user's results file, or one that is named after the run and lasts until its end."""
    file = run.results
    if file is None:
        name = hashlib.sha256(header_line(identity)).hexdigest()[:16]
        file = platformdirs.user_cache_path("dlcore") / "trials" / f"{name}.jsonl"
        with suppress(OSError):  # writing the file then fails, and names the remedy
            file.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        if file.expanduser().stat().st_size:
            say(f"Looking for finished trials in {file}")
    try:
        yield file
    except SystemExit:
        say("The finished trials are kept. Give the same command again to resume.")
        raise
    if run.results is None:
        file.unlink(missing_ok=True)


def _write(run: RunOptions, table: pd.DataFrame) -> None:
    if run.out:
        sys.stdout.flush()
        write_file(run.out, table_csv(table))
        say(f"Wrote {run.out}")


def _print_json(about: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    rows = {name: records(table) for name, table in tables.items()}
    print(json.dumps(about | rows, indent=2, allow_nan=False))


def _table(table: pd.DataFrame, number: str = "{:.1f}") -> str:
    sides = "".join("<>"[dtype.kind in "if"] for dtype in table.dtypes)
    rows = [
        ["" if pd.isna(x) else number.format(x) if isinstance(x, float) else x for x in row]
        for row in table.itertuples(index=False)
    ]
    return columns(list(table.columns), rows, sides)
