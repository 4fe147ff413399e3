"""`hitherto forecast`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hitherto.cli.plan_data import Output, load_plan_file, read_tables, write_features
from hitherto.cli.question import Known, Question, Time, counted, listed
from hitherto.cli.reading import Data, with_reading_options
from hitherto.cli.sources import Sources, in_command_words, parse_sources, paths_of
from hitherto.errors import HithertoError

if TYPE_CHECKING:
    from hitherto.forecasting.backtest import ForecastEvaluation
    from hitherto.forecasting.trained import Forecast

# Remedies as they are written in Python, and as they are typed here.
_WORDS: dict[str, Any] = {
    r"ht\.resample\(df, '(.*?)', '1d'(.*?), how='sum'\)": (
        r"hitherto resample DATA --time \1 --every 1d --how sum\2"
    ),
    r", by=\[(.*?)\]": lambda found: "".join(f" --by {name}" for name in found[1].split(", ")),
    r"\b(ahead|freq)='?(\w+)'?": r"--\1 \2",
    r"\b(by|time|known|future|quantiles|origins)=": r"--\1",
    r", or pass strategy='recursive'": "",
    r", or bring them closer together with every=": "",
}


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@with_reading_options
def forecast(
    data: Data,
    *,
    ahead: Annotated[str, _option("SPAN", "How far: such as 28d, or a number of steps.")],
    output: Output,
    target: Annotated[str | None, _option("COLUMN", "What to forecast.")] = None,
    time: Time = None,
    by: Annotated[list[str] | None, _option("COLUMNS", "The entity, such as a store.")] = None,
    freq: Annotated[str, _option("SPAN", "The step between an entity's rows.")] = "auto",
    known: Known = None,
    future: Annotated[str | None, _option("FILE", "The known columns' later values.")] = None,
    quantiles: Annotated[
        list[str] | None, _option("SHARES", "Add these quantiles, as in 0.1,0.9.")
    ] = None,
    plan: Annotated[
        Path | None, _option("PLAN", "A plan file, in place of the default and of the roles above.")
    ] = None,
    source: Sources = None,
    report: Annotated[
        Path | None, _option("HTML", "Also backtest, and write a page that works offline.")
    ] = None,
    origins: Annotated[int, _option("N", "How many origins the report tests from.")] = 3,
    show: Annotated[
        str | None, _option("ENTITY", "The entity that the report opens on, as in 25 or north,25.")
    ] = None,
    save: Annotated[
        Path | None, _option("FITTED", "Also save the forecaster, as JSON, for ht.load.")
    ] = None,
    reading: dict[str, Any],
) -> None:
    """Forecast each entity's next rows."""
    from hitherto.forecasting.backtest import ForecastEvaluation
    from hitherto.forecasting.forecaster import Forecaster
    from hitherto.forecasting.report import entity_named
    from hitherto.io.data_files import Expected
    from hitherto.io.frames import Frame
    from hitherto.io.overwriting import check_outputs
    from hitherto.io.write import check_output

    if plan is None and source:
        raise typer.BadParameter(
            "only a plan file can read a source. Give one with --plan, in place of --target.",
            param_hint="--source",
        )
    if plan is None and target is None:
        raise typer.BadParameter("give --target, or a plan file with --plan.")
    if show is not None and report is None:
        raise typer.BadParameter("it is for the page that --report writes.", param_hint="--show")
    if plan is not None and (target or time or by or known or freq != "auto"):
        raise typer.BadParameter("the plan file says what each column is.", param_hint="--plan")
    shares, given, steps = _shares(quantiles), parse_sources(source), counted(ahead) or 0
    check_output(output)
    check_outputs([output, report, save], [data, future, plan, *paths_of(given)])
    with in_command_words(), _in_options():
        if plan is not None:
            written_plan, written = load_plan_file(plan)
            rows, _, sources = read_tables(written_plan, written, data, None, given, reading)
            forecaster = Forecaster(written_plan, steps)
        else:
            assert target is not None
            asked = Question.typed(data, reading, target, time, by, None, known, None, None, {})
            rows, sources, roles = asked.frame, {}, asked.roles
            named = roles["time"] or None, roles["by"], roles["known"]
            forecaster = Forecaster.default(rows, target, steps, *named, freq=counted(freq))
            forecaster.plan.reading = asked.reading
        # What the report cannot do is refused before the fit, and before any file is written.
        band, entity, result = shares if len(shares) > 1 else [0.1, 0.9], None, None
        if report:
            untrained = forecaster._untrained(Frame(rows), sources)
            entity = None if show is None else entity_named(untrained, show)
            result = ForecastEvaluation(untrained, origins, None, band)
        forecaster.fit(rows, sources=sources)
        expected, later = Expected.fitted(forecaster._fitted.graph), None
        if future is not None:
            later = expected.open(future, None, forecaster.plan.reading).read()
        coming = forecaster._fitted.forecast(later, band)[1] if report else None
        write_features(forecaster.predict(later, shares), output)
        if save:
            forecaster.save(save)
            typer.echo(f"Saved the forecaster as {save}.")
        if report and result:
            _write_report(result, coming, entity, report)


def _write_report(
    result: "ForecastEvaluation", coming: "Forecast | None", entity: int | None, path: Path
) -> None:
    from hitherto.forecasting.report import report
    from hitherto.io.atomic import atomic

    page = report(result, coming, entity)
    with atomic(path) as temporary:
        temporary.write_text(page.html(), "utf-8")
    scores, naive = result.scores, result.baseline
    typer.echo(
        f"Wrote {path}: in a backtest, the mean absolute error is {scores['mae']:.4g}, and the "
        f"seasonal naive's {naive['mae']:.4g}."
    )


def _shares(typed: list[str] | None) -> list[float]:
    from hitherto.forecasting.bands import parse_quantiles

    try:
        return parse_quantiles(map(float, listed(typed) or ()))
    except ValueError:
        raise typer.BadParameter(
            "give shares between 0 and 1, as in 0.1,0.9.", param_hint="--quantiles"
        ) from None


@contextmanager
def _in_options() -> Iterator[None]:
    try:
        yield
    except HithertoError as error:
        for written, typed in _WORDS.items():
            error.args = (re.sub(written, typed, str(error)),)
        raise
