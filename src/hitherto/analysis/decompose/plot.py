"""The picture of a decomposition."""

import html

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from hitherto.analysis.decompose.fit import Fit

# A browser stays quick with this many in a trace.
MAX_POINTS = 10_000
_POINTS, _FIT, _TREND = "#8a94a0", "#1f6fd0", "#d9730d"


def draw(fit: Fit, name: str) -> go.Figure:
    """The whole span above, and its last period below."""
    moments, values, season = fit.moments, fit.values, fit.season
    period = np.timedelta64(season.nanos[0] // 1000, "us")
    first, last = moments.min(), moments.max()
    zoom_start = max(first, last - period)
    figure = make_subplots(2, subplot_titles=["All rows", "The last period"], vertical_spacing=0.12)
    for row, start in enumerate((first, zoom_start), 1):
        shown = np.flatnonzero(moments >= start)
        if len(shown) > MAX_POINTS:
            figure.layout.annotations[row - 1].text += f" ({MAX_POINTS:,} of {len(shown):,} points)"
            # Every k-th point could fall at the same place in each period.
            shown = np.random.default_rng(0).choice(shown, MAX_POINTS, replace=False)
        cycles = (last - start) / period * season.harmonics
        steps = int(np.clip(24 * cycles, 400, 4 * MAX_POINTS))
        grid = start + (last - start) * np.linspace(0, 1, steps)
        trend, seasonal = fit.curves(grid)
        dots = {"color": _POINTS, "size": 4 if len(shown) > 400 else 6, "opacity": 0.6}
        traces = [
            go.Scatter(
                x=moments[shown], y=values[shown], name="values", mode="markers", marker=dots
            ),
            go.Scatter(x=grid, y=trend + seasonal, name="fit", line={"color": _FIT, "width": 1.5}),
            go.Scatter(x=grid, y=trend, name="trend", line={"color": _TREND, "width": 2}),
        ]
        if steps < 4 * cycles:  # Too many cycles to draw: a line would show false, slow waves.
            del traces[1]
        for trace in traces:
            figure.add_trace(trace.update(legendgroup=trace.name, showlegend=row == 2), row, 1)
    shade = {"fillcolor": _FIT, "opacity": 0.08, "line_width": 0}
    figure.add_vrect(str(zoom_start), str(last), row=1, col=1, **shade)
    # Plotly reads tags in text, so a column's name must be escaped.
    figure.update_yaxes(title_text=html.escape(name, quote=False))
    amplitude, _, error, _ = fit.polar()[:, 0]
    size = f"{season.harmonics} harmonics"
    if season.harmonics == 1:
        size = f"amplitude {_short(amplitude)} ± {_short(error)}"
    title = (
        f"A trend of degree {fit.degree} and a {season.periods[0]} season of {size}; "
        f"R² = {fit.r2:.3f}"
    )
    return figure.update_layout(title_text=title, template="plotly_white", height=700)


def _short(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
