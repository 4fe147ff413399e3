"""What the features are made from: how far back they read, and how much is missing."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import plotly.graph_objects as go

from hitherto.analysis.report import style
from hitherto.analysis.report.profiles import input_fields
from hitherto.analysis.report.style import Panel, figure, plain
from hitherto.analysis.report.view import View
from hitherto.columns.columns import is_missing
from hitherto.graph.binding import Historic
from hitherto.graph.node import Node, descend
from hitherto.steps.tabular.fill import Fill
from hitherto.time.spans import Span
from hitherto.time.windows import Point, Reach

_MOST_LINES, _MOST_BARS = 30, 15


class Stretch(NamedTuple):
    """From `near` to `far` before a row's own time; with no `far`, to the first row."""

    near: Span
    far: Span | None

    def behind(self, inner: "Stretch") -> "Stretch":
        far = None if self.far is None or inner.far is None else self.far + inner.far
        return Stretch(self.near + inner.near, far)


def panels(view: View) -> Iterator[Panel]:
    yield Panel("timeline", "What each feature reads", partial(_timeline, view), 4)
    yield Panel("missing", "Missing values", partial(_missing, view))


def _missing(view: View) -> tuple[go.Figure | None, str]:
    names = (field.name for field in view.graph.fields)
    shares = dict(zip(names, view.trial.design.missing.tolist(), strict=True))
    for node in view.nodes(Fill):
        for field, column in zip(input_fields(node), view.inputs(node), strict=True):
            shares[field.name] = is_missing(column).mean()
    for name, column in view.table.columns.items():
        shares[name] = is_missing(column).mean()
    shares[view.target.name] = 1 - view.target.present.mean()
    lacking = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    if not lacking:
        return None, "No feature, and no column that they read, has a missing value."
    values = [shares[name] for name in lacking[:_MOST_BARS]]
    notes = [f"{share:.1%}" if share >= 0.0005 else "<0.1%" for share in values]
    drawn = style.bars(lacking[:_MOST_BARS], values, notes, style.ORANGE, longest=24)
    drawn.update_traces(textposition="auto")  # The card is too narrow for notes beyond the bars.
    some = f" These are the worst of {len(lacking):,}." * (len(lacking) > _MOST_BARS)
    caption = f"In the table's columns, and in features' training rows before any filling.{some}"
    return drawn.update_xaxes(tickformat=".1~%", nticks=4), caption


def _timeline(view: View) -> tuple[go.Figure | None, str]:
    if not view.graph.history_nodes:
        return None, "No feature reads an earlier row."
    every = list(_lines(view))
    lines, horizon = every[:_MOST_LINES], view.graph.roles.horizon
    ends = {end for _, stretch in lines for end in stretch if end is not None}
    # Marks are evenly spaced, since a plan may read both a minute and a year back.
    marks = {_size(end): end for end in (*ends, horizon, Span())}
    places = {size: -place for place, size in enumerate(sorted(marks))}
    labels = [_spell(marks[size]) for size in places]
    labels += ["all"] * any(stretch.far is None for _, stretch in lines)
    drawn = figure(x="before the row's own time", height=style.rows_height(len(lines)) + 30)
    for row, (name, (near, far)) in enumerate(lines):
        x = [places[_size(near)], 1 - len(labels) if far is None else places[_size(far)]]
        colour = style.BLUE if near or far != near else style.GREEN
        drawn.add_scatter(
            x=x,
            y=[row, row],
            mode="lines+markers",
            line={"color": colour, "width": 10},
            marker={"color": colour, "size": 10},
            hovertext=plain(name, 300),
            hoverinfo="text",
        )
    caption = "Not to scale. A dot is one row and a bar is a window."
    if horizon:
        start = places[_size(horizon)]
        drawn.add_vrect(start, 0, fillcolor=style.ORANGE, opacity=0.1, line_width=0, layer="below")
        drawn.add_vline(start, line={"color": style.ORANGE, "width": 1.5})
        note = {"text": "prediction made", "font_color": style.ORANGE, "showarrow": False}
        drawn.add_annotation(x=start, y=1, yref="paper", yanchor="bottom", **note)
        caption += " In the shaded horizon, only what is planned is known."
    if len(lines) < len(every):
        caption += f" These are the first {len(lines)} of {len(every):,}."
    drawn.update_xaxes(
        tickvals=[-place for place in range(len(labels))],
        ticktext=labels,
        range=[min(0.7 - len(labels), -1), 0.3],
    )
    drawn.update_yaxes(style.row_labels([name for name, _ in lines], 50))
    return drawn.update_layout(showlegend=False), caption


def _lines(view: View) -> Iterator[tuple[str, Stretch]]:
    """The columns read at the row itself, then the history columns that read alike."""
    graph = view.graph
    own = [node.column for node in descend(graph.outputs, past_history=False) if node.column]
    if any(not node.inputs and not node.column and not node.reaches for node in graph.nodes):
        own = [*graph.roles.time, *own]
    if own:
        yield ", ".join(dict.fromkeys(own[:100])), Stretch(Span(), Span())
    alike: dict[tuple[frozenset[str], Stretch], list[str]] = {}
    for node in graph.history_nodes:
        assert isinstance(node.bound, Historic)
        reads = node.bound.reads
        whole, inner = _stretch(node), _hull(list(map(_stretch, node.inputs)))
        for place, field in enumerate(node.fields):
            stretch = _of_reach(reads[place]).behind(inner) if reads else whole
            alike.setdefault((node.columns, stretch), []).append(field.name)
    for (_, stretch), names in alike.items():
        yield names[0] + f" and {len(names) - 1:,} more" * (len(names) > 1), stretch


def _stretch(node: Node) -> Stretch:
    inner = _hull(list(map(_stretch, node.inputs)))
    return _hull(list(map(_of_reach, node.reaches))).behind(inner)


def _of_reach(reach: Reach) -> Stretch:
    delay = reach.delay.longest
    if isinstance(reach, Point):
        back = reach.back + delay if reach.from_known else reach.back
        return Stretch(back, back)
    if reach.rows:
        near = delay or Span(rows=int(reach.delay.strict or not reach.current))
        return Stretch(near, near + Span(rows=reach.rows - 1))
    return Stretch(delay, None if reach.over is None else delay + reach.over)


def _hull(stretches: list[Stretch]) -> Stretch:
    fars = [far for _, far in stretches if far is not None]
    far = max(fars, key=_size, default=Span()) if len(fars) == len(stretches) else None
    return Stretch(min((near for near, _ in stretches), key=_size, default=Span()), far)


def _size(span: Span) -> tuple[int, int]:
    return span.usual_nanos, span.rows


def _spell(span: Span) -> str:
    if span.is_clock and span.rows:
        return f"{span} and {Span(rows=span.rows)}"
    return str(span) if span else "0"
