"""The report on a forecaster's backtest."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go

from hitherto.analysis.report import errors, style
from hitherto.analysis.report.bins import means_by, on_axis
from hitherto.analysis.report.comparison import Comparison
from hitherto.analysis.report.page import Drawn, Page, Panel, Score, Section, Summary
from hitherto.analysis.report.style import figure, number, plain
from hitherto.analysis.report.tables import Label, PageTable, Row
from hitherto.columns.categories import as_categories
from hitherto.columns.columns import take
from hitherto.errors import ColumnError, count_of, did_you_mean, shorten
from hitherto.forecasting.fitted import FittedForecaster
from hitherto.forecasting.future import known_columns
from hitherto.forecasting.results import ForecastResults
from hitherto.forecasting.trained import Forecast
from hitherto.kernels.arrays import Array, Ints

# The entities that the plot of the series offers, and that the table of scores lists.
_OFFERED, _LISTED = 60, 300
# The most rows that are drawn of one series, and the longest name in the plot's menu.
_DRAWN, _MENU_WIDTH = 2000, 20
_BAND = "rgba(31, 111, 208, 0.2)"
# Past these, a band's coverage and a bias are worth a caution.
_OFF_COVERAGE, _BIASED = 0.06, 0.05


def report(
    result: ForecastResults, coming: Forecast | None = None, entity: int | None = None
) -> Page:
    """`coming` is a forecast from the table's end. The page opens on `entity`, or the largest."""
    tested, fitted = result.tested, result.forecaster
    own, naive = (np.abs(guess - tested.actual) for guess in (tested.forecast, tested.naive))
    found = errors.Errors("mean absolute error", own, naive, tested.actual, tested.forecast)
    largest = (-np.bincount(result.entities, np.abs(tested.actual))).argsort(kind="stable")
    first = [] if entity is None else [entity]
    offered = list(dict.fromkeys(first + largest[:_OFFERED].tolist()))
    lead = Panel(
        "forecast", "Past, forecast and band", partial(_series, result, coming, offered), 3
    )
    moments = on_axis(fitted.panel.time.like(fitted.panel.time.ticks[tested.rows]))
    sections = [
        Section("Where is it wrong?", [(_by_step_and_entity(result, found), 2)]),
        Section("When is it wrong?", [(errors.over_time(found, moments), 4)]),
    ]
    sections = sections if moments.dtype.kind == "M" else sections[:1]
    return Page(partial(_summary, result, found), lead, sections)


def entity_named(fitted: FittedForecaster, name: str) -> int:
    """The entity whose keys, with commas between them, are this text."""
    names = [each.replace(", ", ",") for each in _names(fitted, np.arange(len(fitted.panel)))]
    if (wanted := name.replace(", ", ",")) not in names:
        raise ColumnError(f"There is no entity {shorten(name)!r}. {did_you_mean(wanted, names)}")
    return names.index(wanted)


def _names(fitted: FittedForecaster, entities: Ints) -> list[str]:
    panel = fitted.panel
    keys = (take(panel.table.columns[name], panel.lasts[entities]) for name in _by(fitted))
    found = map(as_categories, keys)
    levels = ([c.levels[k] if k >= 0 else "missing" for k in c.codes.tolist()] for c in found)
    return [", ".join(map(str, own)) for own in zip(*levels, strict=True)] or [panel.target]


def _by(fitted: FittedForecaster) -> tuple[str, ...]:
    return fitted.graph.roles.by


def _series(result: ForecastResults, coming: Forecast | None, entities: list[int]) -> Drawn:
    fitted, shares = result.forecaster, result.shares
    curves = [_curves(result, coming, entity) for entity in entities]
    band = f"{shares[0]:.0%} to {shares[-1]:.0%}" if len(shares) > 1 else None
    styles: list[dict[str, Any]] = [
        {"name": band, "fill": "toself", "fillcolor": _BAND, "hoverinfo": "skip"}
        | {"line": {"color": style.SKY, "width": 0}, "showlegend": bool(band)},
        {"name": "actual", "line": {"color": style.INK, "width": 1}},
        {"name": "forecast", "line": {"color": style.BLUE, "width": 2}},
    ]
    mode = "lines" if fitted.trained.strategy.ahead > 1 else "lines+markers"
    traces = (
        go.Scatter(x=x, y=y, mode=mode, **own)
        for (x, y), own in zip(curves[0], styles, strict=True)
    )
    drawn = figure(*traces, y=fitted.panel.target, height=300)
    caption = "Each forecast was made without the values after its origin."
    caption += " The last goes on from the end of the table." * (coming is not None)
    if not _by(fitted):
        return drawn, caption
    buttons = [
        {"label": plain(name, _MENU_WIDTH), "method": "restyle"}
        | {"args": [{"x": [x for x, _ in own], "y": [y for _, y in own]}]}
        for name, own in zip(_names(fitted, np.array(entities)), curves, strict=True)
    ]
    menu = {"buttons": buttons, "x": 0, "xanchor": "left", "y": 1.02, "yanchor": "bottom"}
    some = f", among the {_OFFERED} largest" * (len(fitted.panel) > len(entities))
    caption = f"Choose by {', '.join(_by(fitted))}{some}. {caption}"
    return drawn.update_layout(updatemenus=[menu | {"bgcolor": "white"}]), caption


def _curves(
    result: ForecastResults, coming: Forecast | None, entity: int
) -> list[tuple[list[Any], list[Any]]]:
    """The x and y of the band, the actual values and the forecasts. None parts two forecasts."""
    panel, tested = result.forecaster.panel, result.tested
    ahead, own = result.forecaster.trained.strategy.ahead, result.entities == entity

    def times(rows: Ints, steps: Ints | int = 0) -> Array:
        moments = on_axis(panel.later(rows, steps))
        return np.datetime_as_string(moments, "auto") if moments.dtype.kind == "M" else moments

    pieces = [
        (times(tested.rows[rows]), tested.forecast[rows], tested.quantiles[rows].T)
        for rows in (own & (tested.splits == split) for split in np.unique(tested.splits[own]))
    ]
    if coming is not None:
        rows = slice(entity * ahead, (entity + 1) * ahead)
        later = times(panel.lasts[entity].repeat(ahead), np.arange(1, ahead + 1))
        pieces.append((later, coming.values[rows], coming.quantiles[:, rows]))
    band: tuple[list[Any], list[Any]] = [], []
    line: tuple[list[Any], list[Any]] = [], []
    for x, values, quantiles in pieces:
        line[0].extend([*x.tolist(), None])
        line[1].extend([*values.tolist(), None])
        if len(quantiles) > 1:
            band[0].extend([*x.tolist(), *x[::-1].tolist(), None])
            band[1].extend([*quantiles[0].tolist(), *quantiles[-1, ::-1].tolist(), None])
    stop = panel.offsets[entity + 1]
    length = min(own.sum() + max(2 * ahead, 3 * result.season, 12), _DRAWN)
    shown = np.arange(max(stop - length, panel.offsets[entity]), stop)
    return [band, (times(shown).tolist(), panel.y[shown].tolist()), line]


def _by_step_and_entity(result: ForecastResults, found: errors.Errors) -> Iterator[Panel]:
    yield Panel("error by step", "Error by step", partial(_by_step, result.tested.steps, found), 3)
    if by := ", ".join(_by(result.forecaster)):

        def name(entity: int) -> str:
            return _names(result.forecaster, np.array([entity]))[0]

        entities, codes = np.unique(result.entities, return_inverse=True)
        draw = partial(errors.worst, found, codes, lambda code: name(int(entities[code])), by)
        yield Panel("worst entities", f"The worst by {by}", draw, 3)


def _by_step(steps: Ints, found: errors.Errors) -> Drawn:
    used, codes = np.unique(steps, return_inverse=True)
    own, naive = means_by(codes, found.losses), means_by(codes, found.baseline)
    mode = "lines" if len(used) > 12 else "lines+markers"
    drawn = figure(
        go.Scatter(x=used, y=own, name="model", mode=mode, line_color=style.BLUE),
        go.Scatter(x=used, y=naive, name="seasonal naive", mode=mode, line_color=style.GREY),
        x="steps ahead",
        y=found.name,
    )
    caption = f"The model is ahead at {(own < naive).sum()} of {count_of(len(used), 'step')}."
    return drawn.update_yaxes(rangemode="tozero").update_xaxes(tickformat="d"), caption


def _summary(result: ForecastResults, found: errors.Errors) -> Summary:
    fitted, tested, scores, naive = result.forecaster, result.tested, result.scores, result.baseline
    panel, trained, grid = fitted.panel, fitted.trained, fitted.panel.time.grid
    comparison = Comparison.of(found.losses, found.baseline, panel.time.ticks[tested.rows])
    formats = {
        "mae": ("Mean absolute error", number),
        "wape": ("Error as a share of the total", "{:.1%}".format),
        "bias": ("Forecast total against actual", "{:+.1%}".format),
    }
    cards = [
        Score(title, spell(scores[name]), f"baseline {spell(naive[name])}")
        for name, (title, spell) in formats.items()
        if np.isfinite(scores[name])
    ]
    if "coverage" in scores:
        aim = result.shares[-1] - result.shares[0]
        cards.append(Score("Inside the band", f"{scores['coverage']:.0%}", f"aim {aim:.0%}"))
    ticks, ahead = panel.time.ticks[tested.rows], grid.span_of(trained.strategy.ahead)
    first, last = (panel.time.spell(tested.rows[at]) for at in (ticks.argmin(), ticks.argmax()))
    origins = count_of(int(tested.splits[-1]) + 1, "origin")
    model = "a linear forecast, boosted trees and smoothing"
    model = model if trained.regressor is None else shorten(repr(trained.regressor), 120)
    return Summary(
        title=f"Forecasting {shorten(panel.target, 100)}, "
        f"{ahead if grid.step else count_of(ahead, 'step')} ahead",
        verdict=comparison.verdict("error"),
        mood=comparison.mood,
        evidence=comparison.evidence(result.baseline_name),
        scores=cards,
        facts=[
            ("Tested on", f"{count_of(len(ticks), 'row')} from {first} to {last}, from {origins}"),
            ("Series", f"{len(panel):,}, with {count_of(panel.table.n, 'row')}"),
            ("Model", f"{model}, fitted afresh at each origin"),
        ],
        cautions=list(_cautions(result, found)),
        appendix=[_entities(result)] if _by(fitted) else [],
    )


def _cautions(result: ForecastResults, found: errors.Errors) -> Iterator[tuple[str, str]]:
    scores, shares = result.scores, result.shares
    if (
        "coverage" in scores
        and abs(off := scores["coverage"] - shares[-1] + shares[0]) > _OFF_COVERAGE
    ):
        yield (
            f"The band is too {'wide' if off > 0 else 'narrow'}",
            f"It held {scores['coverage']:.0%} of the actual values, and should hold "
            f"{shares[-1] - shares[0]:.0%}.",
        )
    if abs(bias := scores["bias"]) > _BIASED:
        yield (
            f"The forecasts run {'high' if bias > 0 else 'low'}",
            f"Their total is {abs(bias):.0%} {'above' if bias > 0 else 'below'} the actual one.",
        )
    behind = means_by(result.entities, found.losses) > means_by(result.entities, found.baseline)
    if behind.any() and (count := len(np.unique(result.entities))) > 1:
        yield (
            "The baseline wins in places",
            f"It does better on {behind.sum():,} of {count:,} series.",
        )
    if known := known_columns(result.forecaster.graph):
        yield (
            "Known columns were taken as they turned out",
            f"If the plans for {shorten(', '.join(known), 200)} change, the error will be larger.",
        )


def _entities(result: ForecastResults) -> tuple[str, PageTable]:
    table, entities = result.by_entity, np.unique(result.entities)
    shown = (-table["mae"].to_numpy()).argsort(kind="stable")[:_LISTED]
    cells = zip(
        *(style.aligned(table[n].gather(shown).to_list()) for n in ("mae", "naive_mae")),
        strict=True,
    )
    names = _names(result.forecaster, entities[shown])
    rows = [Row(Label(name), list(own)) for name, own in zip(names, cells, strict=True)]
    which = "each series" if len(shown) == len(entities) else f"the {_LISTED} worst series"
    heads = ["Model", "Seasonal naive"]
    return f"The error of {which}", PageTable(
        ", ".join(_by(result.forecaster)), heads, rows, _LISTED
    )
