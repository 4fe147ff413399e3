"""What the sensor steps see: a spectrogram, and the patterns that tell most."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import plotly.graph_objects as go

from hitherto.analysis.report import style
from hitherto.analysis.report.page import Drawn, Panel
from hitherto.analysis.report.profiles import input_fields
from hitherto.analysis.report.style import figure, plain
from hitherto.analysis.report.tables import Bar, Bars, Label
from hitherto.analysis.report.view import View
from hitherto.columns.blocks import unpack
from hitherto.graph.binding import Context, Historic
from hitherto.graph.node import Node
from hitherto.kernels.arrays import Floats, Ints
from hitherto.steps.history.patterns import Patterns
from hitherto.steps.history.spectrum import Spectrum
from hitherto.time.spans import SECOND

_MOST_WINDOWS, _MOST_FREQUENCIES, _MOST_VALUES = 500, 100, 1 << 22
_MOST_PATTERNS, _PATTERN_CELLS = 12, 1 << 26


def spectrograms(view: View) -> Iterator[Panel]:
    # Steps that differ only in what they give see the same windows.
    bounded = [node for node in view.nodes(Spectrum) if _window_rows(view, node)]
    alike = {(node.inputs[0], node.reaches[0]): node for node in bounded}
    for node in alike.values():
        name = input_fields(node)[0].name
        draw = partial(_spectrogram, view, node)
        yield Panel(f"spectrogram {name}", f"Spectrogram of {name}", draw, 6)


def patterns(view: View) -> Iterator[Panel]:
    for node in view.nodes(Patterns):
        if node.fields:
            yield Panel(
                "patterns", "The patterns that tell most", partial(_patterns, view, node), 6
            )


def _window_rows(view: View, node: Node) -> int:
    """0 for "all", whose windows have no frequencies in common."""
    assert isinstance(node.step, Spectrum)
    return node.step.window_rows(view.graph.schema.grid) or 0


def _spectrogram(view: View, node: Node) -> Drawn:
    step, length = node.step, _window_rows(view, node)
    assert isinstance(step, Spectrum)
    rows = _one_entity(view, min(_MOST_WINDOWS, max(_MOST_VALUES // length, 2)))
    amplitudes = _amplitudes(view, node, rows)
    if not (amplitudes > 0).any():
        return None, "No window of the first test entity is complete and varies."
    rate = step.rate or (SECOND / node.state["interval"] if node.state else 1.0)
    bands = np.array_split(np.arange(len(amplitudes)), min(len(amplitudes), _MOST_FREQUENCIES))
    strongest = np.maximum.reduceat(amplitudes, [band[0] for band in bands])
    decibels = 20 * np.log10(np.maximum(strongest / np.nanmax(strongest), 1e-9))
    moments = view.moments(rows)
    cells = go.Heatmap(
        x=moments,
        y=[(band.mean() + 1) * rate / length for band in bands],
        z=decibels.astype(np.float32),
        zmin=float(np.clip(np.nanquantile(decibels, 0.1), -80, -20)),
        zmax=0,
        colorscale="Magma",
        colorbar={"thickness": 8, "outlinewidth": 0, "ticksuffix": " dB"},
    )
    unit = "Hz" if step.rate or node.state else "cycles per row"
    drawn = figure(
        cells,
        x="" if moments.dtype.kind == "M" else ", ".join(view.graph.roles.time) or "row",
        y=unit,
    )
    drawn.update_layout(yaxis_domain=[0, 0.86], xaxis_showgrid=False, yaxis_showgrid=False)
    drawn.update_layout(yaxis2={"domain": [0.88, 1], "visible": False})
    actual, classes = view.target.values[rows], view.target.classes
    for colour, place in enumerate(np.unique(actual).astype(int) if classes else ()):
        marker = {
            "symbol": "line-ns",
            "size": 12,
            "line": {"width": 3, "color": style.colour_of(colour)},
        }
        at, name = moments[actual == place], plain(classes[place])
        drawn.add_scatter(
            x=at, y=[0] * len(at), yaxis="y2", mode="markers", marker=marker, name=name
        )
    if not classes:
        drawn.add_scatter(
            x=moments, y=actual, yaxis="y2", line_width=1, name=plain(view.target.name)
        )
    drawn.update_xaxes(range=moments[[0, -1]].tolist())
    whose = " of one entity" * bool(view.graph.roles.by)
    return drawn.update_layout(showlegend=True), (
        f"{len(rows):,} test windows{whose}, with {view.target.name} above. Brighter is stronger."
    )


def _one_entity(view: View, most: int) -> Ints:
    """Evenly spaced test rows, in order, of the entity that has most."""
    timeline = view.backtest.cutter.timeline
    positions = np.sort(timeline.rank[view.trial.split.test])
    entities = timeline.groups_at(positions[positions >= 0])
    own = positions[positions >= 0][entities == np.bincount(entities).argmax()]
    return timeline.rows_at(own[:: -(-len(own) // most)])


def _amplitudes(view: View, node: Node, rows: Ints) -> Floats:
    """What the same step gives when asked for amplitudes: one row per frequency."""
    step = node.step
    assert isinstance(step, Spectrum)
    length = _window_rows(view, node)
    twin = Spectrum(step.inputs[0], length, "amplitudes", step.rate, taper=step.taper)
    context = Context((node.inputs[0].fields[:1],), node.reaches, view.graph.schema.time, "frame")
    bound, (columns, queries) = twin.bind(context, node.state), view.rows(rows).part(node)
    assert isinstance(bound, Historic)
    assert queries is not None
    return np.array(unpack(bound.compute(queries, columns[:1])))


def _patterns(view: View, node: Node) -> Drawn:
    supports = np.array(node.state["supports"])
    if len(supports) * len(view.sample) <= _PATTERN_CELLS:
        links = list(map(view.link, view.values(node)))
        order, chosen = np.argsort([-link[0] for link in links]), "closest to the target"
    else:
        links = [(0.0, "")] * len(supports)
        order, chosen = (-supports).argsort(), "commonest"
    shown = order[:_MOST_PATTERNS]
    bars = []
    for place in shown:
        text, link = node.fields[place].note.rpartition("; support")[0], links[place][1]
        label = Label(text, f"goes with {link}" * bool(link))
        bars.append(Bar(label, supports[place], f"{supports[place]:.0%}"))
    return Bars(bars), (
        f"The {len(shown)} {chosen} of {len(supports):,} patterns, and the share of training "
        "windows that hold each."
    )
