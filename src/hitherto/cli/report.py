"""`hitherto report`."""

from copy import copy
from pathlib import Path
from typing import Annotated, Any

import typer

from hitherto.cli.plan_data import History, MaxOverlap, check_outputs, load_plan_file, read_data
from hitherto.cli.reading import with_reading_options
from hitherto.cli.suggest import Budget, By, Horizon, Ignore, Known, Time, suggest_for_file


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@with_reading_options
def report(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="[PLAN] DATA", help="A plan file and a table; or, with --target, just a table."
        ),
    ],
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="The page to write.")
    ] = Path("report.html"),
    test_from: Annotated[
        str | None, _option("TIME", "When the test starts.  [default: the last fifth]")
    ] = None,
    splits: Annotated[int, _option("COUNT", "Test in so many parts, refitting for each.")] = 1,
    groups: Annotated[str | None, _option("COLUMNS", "Hold out whole groups.")] = None,
    test_groups: Annotated[str | None, _option("A,B,C", "The groups to hold out.")] = None,
    max_overlap: MaxOverlap = None,
    history: History = None,
    task: Annotated[
        str | None, _option("number|class", "What the target is.  [default: found]")
    ] = None,
    target: Annotated[
        str | None, _option("COLUMN", "With no plan: suggest one that predicts this column.")
    ] = None,
    time: Time = None,
    by: By = None,
    horizon: Horizon = None,
    known: Known = None,
    ignore: Ignore = None,
    budget: Budget = "45s",
    reading: dict[str, Any],
) -> None:
    """Backtest a plan, and write a page that shows which features help."""
    from hitherto.analysis.evaluate import evaluate
    from hitherto.core.errors import FileError

    if len(files) != (2 if target is None else 1):
        raise typer.BadParameter("give a plan file and a table, or a table and --target COLUMN.")
    if target is None and (time or by or horizon or known or ignore):
        raise typer.BadParameter(
            "--time, --by, --horizon, --known and --ignore go with --target. "
            "A plan file says these itself."
        )
    if target is not None and history:
        raise typer.BadParameter("--history needs a plan file.")
    if output.suffix.lower() not in (".html", ".htm"):
        raise FileError(f"A report is a web page, so end the name {output} with .html.")
    check_outputs([output], [*files, history])

    held = groups.split(",") if groups else []
    if target is None:
        plan = load_plan_file(Path(files[0]))
        # Only the columns that a plan names are read.
        wider = copy(plan).set_params(known=[*plan.resolve().roles.known, *held])
        frame, earlier, _ = read_data(wider, files[1], history, reading)
    else:
        plan, frame = suggest_for_file(
            files[0], reading, target, time, by, horizon, known, ignore, budget, task
        )
        earlier = None
        typer.echo(plan.explain())
    start = int(test_from) if test_from and test_from.isdecimal() else test_from
    tested = test_groups.split(",") if test_groups else None
    result = evaluate(
        plan, frame, start, splits, held, tested, max_overlap, history=earlier, task=task
    )
    result.to_html(output)
    for name, score in result.scores.items():
        typer.echo(f"{name:<9}{score:>10.5g}   naive {result.baseline[name]:.5g}")
    typer.echo(f"Wrote {output}.")
