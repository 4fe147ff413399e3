"""One page that needs no network: a summary, then sections of plots."""

import html
import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from hitherto.analysis.report.style import colour_of, plain, wrapped
from hitherto.analysis.report.tables import Bars, Lists, PageTable
from hitherto.errors import PlanError, did_you_mean, shorten

# A plot, and a sentence on how to read it. With no plot, the sentence says why not.
Drawn = tuple[go.Figure | Bars | Lists | PageTable | None, str]

_MARGIN = {"l": 8, "r": 16, "t": 12, "b": 8}
# Text past this length is no longer a label, and ends in dots.
_LONGEST_LABEL = 300


@dataclass(frozen=True)
class Panel:
    """One plot, not drawn until it is wanted."""

    name: str
    title: str
    draw: Callable[[], Drawn]
    # In sixths of a wide page.
    width: int = 2


class Section(NamedTuple):
    """`kinds` pairs some panels with how many of them the page has room for."""

    heading: str
    kinds: Sequence[tuple[Iterable[Panel], int]]


class Score(NamedTuple):
    name: str
    value: str
    note: str


@dataclass(frozen=True)
class Summary:
    """The words of a page. All but `appendix` are on its first screen."""

    title: str
    verdict: str
    # "good", "even" or "bad".
    mood: str
    # What the verdict rests on.
    evidence: str
    scores: Sequence[Score]
    facts: Sequence[tuple[str, str]]
    # What to distrust: a few words each, and then the reason.
    cautions: Sequence[tuple[str, str]]
    # Tables that open on a click, by their titles.
    appendix: Sequence[tuple[str, PageTable]] = ()


class Page:
    """A report. `lead` stands on the first screen, and `summarise` is called only for HTML."""

    def __init__(
        self, summarise: Callable[[], Summary], lead: Panel, sections: Sequence[Section]
    ) -> None:
        self._summarise, self._lead = summarise, lead
        # Every plot by name, including those for which the page has no room.
        self.panels = {lead.name: lead}
        self._sections: list[tuple[str, list[Panel], int]] = []
        taken = Counter([lead.name])
        for heading, kinds in sections:
            shown, left_out = [], 0
            for panels, most in kinds:
                for place, panel in enumerate(panels):
                    taken[panel.name] += 1
                    name = panel.name + f" ({taken[panel.name]})" * (taken[panel.name] > 1)
                    self.panels[name] = replace(panel, name=name)
                    shown += [panel] * (place < most)
                    left_out += place >= most
            self._sections.append((heading, shown, left_out))

    def plot(self, name: str) -> go.Figure:
        if name not in self.panels:
            raise PlanError(f"There is no plot {name!r}. {did_you_mean(name, self.panels)}")
        panel = self.panels[name]
        drawn, caption = panel.draw()
        if drawn is None:
            drawn = go.Figure(layout={"template": "none", "height": 100})
            drawn.update_xaxes(visible=False).update_yaxes(visible=False)
        elif not isinstance(drawn, go.Figure):
            drawn = drawn.figure()
        title = {"text": plain(panel.title), "subtitle_text": wrapped(caption, 90), "x": 0.01}
        title |= {"y": 1, "yanchor": "top", "pad_t": 14}
        return drawn.update_layout(title=title, height=drawn.layout.height + 120, margin_t=100)

    def html(self) -> str:
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader("hitherto.analysis.report", ""),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters["label"] = lambda text: shorten(text, _LONGEST_LABEL)
        sections = [
            {"heading": heading, "cards": list(map(_card, panels)), "left_out": left_out}
            for heading, panels, left_out in self._sections
        ]
        return pages.get_template("page.html").render(
            summary=self._summarise(),
            lead=_card(self._lead),
            sections=sections,
            plotly=get_plotlyjs(),
        )

    def inline(self) -> str:
        """In a frame of its own, the page and the notebook cannot restyle each other."""
        return (
            f'<iframe srcdoc="{html.escape(self.html())}" sandbox="allow-scripts allow-downloads" '
            'title="Hitherto report" style="width:100%;height:900px;border:0"></iframe>'
        )


def _card(panel: Panel) -> dict[str, Any]:
    drawn, caption = panel.draw()
    body = _chart(drawn) if isinstance(drawn, go.Figure) else drawn
    return {"title": panel.title, "width": panel.width, "caption": caption, "body": body}


def _chart(drawn: go.Figure) -> dict[str, Any]:
    """Plotly does not wrap text, so the legend and the axes' titles are taken out of the figure."""
    figure = json.loads(drawn.to_json())
    layout, legend = figure["layout"], []
    for place, trace in enumerate(figure["data"] if layout.get("showlegend", True) else ()):
        if "name" in trace and trace.get("showlegend", True):
            marker = trace.get("marker", {})
            parts = trace.get("line", {}), marker, marker.get("line", {})
            colour = next((part["color"] for part in parts if "color" in part), colour_of(place))
            legend.append((html.unescape(trace["name"]), colour))
    x, y = (layout[axis].pop("title", {}).get("text", "") for axis in ("xaxis", "yaxis"))
    layout |= {"showlegend": False, "margin": _MARGIN}
    titles = {"x": html.unescape(x), "y": html.unescape(y)}
    return {"form": "chart", "figure": figure, "legend": legend, **titles}
