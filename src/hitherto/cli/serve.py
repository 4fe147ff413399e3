"""`hitherto serve`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from hitherto.cli.plan_data import HistoryFile
from hitherto.cli.reading import with_reading_options
from hitherto.cli.sources import Sources, in_command_words, parse_sources, read_source_files
from hitherto.errors import FileError, HithertoError


@with_reading_options
def serve(
    fitted: Annotated[
        Path, typer.Argument(metavar="FITTED", help="A fitted plan, from `build --save`.")
    ],
    *,
    store: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="The SQLite file that keeps the rows. A new one is filled from --history and "
            "--source, or from the rows saved with the plan.",
        ),
    ],
    history: HistoryFile = None,
    source: Sources = None,
    no_history: Annotated[
        bool,
        typer.Option("--no-history", help="Start with no rows but those of any --source."),
    ] = False,
    forget: Annotated[
        str | None,
        typer.Option(
            metavar="SPAN", help="Drop entities that are idle for this long, such as 90d."
        ),
    ] = None,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="Any but loopback needs a bearer token in HITHERTO_TOKEN."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option("--port", metavar="PORT", min=0, max=65535, help="0 takes a free one.")
    ] = 8000,
    reading: dict[str, Any],
) -> None:
    """Serve a fitted plan's features over HTTP."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise HithertoError("The service needs its extra: pip install '.[serve]'.")
    from hitherto.engine.fitted import CARRIED
    from hitherto.plan import Plan
    from hitherto.run.given import expected_by
    from hitherto.run.live import Live
    from hitherto.run.load import load_plan_or_live
    from hitherto.run.service import access, server

    if history and no_history:
        raise typer.BadParameter("it cannot go with --history.", param_hint="--no-history")
    token, given = os.environ.get(access.TOKEN_VARIABLE) or None, parse_sources(source)
    access.check_address(host, token)
    if not isinstance(plan := load_plan_or_live(fitted), Plan):
        raise FileError(f"{fitted} holds a Live with its rows. Save its plan instead.")
    server.exit_on_signals()
    with server.listen(host, port) as listener:
        with in_command_words():
            earlier: Any = None if no_history else CARRIED
            if history:
                earlier = expected_by(plan).open(history, None, plan.reading, reading).read()
            sources: dict[str, Any] = dict.fromkeys(plan.sources or () if no_history else ())
            live = Live(plan, earlier, sources | read_source_files(plan, given), store, forget)
        del earlier, plan
        with live:
            address = server.address_of(listener)
            typer.echo(f"Serving {fitted} at {address}, with its rows in {store}.")
            typer.echo(f"{address}/docs describes the calls. Ctrl+C stops it.")
            server.run(live, listener, token)
