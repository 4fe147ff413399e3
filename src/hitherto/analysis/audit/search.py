"""Calls an audited function on altered tables, and traces each change to its source."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from hitherto.analysis.audit.outputs import Output
from hitherto.analysis.audit.probes import Moment, Subject
from hitherto.analysis.given import take_rows
from hitherto.columns.times import NO_TIME
from hitherto.errors import ColumnError, HithertoError, listing, shorten
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Ints, Mask


class _Probe(NamedTuple):
    """Values that the `moment` cannot know, by column."""

    moment: Moment
    changes: Mapping[str, Mask]
    style: str
    is_own: bool = False

    def of(self, names: Collection[str]) -> "_Probe":
        return self._replace(changes={name: self.changes[name] for name in names})

    def halves(self, middle: int = 0) -> tuple["_Probe", "_Probe"]:
        names = list(self.changes)
        middle = middle or len(names) // 2
        return self.of(names[:middle]), self.of(names[middle:])


class Auditor:
    def __init__(self, function: Callable[[Any], Any], subject: Subject, is_strict: bool) -> None:
        self.function, self.subject, self.is_strict = function, subject, is_strict
        self.everything = np.arange(subject.frame.n)
        self.calls = self.answers = 0
        self.refusals: list[str] = []
        # Columns whose change the function refuses, as a plan does a group that starts midway.
        self.spared: list[str] = []
        self.notes: list[str] = []
        self.reasons: dict[str, str] = {}
        self.base = self._call(take_rows(subject.frame, self.everything), self.everything)
        if not self.base.n or not self.base.columns:
            raise ColumnError("The function returned no features, so there is nothing to audit.")
        self.order: Ints | None = None
        self.judged = dict.fromkeys(self.base.columns)

    def run(self) -> list[str]:
        """Fills `reasons` and `notes`, and gives the columns that were judged."""
        subject, roles = self.subject, self.subject.roles
        moments = subject.moments(self.base)
        self._settle_order(moments)
        self._set_aside_random_columns()
        checked = list(self.judged)
        for place, moment in enumerate(moments):
            self._probe(moment, "low" if place % 2 else "high")
        if roles.horizon and not self.is_strict:
            self._note_own_values(moments[0])
        for moment in moments[:2]:
            self._cut_short(moment)
        if self.refusals and not self.answers:
            raise HithertoError(
                "Nothing could be checked: the function failed on every altered copy of the table "
                f"({self.refusals[0]}). It must compute its features from the frame it is given."
            )
        if self.refusals:
            spared = f", so {listing(self.spared)} went unchecked" * bool(self.spared)
            self.notes.append(
                f"The function failed on some altered copies of the table ({self.refusals[0]})"
                f"{spared}."
            )
        return checked

    def _probe(self, moment: Moment, style: str) -> None:
        unknown, roles = self.subject.unknown, self.subject.roles
        later = _Probe(moment, dict.fromkeys(unknown, moment.later), style)
        both = later._replace(changes=dict.fromkeys(unknown, moment.later | moment.recent))
        found = self._reacting(both)
        if found and moment.recent.any():
            ahead = found & self._reacting(later)
            self._blame(
                both, found - ahead, f"values of {{}} within the horizon of {roles.horizon}"
            )
            found = ahead
        self._blame(later, found, "later values of {}")

        changes = dict.fromkeys(unknown, moment.own) if self.is_strict and roles.horizon else {}
        if roles.target is not None:
            is_counted = self.base.keys is None
            changes[roles.target] = moment.tied | moment.later if is_counted else moment.tied
        own = _Probe(moment, changes, style, is_own=True)
        self._blame(own, self._reacting(own), "{} at its own time")

    def _blame(self, probe: _Probe, features: set[str], what: str) -> None:
        for feature, sources in self._sources(probe, features).items():
            reason = "reads " + what.format(listing(sources, 4))
            self.reasons[feature] = f"{reason} (seen at {self.subject.spell(probe.moment.tick)})"
            del self.judged[feature]
            if self.subject.roles.horizon and self.subject.roles.target not in sources:
                self.notes.append("A column that is planned in advance belongs in known=.")

    def _sources(self, probe: _Probe, features: set[str]) -> dict[str, list[str]]:
        """For each feature, a column that it reacts to, found by halving; or those it needs."""
        names = list(probe.changes)
        if len(names) == 1 or not features:
            return dict.fromkeys(features, names)
        sources: dict[str, list[str]] = {}
        # The target is the usual source, so it is tried alone.
        for half in probe.halves(int(names[0] == self.subject.roles.target)):
            if rest := features - sources.keys():
                sources |= self._sources(half, rest & self._reacting(half))
        return dict.fromkeys(features, names) | sources

    def _note_own_values(self, moment: Moment) -> None:
        names = [name for name in self.subject.unknown if name != self.subject.roles.target]
        probe = _Probe(moment, dict.fromkeys(names, moment.own), "high", is_own=True)
        if found := self._reacting(probe):
            self.notes.append(
                f"Values of the row itself, read by {listing(sorted(found))}, were taken to be "
                "known in advance. To check that, list the columns that are, or none, in known=."
            )

    def _cut_short(self, moment: Moment) -> None:
        """A count of rows, or the time to the next one, reacts to no value."""
        subject = self.subject
        if self.base.keys is None or not self.judged:
            return
        kept = np.flatnonzero(~moment.later)
        found = self._changed(self._attempt([take_rows(subject.frame, kept)], kept), moment.tick)
        if found and subject.has_ties:
            # A sort may order ties differently in a shorter table.
            rows = subject.with_ties_reversed()
            shuffled = self._attempt([take_rows(subject.frame, rows)], rows)
            found -= self._changed(shuffled, subject.times[-1])
        if found and (planned := [name for name in subject.roles.known if name in subject.ranks]):
            for style in ("low", "high"):
                found -= self._reacting(_Probe(moment, dict.fromkeys(planned, moment.later), style))
        for feature in found:
            seen = subject.spell(moment.tick)
            self.reasons[feature] = f"depends on which rows come later (seen at {seen})"
            del self.judged[feature]

    def _reacting(self, probe: _Probe) -> set[str]:
        """The features that change at rows to which all of the probe's values were unknown."""
        probe = probe.of([name for name in probe.changes if name not in self.spared])
        if not self.judged or not any(rows.any() for rows in probe.changes.values()):
            return set()
        styles = dict.fromkeys([probe.style, "low", "missing"])
        copies = (self.subject.altered(probe.changes, style) for style in styles)
        if (output := self._attempt(copies, self.everything)) is None:
            if len(probe.changes) > 1:
                return set().union(*map(self._reacting, probe.halves()))
            self.spared += probe.changes.keys() - {self.subject.roles.target}
        first = int(self.subject.ticks[np.any(list(probe.changes.values()), axis=0)].min())
        found = self._changed(output, probe.moment.tick, first)
        # An input column that comes back under its own name is no feature.
        return found - probe.changes.keys() if probe.is_own else found

    def _changed(self, output: Output | None, tick: int, first: int | None = None) -> set[str]:
        """The features that differ at `tick`, or before both it and the `first` altered time."""
        if output is None:
            return set()
        ticks = self.subject.ticks if self.base.ticks is None else self.base.ticks
        before = tick if first is None else min(tick, first)
        watched = (ticks == tick) | ((ticks < before) & (ticks != NO_TIME))
        return {
            name
            for name, rows in self.base.changes(output)
            if name in self.judged
            # If rows cannot be told apart, more of them must change than honestly could.
            and (len(rows) > np.sum(~watched) if self.base.keys is None else watched[rows].any())
        }

    def _settle_order(self, moments: list[Moment]) -> None:
        """Find which row is which, in a result that has neither the time nor the index."""
        subject, base = self.subject, self.base
        if base.keys is not None:
            return
        if base.n <= min(moment.later.sum() for moment in moments):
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
        orders, strays = subject.usual_orders, np.zeros(len(subject.usual_orders))
        for moment in moments[:2] if orders[1:] else ():
            changes = dict.fromkeys(subject.ranks, moment.later)
            output = self._attempt([subject.altered(changes, "high")], self.everything)
            for _, rows in base.changes(output) if output else ():
                strays += [np.sum(~moment.later[order[rows]]) for order in orders]
        self.order = orders[int(strays.argmin())]
        self.base = base.at(self.order, subject.ticks)

    def _set_aside_random_columns(self) -> None:
        again = self._call(take_rows(self.subject.frame, self.everything), self.everything)
        random = [name for name, _ in self.base.changes(again)]
        if len(random) == len(self.judged):
            raise HithertoError(
                f"The function gives other values for {listing(random)} each time it is called, so "
                "leaks cannot be told from chance. Seed it, and keep the time and the entity in "
                "its result if it may reorder rows."
            )
        if random:
            self.notes.append(f"{listing(random)} changed from call to call, and went unchecked.")
            self.judged = {name: None for name in self.judged if name not in random}

    def _attempt(self, copies: Iterable[Any], rows: Ints) -> Output | None:
        """The result for the first of these copies of the table that the function accepts."""
        refusals = []
        for data in copies:
            try:
                with warnings.catch_warnings(action="ignore"):
                    output = self._call(data, rows)
            except Exception as error:
                refusals.append(shorten(f"{type(error).__name__}: {error}".splitlines()[0], 200))
            else:
                self.answers += 1
                return output
        self.refusals.append(refusals[0])
        return None

    def _call(self, data: Any, rows: Ints) -> Output:
        subject = self.subject
        given = Frame(data.copy(deep=False) if subject.frame.is_pandas else data)
        self.calls += 1
        output = Output.of(self.function(data), given, rows, subject.ticks, subject.roles)
        if self.calls == 1:
            return output
        if self.order is not None:
            rows = self.order[np.isin(self.order, rows)]
            if output.n == len(rows):
                return output.at(rows, subject.ticks)
        elif output.n == self.base.n if self.base.keys is None else output.keys is not None:
            return output
        raise ColumnError("Its rows cannot be matched with those of its first result")
