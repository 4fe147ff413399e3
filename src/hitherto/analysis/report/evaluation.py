"""The report on an evaluation: which plots it holds, and in what order."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hitherto.analysis.report import (
    accuracy,
    classes,
    cycles,
    errors,
    inputs,
    profiles,
    signals,
    texts,
)
from hitherto.analysis.report.page import Drawn, Page, Panel, Section
from hitherto.analysis.report.summary import summarise
from hitherto.analysis.report.view import View
from hitherto.analysis.results import Results
from hitherto.columns.categories import as_categories, group_codes


def report(result: Results) -> Page:
    view = View(result)
    fit = classes.panels(view) if view.target.classes else accuracy.panels(view)
    features = [
        (signals.spectrograms(view), 3),
        (signals.patterns(view), 3),
        (texts.panels(view), 6),
        (cycles.panels(view), 12),
        (profiles.categories(view), 24),
        (profiles.numbers(view), 6),
    ]
    sections = [
        Section("How good are the predictions?", [(fit, 3)]),
        Section("When are they wrong?", [(_errors(view), 5)]),
        Section("What each feature does", features),
        Section("What the features are made from", [(inputs.panels(view), 2)]),
    ]
    lead = Panel("gains", "Which features matter", partial(accuracy.gains, view), 3)
    return Page(partial(summarise, view), lead, sections)


def _errors(view: View) -> Iterator[Panel]:
    yield from errors.over_time(view.errors, view.moments(view.tested))
    if keys := view.backtest.cutter.how.groups or view.graph.roles.by:
        title = f"The worst by {', '.join(keys)}"
        yield Panel("worst entities", title, partial(_worst_entities, view, list(keys)), 3)


def _worst_entities(view: View, keys: list[str]) -> Drawn:
    table = view.table.select(keys).take(view.tested)
    codes = np.unique(group_codes(list(table.columns.values()))[0], return_inverse=True)[1]

    def spell(code: int) -> str:
        row = table.take(np.flatnonzero(codes == code)[:1])
        found = map(as_categories, row.columns.values())
        levels = (c.levels[c.codes[0]] if c.codes[0] >= 0 else "missing" for c in found)
        return ", ".join(map(str, levels))

    return errors.worst(view.errors, codes, spell, ", ".join(keys))
