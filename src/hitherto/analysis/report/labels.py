"""What the report calls a feature and a column. Every plot and table asks here."""

from hitherto.analysis.gains import feature_name
from hitherto.analysis.report.tables import Label
from hitherto.analysis.report.view import View
from hitherto.errors import count_of, shorten
from hitherto.graph.node import Node


def column_label(view: View, node: Node, place: int) -> Label:
    """One of a step's columns in words, above its name. The words wrap wherever they are shown."""
    name = node.fields[place].name
    if node in view.spans:  # The plan may rename its outputs, to keep them apart.
        name = view.graph.fields[view.spans[node].start + place].name
    phrase = view.meanings.of(node)[place]
    return Label(phrase, name * (name != phrase))


def feature_label(view: View, node: Node) -> Label:
    """A top-level feature in words, above its code."""
    width, phrase, code = len(node.fields), view.meanings.of(node).summary, feature_name(node)
    details = [shorten(code, 100)] * (code != phrase) + [count_of(width, "column")] * (width != 1)
    return Label(phrase, " · ".join(details))


def gain_labels(view: View) -> dict[str, Label]:
    """By the keys of `gains`. Neighbours that were left out together have one between them."""
    own = {feature_name(node): feature_label(view, node) for node in view.graph.outputs}
    return {name: own.get(name, Label(name)) for name in view.result.gains}
