"""What the text steps found: topics, and the terms that weigh most."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import plotly.graph_objects as go

from hitherto.analysis.report import style
from hitherto.analysis.report.profiles import input_fields
from hitherto.analysis.report.style import Panel, number
from hitherto.analysis.report.view import View
from hitherto.graph.node import Node
from hitherto.steps.text.tfidf import TfIdf
from hitherto.steps.text.topics import Topics
from hitherto.steps.text.words import Words

_MOST_TOPICS, _MOST_TERMS = 30, 12


def panels(view: View) -> Iterator[Panel]:
    for node in view.nodes(Topics):
        name = input_fields(node)[0].name
        yield Panel(f"topics {name}", f"Topics of {name}", partial(_topics, view, node), 6)
    for node in view.nodes((Words, TfIdf)):
        if view.weights is not None and node in view.spans and node.fields:
            name = input_fields(node)[0].name
            yield Panel(f"terms {name}", f"Telling terms of {name}", partial(_terms, view, node), 6)


def _topics(view: View, node: Node) -> tuple[go.Figure, str]:
    values = view.values(node)
    shares = np.array([np.nanmean(column) for column in values])
    shown = (-shares).argsort()[:_MOST_TOPICS]
    labels = [f"{node.fields[topic].note}  ({topic})" for topic in shown]
    links = [view.link(values[topic])[1] for topic in shown]
    notes = [
        f"{shares[topic]:.0%}" + f", goes with {link}" * bool(link)
        for topic, link in zip(shown, links, strict=True)
    ]
    drawn = style.bars(labels, shares[shown], notes, x="mean share of a text", longest=100)
    some = f" These are the {len(shown)} largest of {len(shares):,}." * (len(shown) < len(shares))
    return drawn.update_xaxes(tickformat=".0%"), f"Each topic's commonest words and number.{some}"


def _terms(view: View, node: Node) -> tuple[go.Figure, str]:
    assert view.weights is not None
    weights = view.weights[:, view.spans[node]]
    terms = [term for learned in node.state for term in learned["terms"].split("\n")]
    if len(weights) == 1:
        sides = [(f"more {view.focus_name}", weights[0]), (f"less {view.focus_name}", -weights[0])]
    else:
        learned = dict(zip(view.target.learned_by(view.trial.model), weights, strict=True))
        sides = [(str(view.target.classes[place]), learned[place]) for place in view.shown_classes]
    count = min(_MOST_TERMS, len(terms))
    drawn = style.figure(height=style.rows_height(count))
    drawn.update_layout(
        grid={"rows": 1, "columns": len(sides), "pattern": "independent", "xgap": 0.1}
    )
    for place, (name, own) in enumerate(sides):
        best = (-own).argsort()[:count]
        best = best[own[best] > 0]
        drawn.add_bar(
            x=own[best],
            y=np.arange(len(best)),
            orientation="h",
            text=[style.plain(terms[term], 24) for term in best],
            insidetextanchor="start",
            textangle=0,
            hovertext=list(map(number, own[best])),
            hoverinfo="text",
            marker_color=style.colour_of(place),
            xaxis=f"x{place + 1}",
            yaxis=f"y{place + 1}",
        )
        drawn.layout[f"xaxis{place + 1}"] = {"title_text": style.plain(name, 24), "side": "top"}
        drawn.layout[f"yaxis{place + 1}"] = {"visible": False, "range": [count - 0.4, -0.6]}
    return drawn.update_layout(showlegend=False), "The model's largest coefficients."
