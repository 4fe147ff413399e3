"""`hitherto report`."""

from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hitherto.cli.plan_data import History, MaxOverlap, check_outputs, load_plan_file, read_data
from hitherto.cli.reading import with_reading_options
from hitherto.cli.suggest import Budget, By, Horizon, Ignore, Known, Time

if TYPE_CHECKING:
    import polars as pl

    from hitherto.plan import Plan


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
    groups: Annotated[list[str] | None, _option("COLUMNS", "Hold out whole groups.")] = None,
    test_groups: Annotated[list[str] | None, _option("A,B,C", "The groups to hold out.")] = None,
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
    from hitherto.io.frames import Frame
    from hitherto.io.read import Table, merge_options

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

    splitting: dict[str, Any] = {
        "test_from": int(test_from) if test_from and test_from.isdecimal() else test_from,
        "splits": splits,
        "groups": _names(groups),
        "test_groups": _names(test_groups),
    }
    if target is None:
        plan = load_plan_file(Path(files[0]))
        # Only the columns that a plan names are read.
        named = [*plan.resolve().roles.known, *(splitting["groups"] or ())]
        frame, earlier, _ = read_data(
            copy(plan).set_params(known=named), files[1], history, reading
        )
    else:
        roles = {
            "time": _names(time),
            "by": _names(by),
            "target": target,
            "horizon": int(horizon) if horizon and horizon.isdecimal() else horizon,
            "known": _names(known) or (),
        }
        frame = Table(files[0], merge_options({"time": roles["time"] or ()}, reading)).read()
        frame, earlier = frame.drop(map(Frame(frame).require, _names(ignore) or ())), None
        plan = _suggested(frame, roles, splitting, budget + "s" * budget.isdecimal(), task)
    result = evaluate(plan, frame, **splitting, max_overlap=max_overlap, history=earlier, task=task)
    result.to_html(output)
    for name, score in result.scores.items():
        typer.echo(f"{name:<9}{score:>10.5g}   naive {result.baseline[name]:.5g}")
    typer.echo(f"Wrote {output}.")


def _suggested(
    frame: "pl.DataFrame",
    roles: dict[str, Any],
    splitting: dict[str, Any],
    budget: str,
    task: str | None,
) -> "Plan":
    """Chosen on the training rows alone, or the test would flatter it."""
    from hitherto.analysis.given import spelled_as_in
    from hitherto.analysis.splits import Splits
    from hitherto.analysis.suggest import suggest
    from hitherto.analysis.suggest.setting import Setting
    from hitherto.engine.roles import Roles
    from hitherto.io.frames import Frame

    unsaid = [name for name in ("time", "by") if roles[name] is None]
    spelled = spelled_as_in(Frame(frame), Roles.parse(**roles, delay=None))
    setting = Setting.of(Frame(frame), spelled, unsaid, task, seconds=1)
    train, _ = next(Splits(setting.splits().plan, **splitting).split(frame))
    typer.echo(f"Trying features on {len(train):,} training rows, for up to {budget}.", err=True)
    plan = suggest(frame[train], **roles, budget=budget, task=task)
    typer.echo(plan.explain())
    return plan


def _names(typed: list[str] | None) -> list[str] | None:
    return typed and [name for name in map(str.strip, ",".join(typed).split(",")) if name]
