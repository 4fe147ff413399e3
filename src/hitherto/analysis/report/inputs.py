"""What the features are made from: how far back they read, and how much is missing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from hitherto.analysis.report import style
from hitherto.analysis.report.labels import column_label
from hitherto.analysis.report.page import Drawn, Panel
from hitherto.analysis.report.profiles import input_fields
from hitherto.analysis.report.tables import Bar, Bars, Label
from hitherto.analysis.report.view import View
from hitherto.columns.columns import is_missing
from hitherto.graph.binding import Historic
from hitherto.graph.expressions import PlanTime
from hitherto.graph.node import Node, columns_of, descend
from hitherto.steps.tabular.fill import Fill
from hitherto.time.spans import DAY, MAX_YEARS, Span
from hitherto.time.windows import Forward, Point, Reach

_MOST_LINES, _MOST_BARS, _BARS_IN_SIGHT = 60, 60, 6
# Stands for all later rows.
_ALL = Span(months=48 * MAX_YEARS)


class ReadSpan(NamedTuple):
    """From `near` to `far` before a row's own time; with no `far`, to the first row.

    What lies ahead is a negative span.
    """

    near: Span
    far: Span | None

    def behind(self, inner: "ReadSpan") -> "ReadSpan":
        far = None if self.far is None or inner.far is None else self.far + inner.far
        return ReadSpan(self.near + inner.near, far)


def panels(view: View) -> Iterator[Panel]:
    yield Panel("timeline", "What each feature reads", partial(_timeline, view), 4)
    yield Panel("missing", "Missing values", partial(_missing, view))


def _missing(view: View) -> Drawn:
    shares, outputs, missing = {}, {}, view.trial.design.missing
    for node, span in view.spans.items():
        for place in missing[span].nonzero()[0].tolist():
            name = view.graph.fields[span.start + place].name
            shares[name], outputs[name] = missing[span][place], (node, place)
    for node in view.nodes(Fill):
        for field, column in zip(input_fields(node), view.inputs(node), strict=True):
            shares[field.name] = is_missing(column).mean()
    timed = (t for t in view.backtest.tables.values() if t.time is not None and t.n)
    for table in (view.table, *timed):
        shares |= {name: is_missing(column).mean() for name, column in table.columns.items()}
    shares[view.target.name] = 1 - view.target.present.mean()
    lacking = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    if not lacking:
        return None, "No feature, and no column that they read, has a missing value."
    bars = []
    for name in lacking[:_MOST_BARS]:
        note = f"{shares[name]:.1%}" if shares[name] >= 0.0005 else "<0.1%"
        label = column_label(view, *outputs[name]) if name in outputs else Label(name)
        bars.append(Bar(label, shares[name], note, style.ORANGE))
    some = f" These are the worst of {len(lacking):,}." * (len(lacking) > _MOST_BARS)
    caption = f"In the tables' columns, and in features' training rows before any filling.{some}"
    return Bars(bars, _BARS_IN_SIGHT), caption


def _timeline(view: View) -> Drawn:
    if not (view.graph.history_nodes or view.graph.source_nodes):
        return None, "No feature reads an earlier row."
    every = list(_lines(view))
    lines, horizon, bars = every[:_MOST_LINES], view.graph.roles.horizon, []
    ends = {end for _, stretch in lines for end in stretch if end is not None}
    # Ends are evenly spaced, since a plan may read both a minute and a year back.
    sizes = sorted(set(map(_size, [*ends, Span()])))
    now = sizes.index(_size(Span()))
    places = {size: now - k for k, size in enumerate(sizes)}
    for label, (near, far) in lines:
        if far is None:
            note = f"{_spell(near)} and more"
        else:
            span = (far, near) if _is_ahead(near) else (near, far)
            note = " to ".join(dict.fromkeys(map(_spell, span)))
        first = now - len(places) if far is None else places[_size(far)]
        colour = style.BLUE if (near or far != near) and not _is_ahead(near) else style.GREEN
        bars.append(Bar(label, first, note, colour, places[_size(near)]))
    caption = "How long before the row's own time" + ", which is on the right" * (not now)
    caption += ". Not to scale."
    if horizon:
        caption += f" Of the last {horizon}, only what is planned is known."
    if len(lines) < len(every):
        caption += f" These are the first {len(lines)} of {len(every):,}."
    return Bars(bars), caption


def _lines(view: View) -> Iterator[tuple[Label, ReadSpan]]:
    """The columns read at the row itself, then the history columns that read alike."""
    graph = view.graph
    outermost = list(descend(graph.outputs, past_history=False))
    own = [node.column for node in outermost if node.column]
    if any(isinstance(node.step, PlanTime) for node in outermost):
        own = [*graph.roles.time, *own]
    if own:
        yield Label(", ".join(dict.fromkeys(own[:100]))), ReadSpan(Span(), Span())
    alike: dict[tuple[object, ReadSpan], list[tuple[Node, int]]] = {}
    for node in (node for node in outermost if node.reaches):
        assert isinstance(node.bound, Historic)
        reads, read = node.bound.reads, (node.source, *columns_of(node.reads))
        whole, inner = _stretch(node), _hull(list(map(_stretch, node.inputs)))
        for place in range(len(node.fields)):
            stretch = _of_reach(reads[place]).behind(inner) if reads else whole
            alike.setdefault((read, stretch), []).append((node, place))
    for (_, stretch), (first, *rest) in alike.items():
        text, detail = column_label(view, *first)
        yield Label(text, detail + f" and {len(rest):,} more" * bool(rest)), stretch


def _stretch(node: Node) -> ReadSpan:
    inner = _hull(list(map(_stretch, node.inputs)))
    return _hull(list(map(_of_reach, node.reaches))).behind(inner)


def _of_reach(reach: Reach) -> ReadSpan:
    delay = reach.delay.longest
    if isinstance(reach, Point):
        back = reach.back + delay if reach.from_known else reach.back
        return ReadSpan(back, back)
    if isinstance(reach, Forward):
        return ReadSpan((reach.over or _ALL) * -1, Span())
    if reach.rows:
        near = delay or Span(rows=int(reach.delay.strict or not reach.current))
        return ReadSpan(near, near + Span(rows=reach.rows - 1))
    return ReadSpan(delay, None if reach.over is None else delay + reach.over)


def _hull(stretches: list[ReadSpan]) -> ReadSpan:
    fars = [far for _, far in stretches if far is not None]
    far = max(fars, key=_size, default=Span()) if len(fars) == len(stretches) else None
    return ReadSpan(min((near for near, _ in stretches), key=_size, default=Span()), far)


def _size(span: Span) -> tuple[int, int]:
    return span.usual_nanos, span.rows


def _is_ahead(span: Span) -> bool:
    return _size(span) < _size(Span())


def _spell(span: Span) -> str:
    if _is_ahead(span):
        return (
            "any time ahead" if span.months <= -_ALL.months // 2 else f"{_spell(span * -1)} ahead"
        )
    if span.days:  # A window of 7d behind a horizon of 24h reaches 8d, rather than 7d24h.
        span = replace(span, days=span.days + span.nanos // DAY, nanos=span.nanos % DAY)
    if span.is_clock and span.rows:
        return f"{span} and {Span(rows=span.rows)}"
    return str(span) if span else "0"
