"""The `--source` option, for every command that reads several tables.

A command takes `source: Sources = None`, makes `given = parse_sources(source)`, adds
`paths_of(given)` to the inputs of `check_outputs`, and works within `in_command_words()`.
`plan_data.read_tables` then reads the data and the sources alike; `read_source_files` reads the
sources alone.
"""

import re
import shlex
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from hitherto.cli.reading import with_reading_options
from hitherto.errors import FileError, HithertoError

if TYPE_CHECKING:
    from hitherto.io.data_files import DataFile, Expected
    from hitherto.io.frames import Frame
    from hitherto.plan import Plan

Sources = Annotated[
    list[str] | None,
    typer.Option(
        "--source",
        metavar="NAME=FILE",
        help="Another table, as in orders=orders.csv. Repeatable. Its own reading options follow "
        "within quotes: 'orders=shop.db --table orders'.",
    ),
]

# Remedies as they are written in Python, and as they are typed here.
_WORDS = {
    r" save\(path, history=True\) keeps them in the file\.": "",
    r"Pass sources=\{'(.+?)': table\}": r"Add --source \1=FILE",
    r"Declare it in the plan, as in sources=\{'(.+?)': ht\.Source\(time=\.\.\.\)\}": (
        r"Declare it in the plan file, under [sources.\1]"
    ),
    r"sources=\{'log': ht\.Source\(time=\.\.\.\)\}": "[sources.log]",
    r"sources=\{'history': log\}": "--source history=FILE",
    r"\b(as|in) sources=": "with --source",
    r"\bhistory=None": "--no-history",
    r"\bhistory=": "--history",
}


class SourceFile(NamedTuple):
    """A source's path, and the reading options typed after it."""

    path: str
    reading: dict[str, Any]


def parse_sources(values: list[str] | None) -> dict[str, SourceFile]:
    """Each source's file, by its name.

    >>> parse_sources(["orders=a b.csv --decimal ,"])
    {'orders': SourceFile(path='a b.csv', reading={'decimal': {'*': ','}})}
    """
    given: dict[str, SourceFile] = {}
    for value in values or ():
        name, _, rest = value.partition("=")
        path, dashes, options = rest.partition(" --")
        if not (name := name.strip()) or not path:
            raise _mistyped(f"write it as NAME=FILE, as in orders=orders.csv, not {value!r}.")
        if name in given:
            raise _mistyped(f"{name!r} is given twice. Name a folder or pattern of its files.")
        given[name] = SourceFile(path.rstrip(), _parse_options(dashes + options) if dashes else {})
    return given


def paths_of(given: Mapping[str, SourceFile]) -> list[str]:
    return [each.path for each in given.values()]


def read_source_files(plan: "Plan", given: Mapping[str, SourceFile]) -> dict[str, "Frame"]:
    """The tables to pass as `sources=` to a plan that is fitted."""
    from hitherto.run.given import expected_by

    expected, frames = expected_by(plan), dict[str, "Frame"]()
    check_sources(expected, given)
    for name, file in given.items():
        with reading_source(name, file):
            frames[name] = open_source(expected, name, file).frame()
    return frames


def check_sources(expected: "Expected", given: Mapping[str, SourceFile]) -> None:
    from hitherto.io.sources import declared_tables

    declared_tables(expected.roles, given)


def open_source(
    expected: "Expected", name: str, file: SourceFile, written: Mapping[str, Any] | None = None
) -> "DataFile":
    """`written` are its reading options in the plan file."""
    return expected.open(file.path, name, written, file.reading)


@contextmanager
def reading_source(name: str, file: SourceFile) -> Iterator[None]:
    """Name the source in any error, and say where the options that it suggests must go."""
    from hitherto.io.sources import blaming

    with blaming(name):
        try:
            yield
        except FileError as error:
            if re.search(r" --[a-z]", str(error)):
                error.args = (
                    f"{error}\nA source's options go inside its quotes, as in "
                    f"--source {shlex.quote(f'{name}={file.path} --OPTION VALUE')}.",
                )
            raise


@contextmanager
def in_command_words() -> Iterator[None]:
    """Have errors and warnings name options and plan-file tables, not Python's arguments."""
    show = warnings.showwarning
    warnings.showwarning = lambda message, *more, **named: show(
        _command_words(str(message)), *more, **named
    )
    try:
        yield
    except HithertoError as error:
        error.args = (_command_words(str(error)),)
        raise
    finally:
        warnings.showwarning = show


def _command_words(message: str) -> str:
    for written, typed in _WORDS.items():
        message = re.sub(written, typed, message)
    return message


def _parse_options(text: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    parser = typer.Typer(add_completion=False, add_help_option=False, rich_markup_mode=None)

    @parser.command(add_help_option=False)
    @with_reading_options
    def gather(*, reading: dict[str, Any]) -> None:
        found.update(reading)

    try:
        words = shlex.split(text)
    except ValueError as error:
        raise _mistyped(f"{error} in {text.strip()!r}.") from None
    parser(words, prog_name="--source NAME=FILE", standalone_mode=False)
    return found


def _mistyped(message: str) -> typer.BadParameter:
    return typer.BadParameter(message, param_hint="--source")
