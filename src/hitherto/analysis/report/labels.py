"""What the report calls a feature and a column. Every plot and table asks here."""

from hitherto.analysis.gains import feature_name
from hitherto.analysis.report.tables import Label
from hitherto.analysis.report.view import View
from hitherto.errors import count_of
from hitherto.graph.node import Node


def column_label(view: View, node: Node, place: int) -> Label:
    """One of a step's columns. The text may be a long phrase: it wraps wherever it is shown."""
    if node in view.spans:  # The plan may rename its outputs, to keep them apart.
        return Label(view.graph.fields[view.spans[node].start + place].name)
    return Label(node.fields[place].name)


def feature_label(view: View, node: Node) -> Label:
    """A top-level feature, with all its columns."""
    width = len(node.fields)
    return Label(feature_name(node), count_of(width, "column") * (width != 1))


def gain_labels(view: View) -> dict[str, Label]:
    """By the keys of `gains`. Neighbours that were left out together have one between them."""
    own = {feature_name(node): feature_label(view, node) for node in view.graph.outputs}
    return {name: own.get(name, Label(name)) for name in view.result.gains}
