"""The `dlcore` command. Modules here import only typer until a command runs."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from dlcore.base.errors import InputError
from dlcore.cli.check import check
from dlcore.cli.discover import discover
from dlcore.cli.experiment import experiment
from dlcore.cli.read import read
from dlcore.cli.report import report
from dlcore.cli.score import score
from dlcore.cli.simulate import simulate
from dlcore.cli.terminal import say

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(read)
app.command()(score)
app.command()(discover)
app.command()(check)
app.command()(simulate)
app.add_typer(experiment, name="experiment")
app.command()(report)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"dlcore {version('directlikelihood')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def start_app(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")
    ] = None,
    host: Annotated[str, typer.Option(help="Use 0.0.0.0 to let other machines in.")] = "127.0.0.1",
    base_path: Annotated[str, typer.Option(help="The app's path behind a proxy.")] = "",
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    keep_in: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER",
            help="Where to keep analyses: a folder, or 'memory'. By default your data folder, and "
            "memory when the app is served to others.",
        ),
    ] = None,
    memory: Annotated[
        int | None,
        typer.Option(min=1, metavar="MB", help="The memory for all analyses; 2000 by default."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Causal graphs from perturbation data. With no command, start the app."""
    if context.invoked_subcommand is None:
        from dlcore.cli.serve import serve

        serve(port, host, base_path, browser, keep_in, memory)


def main() -> None:
    gc.set_threshold(50_000)  # at the default, collections take a fifth of the start-up
    atexit.register(gc.freeze)  # and those at exit a third of a short command
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no Greek letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="dlcore")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
