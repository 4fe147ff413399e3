"""Calls an audited function on copies of its tables, and says which features change where."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from hitherto.analysis.audit.edits import dropped
from hitherto.analysis.audit.orders import Orders, Sort
from hitherto.analysis.audit.outputs import Output
from hitherto.analysis.audit.probes import Copy, Moment, Subject
from hitherto.columns.times import NO_TIME
from hitherto.errors import ColumnError, HithertoError, listing, shorten
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Ints


class Caller:
    def __init__(self, function: Callable[..., Any], subject: Subject, label: str | None) -> None:
        """`label` names a target that the function makes, which is no feature."""
        self.function, self.subject = function, subject
        self.calls = self.answers = 0
        self.refusals: list[str] = []
        self.notes: list[str] = []
        # Set if the result's rows are matched by their order alone.
        self._order: tuple[Orders, list[Sort]] | None = None
        self.base = self.call(subject.altered())
        if label is not None and label not in self.base.columns:
            subject.frame.require(label)
        # The features that are still to be judged.
        self.judged = dict.fromkeys(name for name in self.base.columns if name != label)
        if not self.base.n or not self.judged:
            raise ColumnError("The function returned no features, so there is nothing to audit.")

    def changed(
        self, output: Output | None, tick: int, first: int | None = None
    ) -> dict[str, Ints]:
        """The features that differ at `tick`, or before both it and the `first` altered time.

        Each comes with those rows of the first result.
        """
        if output is None:
            return {}
        base = self.base
        ticks = self.subject.ticks if base.ticks is None else base.ticks
        before = tick if first is None else min(tick, first)
        watched = (ticks == tick) | ((ticks < before) & (ticks != NO_TIME))
        found = {name: rows for name, rows in base.changes(output) if name in self.judged}
        if base.keys is None:
            # If rows cannot be told apart, more of them must change than honestly could.
            return {name: rows for name, rows in found.items() if len(rows) > np.sum(~watched)}
        return {name: rows[watched[rows]] for name, rows in found.items() if watched[rows].any()}

    def attempt(self, copies: Iterable[Copy], is_noted: bool = True) -> Output | None:
        """The result for the first of these copies that the function accepts."""
        refusals = []
        for copy in copies:
            try:
                with warnings.catch_warnings(action="ignore"):
                    output = self.call(copy)
            except Exception as error:
                refusals.append(shorten(f"{type(error).__name__}: {error}".splitlines()[0], 200))
            else:
                self.answers += 1
                return output
        self.refusals += refusals[:is_noted]
        return None

    def call(self, copy: Copy) -> Output:
        subject, data = self.subject, copy.tables[None]
        given = Frame(data.copy(deep=False) if subject.frame.is_pandas else data)
        others = {name: table for name, table in copy.tables.items() if name is not None}
        self.calls += 1
        result = self.function(data, sources=others) if others else self.function(data)
        like = self.base if self.calls > 1 else None
        output = Output.of(result, given, copy.edit.rows, subject.ticks, subject.roles, like)
        if like is None:
            return output
        if self._order is not None:
            orders, sorts = self._order
            rows = np.array([orders.rows(sort, copy.edit) for sort in sorts])
            if output.n == rows.shape[1]:  # Where the sorts disagree, a row is not matched.
                agreed = np.where((rows == rows[0]).all(axis=0), rows[0], -1)
                return output.at(agreed, subject.ticks)
        elif like.keys is None:
            if output.n - like.n == given.n - subject.frame.n:
                return output
        elif output.keys is not None:
            return output
        raise ColumnError(
            "Its rows cannot be matched with those of its first result. "
            "Keep the time and the entity in it"
        )

    def settle_order(self, moments: list[Moment]) -> None:
        """Find which row is which, in a result that has neither the time nor the index."""
        subject, base = self.subject, self.base
        if base.keys is not None:
            return
        if base.n <= min(moment.later[None].sum() for moment in moments):
            raise ColumnError(
                f"The result has {base.n:,} of the table's {subject.frame.n:,} rows and no time "
                "column, so it cannot be told when its values are used. Keep the time in it."
            )
        if base.n != subject.frame.n:
            self.notes.append(
                "The result has fewer or more rows than the table and no time column, so small "
                "leaks may be missed. Keep the time and the entity in it for a full check."
            )
            return
        orders = Orders(subject.table)
        sorts = self._least_astray(orders, moments[:2])
        self._order, self.base = (orders, sorts), base.at(orders.sorts[sorts[0]], subject.ticks)

    def set_aside_random_columns(self) -> None:
        with warnings.catch_warnings(action="ignore"):
            again = self.call(self.subject.altered())
        random = [name for name, _ in self.base.changes(again) if name in self.judged]
        if len(random) == len(self.judged):
            raise HithertoError(
                f"The function gives other values for {listing(random)} each time it is called, so "
                "leaks cannot be told from chance. Seed it, and keep the time and the entity in "
                "its result if it may reorder rows."
            )
        if random:
            self.notes.append(f"{listing(random)} changed from call to call, and went unchecked.")
            self.judged = {name: None for name in self.judged if name not in random}

    def _least_astray(self, orders: Orders, moments: list[Moment]) -> list[Sort]:
        """The sorts under which the fewest earlier rows change when later ones do."""
        subject, base, ticks = self.subject, self.base, self.subject.ticks
        strays = dict.fromkeys(orders.sorts, 0)
        for moment in moments:
            later = moment.later[None]
            for copy in (
                subject.altered(dict.fromkeys(subject.table.ranks, later), "high"),
                subject.edited({None: dropped(subject.table, later)}),
            ):
                if (output := self.attempt([copy], is_noted=False)) is None:
                    continue
                for sort, before in orders.sorts.items():
                    after = output.at(orders.rows(sort, copy.edit), ticks)
                    changes = base.at(before, ticks).changes(after)
                    strays[sort] += sum(int(np.sum(~later[before[rows]])) for _, rows in changes)
        best = min(strays, key=strays.__getitem__)
        return [sort for sort in orders.alike(best) if strays[sort] == strays[best]]
