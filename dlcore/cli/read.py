"""`dlcore read`"""

from pathlib import Path
from typing import Annotated

from dlcore.cli.destinations import check_destinations, require_ending
from dlcore.cli.options import DataOptions, Force, Json, grouped, option


@grouped
def read(
    data: DataOptions,
    out: Annotated[
        list[Path] | None,
        option(
            "FILE",
            "Write the table (.csv), or the data as read (.dlcore), which other commands open at "
            "once. Repeat it for both.",
            "--out",
            "-o",
        ),
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Show how data are read and how well each knock-down worked, with no fit.

    Example: dlcore read screen.h5ad --adjust batch -o screen.dlcore
    """
    from dlcore import files, workspace
    from dlcore.cli import inputs
    from dlcore.cli.terminal import printable, say
    from dlcore.files.replacing import write_file
    from dlcore.workspace.origins import knockdowns_of

    for path in (paths := out or []):
        require_ending(path, [".csv", workspace.ANALYSIS_SUFFIX])
    check_destinations(paths, force, data.data)
    analysis = inputs.read_data(data)
    table = knockdowns_of(analysis.study, analysis.source)
    for path in paths:
        if path.suffix.lower() == ".csv":
            write_file(path, files.table_csv(table))
        else:
            workspace.save_analysis(analysis, path)
        say(f"Wrote {path}")
    if as_json:
        print(table.to_json(orient="records", indent=2))
    elif table.empty:
        print("No condition is aimed at a variable.")
    else:
        names = {name: table[name].map(printable) for name in ("condition", "target")}
        shown = table.assign(**names).dropna(axis=1, how="all")
        print(shown.to_string(index=False, float_format="{:.2f}".format))
