"""What each column means, in plain words: for `describe`, the report and a service's schema."""

import inspect

from hitherto.errors import shorten
from hitherto.graph.expressions import Leaf
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node
from hitherto.graph.step import Step
from hitherto.io.meaning import calendar, history, tabular
from hitherto.io.meaning.phrases import Described, Phrases, Runs, summary_of

# By the names of built-in steps, so that none is imported for its phrase alone.
PHRASERS = calendar.PHRASERS | history.PHRASERS | tabular.PHRASERS
# Steps that reuse one another could double a phrase at each level.
_LONGEST_PART = 300


def meanings(graph: Graph) -> Phrases:
    """A phrase for each output column of a fitted graph.

    >>> import polars as pl, hitherto as ht
    >>> plan = ht.Plan([ht.Rolling("x", ["mean", "max"], 3)], horizon=2)
    >>> meanings(plan.fit(pl.DataFrame({"x": [1, 2]}))._fitted.graph)[0]
    'mean of x over the 3 rows ending 2 rows earlier'
    """
    found = Meanings()
    return Runs(list(map(found.of, graph.outputs)))


class Meanings:
    """Phrases the nodes of fitted graphs, each once."""

    def __init__(self) -> None:
        self._found: dict[Node, Phrases] = {}

    def of(self, node: Node) -> Phrases:
        """One for each of a node's columns, and their `summary`."""
        if node not in self._found:
            self._found[node] = self._phrase(node)
        return self._found[node]

    def _phrase(self, node: Node) -> Phrases:
        step, name = node.step, type(node.step).__name__
        if isinstance(step, Leaf):
            if node.inputs and node.alias is None:
                return Runs(list(map(self.of, node.inputs)))
            is_named = node.alias is not None and len(node.fields) == 1
            names = (node.alias if is_named else field.name for field in node.bound.fields)
            return Phrases(str, list(map(str, names)))
        described = Described(node, list(map(self._inside, node.inputs)), self._scope(node))
        is_built_in = Step.classes.get(f"ht.{name}") is type(step)
        return (PHRASERS[name] if is_built_in else _own_step)(described)

    def _inside(self, node: Node) -> Phrases:
        """As part of another phrase: in parentheses, unless it is a mere name."""
        if isinstance(node.step, Leaf) and node.inputs and node.alias is None:
            return Runs(list(map(self._inside, node.inputs)))
        if isinstance(node.step, Leaf) or type(node.step) is Step.classes.get("ht.Calendar"):
            return self.of(node)
        return Phrases(lambda phrase: f"({shorten(phrase, _LONGEST_PART)})", self.of(node))

    def _scope(self, node: Node) -> str:
        scope = ""
        if node.where is not None:
            scope = f", where {shorten(self.of(node.where).summary, _LONGEST_PART)}"
        if node.reaches and node.step.by is not None:
            keys = [key if isinstance(key, str) else self.of(key).summary for key in node.our_keys]
            scope += f", for the same {summary_of(keys)}" if keys else ", across all entities"
        return scope


def _own_step(of: Described) -> Phrases:
    """A user's step is known by the first line of its docstring, or else by its name."""
    kind = type(of.node.step)
    line = inspect.cleandoc(kind.__doc__ or "").partition("\n")[0].removesuffix(".")
    start = f"{line}: " if line else f"{kind.__name__} of "
    over = "".join(f" over {words}" for words in history.windows(of)[:1])
    whole = f"{start}{of.x.summary}{over}{of.scope}"
    if len(of.node.fields) == 1:
        return Phrases(str, [whole])
    names = [field.name for field in of.node.bound.fields]
    return Phrases(lambda name: f"{whole} ({name})", names, summary=whole)
