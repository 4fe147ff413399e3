"""The phrases of a step's columns. Each is made when it is asked for: there may be millions."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, product
from typing import Any, NamedTuple

from hitherto.columns.fields import Field
from hitherto.graph.node import Node

_MOST_LISTED = 4


class Phrases:
    """`say` of every combination of the axes' words, the last axis changing fastest.

    >>> found = Phrases("{} of {}".format, ["mean", "max"], ["x"])
    >>> list(found), found.summary
    (['mean of x', 'max of x'], 'mean and max of x')
    """

    def __init__(self, say: Callable[..., str], *axes: "Words", summary: str | None = None) -> None:
        self._say, self._axes, self._summary = say, axes, summary

    @property
    def summary(self) -> str:
        """One phrase for all the columns."""
        if len(self) == 1:
            return self[0]
        return self._summary or self._say(*map(summary_of, self._axes))

    def __len__(self) -> int:
        return math.prod(map(len, self._axes))

    def __getitem__(self, place: int) -> str:
        words = []
        for axis in reversed(self._axes):
            place, own = divmod(place, len(axis))
            words.append(axis[own])
        return self._say(*reversed(words))

    def __iter__(self) -> Iterator[str]:
        return (self._say(*words) for words in product(*self._axes))


class Runs(Phrases):
    """One run of phrases after another."""

    def __init__(self, runs: Sequence[Phrases], summary: str | None = None) -> None:
        self._runs, self._summary = runs, summary
        self._starts = [0, *accumulate(map(len, runs))]

    @property
    def summary(self) -> str:
        if len(self) == 1:
            return self[0]
        return self._summary or summary_of([run.summary for run in self._runs])

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, place: int) -> str:
        run = bisect_right(self._starts, place) - 1
        return self._runs[run][place - self._starts[run]]

    def __iter__(self) -> Iterator[str]:
        return (phrase for run in self._runs for phrase in run)


class Terms(Phrases):
    """The lines of a vocabulary, which is split only if one is asked for."""

    def __init__(self, lines: str, size: int, summary: str) -> None:
        self._lines, self._size, self._summary = lines, size, summary

    @cached_property
    def _terms(self) -> list[str]:
        return self._lines.split("\n")

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, place: int) -> str:
        return repr(self._terms[place])

    def __iter__(self) -> Iterator[str]:
        return map(repr, self._terms)


Words = Phrases | Sequence[str]


class Described(NamedTuple):
    """A node, and the phrases of what it reads, ready to stand inside its own."""

    node: Node
    # One for each input.
    inputs: list[Phrases]
    # Of a history step: its condition and its own keys, to end a phrase with.
    scope: str

    @property
    def step(self) -> Any:
        return self.node.step

    @property
    def x(self) -> Phrases:
        """Every input column."""
        return Runs(self.inputs)

    @property
    def fields(self) -> list[Field]:
        """Of every input column."""
        return [field for child in self.node.inputs for field in child.fields]


def summary_of(words: Words) -> str:
    if isinstance(words, Phrases):
        return words.summary
    distinct = list(dict.fromkeys(words))
    if len(distinct) > _MOST_LISTED:
        rest = len(distinct) - _MOST_LISTED + 1
        distinct = [*distinct[: _MOST_LISTED - 1], f"{rest:,} more"]
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def in_pairs(say: Callable[..., str], *sides: Words) -> Phrases:
    """Column by column. A side of one column goes with every other."""
    width = next((len(side) for side in sides if len(side) != 1), 1)
    paired = [say(*(side[place % len(side)] for side in sides)) for place in range(width)]
    return Phrases(str, paired, summary=say(*map(summary_of, sides)))
