"""Gathers the plots, and writes them into one page that needs no network."""

import html
import json
from collections import Counter
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from hitherto.analysis.report import accuracy, cycles, inputs, profiles, signals, summary, texts
from hitherto.analysis.report.style import Panel, plain
from hitherto.analysis.report.view import View
from hitherto.errors import PlanError, did_you_mean

if TYPE_CHECKING:
    from hitherto.analysis.evaluate import Evaluation

# Each section's kinds of plot, and how many of each the page holds.
_SECTIONS = {
    "Do the features help?": [(accuracy.panels, 3)],
    "What each feature does": [
        (signals.spectrograms, 3),
        (signals.patterns, 3),
        (texts.panels, 6),
        (cycles.panels, 12),
        (profiles.categories, 24),
        (profiles.numbers, 6),
    ],
    "What they are made from": [(inputs.panels, 2)],
}
_PAGE_MARGIN = {"l": 8, "r": 8, "t": 24, "b": 8}


class Report:
    def __init__(self, result: "Evaluation") -> None:
        self.view = View(result)

    @cached_property
    def panels(self) -> dict[str, Panel]:
        """Every plot by name, including those for which the page has no room."""
        return {panel.name: panel for found in self._found.values() for panel in found}

    def plot(self, name: str) -> go.Figure:
        if name not in self.panels:
            raise PlanError(f"There is no plot {name!r}. {did_you_mean(name, self.panels)}")
        panel = self.panels[name]
        drawn, caption = panel.draw()
        if drawn is None:
            drawn = go.Figure(layout={"template": "none", "height": 100})
            drawn.update_xaxes(visible=False).update_yaxes(visible=False)
        title = {"text": plain(panel.title), "subtitle_text": plain(caption, 300), "x": 0.01}
        title |= {"y": 1, "yanchor": "top", "pad_t": 14}
        return drawn.update_layout(title=title, height=drawn.layout.height + 120, margin_t=100)

    def html(self) -> str:
        figures: list[Any] = []
        sections = []
        for heading, kinds in _SECTIONS.items():
            cards, left_out = [], 0
            for kind, most in kinds:
                cards += [_card(panel, figures) for panel in islice(self._found[kind], most)]
                left_out += max(len(self._found[kind]) - most, 0)
            sections.append({"heading": heading, "cards": cards, "left_out": left_out})
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader("hitherto.analysis.report", ""),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
        )
        return pages.get_template("page.html").render(
            summary.summarise(self.view), sections=sections, figures=figures, plotly=get_plotlyjs()
        )

    def inline(self) -> str:
        """In a frame of its own, the page and the notebook cannot restyle each other."""
        return (
            f'<iframe srcdoc="{html.escape(self.html())}" sandbox="allow-scripts allow-downloads" '
            'title="Hitherto report" style="width:100%;height:900px;border:0"></iframe>'
        )

    @cached_property
    def _found(self) -> dict[object, list[Panel]]:
        taken: Counter[str] = Counter()
        found: dict[object, list[Panel]] = {}
        for kind, _ in (pair for kinds in _SECTIONS.values() for pair in kinds):
            found[kind] = []
            for panel in kind(self.view):
                taken[panel.name] += 1
                repeat = f" ({taken[panel.name]})" * (taken[panel.name] > 1)
                found[kind].append(replace(panel, name=panel.name + repeat))
        return found


def _card(panel: Panel, figures: list[Any]) -> dict[str, Any]:
    drawn, caption = panel.draw()
    card = {"title": panel.title, "width": panel.width, "caption": caption, "height": 0}
    if drawn is not None:
        figures.append(json.loads(drawn.update_layout(margin=_PAGE_MARGIN).to_json()))
        card["height"] = drawn.layout.height
    return card
