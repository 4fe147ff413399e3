"""`hitherto resample`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def resample(
    data: Annotated[
        list[str],
        typer.Argument(
            help="Each as FILE or NAME=FILE. Of several, the name starts its columns' names."
        ),
    ],
    time: Annotated[str, typer.Option(help="The time column, which every file has.")],
    every: Annotated[str, typer.Option(help="The length of a cell, such as 250ms, 1h or 1mo.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv, .tsv or .parquet file.")],
    by: Annotated[list[str] | None, typer.Option(help="An entity column; may be repeated.")] = None,
    how: Annotated[
        list[str] | None,
        typer.Option(
            help="A statistic for all numbers (mean), or COLUMN=STATISTIC for each to keep."
        ),
    ] = None,
    intervals: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=FILE,START,END", help="Add the column LABEL from intervals."),
    ] = None,
    unit: Annotated[
        str | None, typer.Option(help="What a time of numbers counts, such as s or ns.")
    ] = None,
) -> None:
    """Put files of different rates on one grid."""
    from hitherto.io.overwriting import check_outputs
    from hitherto.io.write import check_output, write_table
    from hitherto.reader import read
    from hitherto.run.resample import resample as on_grid

    files = dict(map(_named_file, data))
    if len(files) < len(data):
        raise typer.BadParameter("two files have one name. Give each as NAME=FILE.")
    labels = dict(map(_intervals, intervals or []))
    check_output(output)
    check_outputs([output], [*files.values(), *(given[0] for given in labels.values())])

    def timed(path: str, name: str) -> Any:
        return read(path, time=None if unit else name)

    tables = {name: timed(path, time) for name, path in files.items()}
    # A file is read with one time column, so the ends take a second reading.
    spans = {
        label: (timed(path, start).with_columns(timed(path, end)[end]), start, end)
        for label, (path, start, end) in labels.items()
    }
    given = tables if len(tables) > 1 else next(iter(tables.values()))
    result = on_grid(given, time, every, by or None, _statistics(how or []), spans, unit=unit)
    write_table(result, output)
    typer.echo(f"Wrote {len(result):,} rows of {result.width} columns to {output}.")


def _named_file(text: str) -> tuple[str, str]:
    name, sign, path = text.partition("=")
    return (name, path) if sign and not Path(text).exists() else (Path(text).stem, text)


def _intervals(text: str) -> tuple[str, list[str]]:
    label, _, rest = text.partition("=")
    if len(parts := rest.rsplit(",", 2)) != 3:
        raise typer.BadParameter(
            "write it as label=labels.csv,start,end.", param_hint="--intervals"
        )
    return label, parts


def _statistics(given: list[str]) -> str | dict[str, str | list[str]]:
    if len(given) < 2 and "=" not in "".join(given):
        return given[0] if given else "mean"
    found: dict[str, list[str]] = {}
    for column, _, statistic in (text.rpartition("=") for text in given):
        if not column:
            raise typer.BadParameter(
                "give one statistic, or each as COLUMN=STATISTIC.", param_hint="--how"
            )
        found.setdefault(column, []).append(statistic)
    return {column: each if len(each) > 1 else each[0] for column, each in found.items()}
