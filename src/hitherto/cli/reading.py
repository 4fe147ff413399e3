"""The arguments and reading options that the commands share."""

import csv
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A CSV, text, Excel, Parquet, Arrow, JSON Lines, SQLite or zip file; a folder or "
        "quoted pattern of them; or - for standard input.",
    ),
]


def _lists_by_column(values: list[str]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for each in values:
        column, _, value = each.rpartition("=")
        lists.setdefault(column or "*", []).append(value)
    return lists


def _by_column(values: list[str]) -> dict[str, str]:
    return {column: each[-1] for column, each in _lists_by_column(values).items()}


def _names(values: list[str]) -> list[str]:
    return [name.strip() for row in csv.reader(values) for name in row]


def _lines(values: list[str]) -> list[int | str]:
    try:
        return [line if ":" in line else int(line) for line in _names(values)]
    except ValueError:
        raise typer.BadParameter(
            "give line numbers, as in 2,5:9,-1.", param_hint="--skip-lines"
        ) from None


def _last(values: list[str]) -> str:
    return values[-1]


def _line(values: list[str]) -> int | str:
    return int(values[-1]) if values[-1].isdecimal() else values[-1]


# For each option of `hitherto.read`: how its values are gathered, its placeholder and its help.
_OPTIONS: dict[str, tuple[Callable[[list[str]], object], str, str]] = {
    "missing": (_lists_by_column, "[COLUMN=]VALUE", "A value that means missing. Repeatable."),
    "not_missing": (_lists_by_column, "[COLUMN=]VALUE", "A value, such as NA, that does not."),
    "date_format": (_by_column, "[COLUMN=]FORMAT", "Such as %d/%m/%Y, epoch_s, epoch_ms or excel."),
    "time_zone": (_last, "ZONE", "Where times were recorded, such as Europe/Berlin."),
    "decimal": (_by_column, "[COLUMN=]MARK", "The decimal mark: . or ,"),
    "text": (_names, "COLUMNS", "Columns to keep as text."),
    "boolean": (_names, "COLUMNS", "Columns to read as true and false."),
    "names": (_names, "A,B,C", "Column names, for a file that has none."),
    "header": (_line, "LINE", "The line that holds the column names; 0 for none."),
    "skip_lines": (_lines, "LINES", "Lines to leave out, such as 2,5:9; -1 is the last."),
    "ragged": (_last, "pad", "Take fields that a row lacks at its end as missing."),
    "flags": (_names, "MARKS", "Marks to drop after numbers, such as * or p."),
    "months": (_names, "NAMES", "The twelve months' names, in the file's language."),
    "totals": (_last, "drop|keep", "What to do with a last row labelled Total."),
    "separator": (_last, "CHARACTER", "Such as ; or tab, or spaces for aligned columns."),
    "quote": (_last, "none", "Take quotes as plain text."),
    "encoding": (_last, "NAME", "Such as cp1252 or shift_jis."),
    "sheet": (_last, "NAME", "A workbook's sheet, by name or number."),
    "table": (_last, "NAME", "A table of a SQLite file, or a file in a zip."),
    "file_column": (_last, "NAME", "The column for file names.  [default: file]"),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, gathered into its `reading` parameter.

    `reading` holds only the options that were typed, as `hitherto.reader.TableReader` takes them.
    """

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from hitherto.reader.options import on_command_line

        typed = {name: arguments.pop(name) for name in _OPTIONS}
        reading = {name: _OPTIONS[name][0](values) for name, values in typed.items() if values}
        token = on_command_line.set(True)
        try:
            command(**arguments, reading=reading)
        finally:
            on_command_line.reset(token)

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [each for name, each in own.items() if name != "reading"] + [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[list[str] | None, typer.Option(metavar=metavar, help=text)],
        )
        for name, (_, metavar, text) in _OPTIONS.items()
    ]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
