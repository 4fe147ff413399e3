"""The `hitherto` command. Each subcommand imports what it needs only when it runs."""

import io
import sys
import warnings
from typing import Annotated

import typer

from hitherto import __version__
from hitherto.cli.apply import apply
from hitherto.cli.build import build
from hitherto.cli.forecast import forecast
from hitherto.cli.inspect import inspect
from hitherto.cli.report import report
from hitherto.cli.resample import resample
from hitherto.cli.serve import serve
from hitherto.cli.suggest import suggest
from hitherto.errors import HithertoError, HithertoWarning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Plain help starts several times as fast.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(inspect)
app.command()(suggest)
app.command()(build)
app.command()(report)
app.command()(apply)
app.command()(forecast)
app.command()(resample)
app.command()(serve)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"hitherto {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fast, leak-proof features for time-stamped tables."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Errors and warnings print as plain messages."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack a column name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("default", HithertoWarning)
        warnings.showwarning = lambda message, *_, **__: typer.echo(f"Warning: {message}", err=True)
        try:
            app(arguments, prog_name="hitherto")
        except (HithertoError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            sys.exit(1)
        except MemoryError:
            typer.echo("Error: out of memory. Use fewer rows or fewer features.", err=True)
            sys.exit(1)
