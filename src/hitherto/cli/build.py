"""`hitherto build`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hitherto.cli.plan_data import (
    History,
    MaxOverlap,
    Output,
    PlanPath,
    load_plan_file,
    read_data,
    write_features,
)
from hitherto.cli.reading import Data, with_reading_options


@with_reading_options
def build(
    plan_file: PlanPath,
    data: Data,
    *,
    output: Output,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FITTED", help="Also save the fitted plan, as JSON, for `apply`."),
    ] = None,
    history: History = None,
    max_overlap: MaxOverlap = None,
    reading: dict[str, Any],
) -> None:
    """Fit a plan to a table and write its features."""
    from hitherto.io.overwriting import check_outputs
    from hitherto.io.write import check_output

    check_output(output)
    check_outputs([output, save], [plan_file, data, history])
    plan = load_plan_file(plan_file)
    frame, earlier, plan.reading = read_data(plan, data, history, reading)
    plan.fit(frame, history=earlier)
    write_features(plan.table(frame, max_overlap, history=earlier), output)
    if save:
        plan.save(save)
        typer.echo(f"Saved the fitted plan as {save}.")
