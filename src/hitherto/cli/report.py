"""`hitherto report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hitherto.cli.plan_data import HistoryFile, MaxOverlap, load_plan_file, read_tables
from hitherto.cli.question import (
    Budget,
    By,
    Delay,
    Horizon,
    Ignore,
    Known,
    Question,
    Task,
    Time,
    counted,
    listed,
)
from hitherto.cli.reading import with_reading_options
from hitherto.cli.sources import Sources, in_command_words, parse_sources, paths_of

if TYPE_CHECKING:
    from hitherto.kernels.arrays import Ints
    from hitherto.plan import Plan


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@with_reading_options
def report(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="[PLAN] [DATA]",
            help="A plan file and a table; just a plan file, if its [cutoffs] are made from a "
            "source; or, with --target, just a table.",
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
    source: Sources = None,
    history: HistoryFile = None,
    task: Task = None,
    target: Annotated[
        str | None,
        _option("COLUMN", "With no plan: suggest one that predicts this column or label."),
    ] = None,
    time: Time = None,
    by: By = None,
    horizon: Horizon = None,
    delay: Delay = None,
    known: Known = None,
    ignore: Ignore = None,
    budget: Budget = "45s",
    reading: dict[str, Any],
) -> None:
    """Backtest a plan, and write a page that shows which features help."""
    from hitherto.analysis.evaluate import evaluate
    from hitherto.errors import FileError, warn
    from hitherto.io.overwriting import check_outputs

    if len(files) > (2 if target is None else 1) or (len(files) == 1 and not (target or source)):
        raise typer.BadParameter("give a plan file and a table, or a table and --target COLUMN.")
    if target is None and (time or by or horizon or delay or known or ignore):
        raise typer.BadParameter(
            "--time, --by, --horizon, --delay, --known and --ignore go with --target. "
            "A plan file says these itself."
        )
    if target is not None and history:
        raise typer.BadParameter("--history needs a plan file.")
    if output.suffix.lower() not in (".html", ".htm"):
        raise FileError(f"A report is a web page, so end the name {output} with .html.")
    given = parse_sources(source)
    check_outputs([output], [*files, history, *paths_of(given)])

    splitting: dict[str, Any] = {
        "test_from": counted(test_from),
        "splits": splits,
        "groups": listed(groups),
        "test_groups": listed(test_groups),
    }
    tables: dict[str, Any]
    with in_command_words():
        if target is None:
            (plan, written), seen = load_plan_file(Path(files[0])), None
            data, also = files[1] if files[1:] else None, splitting["groups"] or ()
            frame, earlier, tables = read_tables(plan, written, data, history, given, reading, also)
        else:
            named = (target, time, by, horizon, known, ignore, delay)
            question = Question.typed(files[0], reading, *named, given)
            frame, earlier, tables = question.frame, None, question.sources
            plan, seen = _suggested(question, splitting, budget, task)
        result = evaluate(
            plan,
            frame,
            **splitting,
            sources=tables,
            max_overlap=max_overlap,
            history=earlier,
            task=task,
        )
    if seen is not None and (count := result.predictions["row"].is_in(seen.tolist()).sum()):
        warn(
            f"The features were chosen on {count:,} of the test rows, so the scores may flatter "
            "them. For a fair test, make one split, or give --test-from."
        )
    result.to_html(output)
    if task is None:
        taken, other = ("number", "class") if "mae" in result.scores else ("class", "number")
        typer.echo(f"Scored the target as a {taken}; --task {other} changes that.")
    for name, score in result.scores.items():
        typer.echo(f"{name:<9}{score:>10.5g}   naive {result.baseline[name]:.5g}")
    typer.echo(f"Wrote {output}.")


def _suggested(
    question: Question, splitting: dict[str, Any], budget: str, task: str | None
) -> tuple["Plan", "Ints"]:
    """A plan, and the rows that it was chosen on: the first split's training rows."""
    from hitherto.analysis.splits import Splits
    from hitherto.analysis.suggest.setting import Setting
    from hitherto.io.plan_writing import format_plan_file

    setting = Setting.of(question.frame, task, 1, question.sources or None, **question.roles)
    splits = Splits(setting.splits().plan, **splitting, sources=question.sources)
    train, _ = next(splits.split(question.frame))
    plan = question.answer(question.frame[train], budget, task)
    typer.echo(format_plan_file(*question.plan_file_parts(plan)))
    return plan, train
