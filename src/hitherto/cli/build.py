"""`hitherto build`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hitherto.cli.plan_data import (
    HistoryFile,
    MaxOverlap,
    Output,
    PlanPath,
    load_plan_file,
    read_tables,
    write_features,
)
from hitherto.cli.reading import with_reading_options
from hitherto.cli.sources import Sources, in_command_words, parse_sources, paths_of


@with_reading_options
def build(
    plan_file: PlanPath,
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]",
            help="A table, as for `inspect`. Leave it out if the plan's [cutoffs] are made from "
            "a source.",
        ),
    ] = None,
    *,
    output: Output,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FITTED", help="Also save the fitted plan, as JSON, for `apply`."),
    ] = None,
    source: Sources = None,
    history: HistoryFile = None,
    max_overlap: MaxOverlap = None,
    reading: dict[str, Any],
) -> None:
    """Fit a plan to a table and write its features."""
    from hitherto.io.overwriting import check_outputs
    from hitherto.io.write import check_output

    check_output(output)
    given = parse_sources(source)
    check_outputs([output, save], [plan_file, data, history, *paths_of(given)])
    with in_command_words():
        plan, written = load_plan_file(plan_file)
        rows, earlier, sources = read_tables(plan, written, data, history, given, reading)
        plan.fit(rows, history=earlier, sources=sources)
        write_features(plan.table(rows, max_overlap, history=earlier), output)
    if save:
        plan.save(save)
        typer.echo(f"Saved the fitted plan as {save}.")
