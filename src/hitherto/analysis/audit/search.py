"""Finds the features that react to what was not yet known, and traces each to its cause."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitherto.analysis.audit.caller import Caller
from hitherto.analysis.audit.edits import Edit, added, dropped, moved, ties_reversed
from hitherto.analysis.audit.probes import Moment, Which
from hitherto.errors import HithertoError, listing
from hitherto.kernels.arrays import Ints, Mask

# At the other moments, rows are only dropped.
_EDITED_MOMENTS = 3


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
    def __init__(self, caller: Caller, is_strict: bool) -> None:
        self.caller, self.subject, self.is_strict = caller, caller.subject, is_strict
        # Columns whose change the function refuses, as a plan does a group that starts midway.
        self.spared: list[str] = []
        self.notes = caller.notes
        self.reasons: dict[str, str] = {}
        self._tie_changes: dict[Which, dict[str, Ints]] = {}

    def run(self) -> list[str]:
        """Fills `reasons` and `notes`, and gives the columns that were judged."""
        caller, subject, roles = self.caller, self.subject, self.subject.roles
        moments = subject.moments(caller.base)
        caller.settle_order(moments)
        caller.set_aside_random_columns()
        checked = list(caller.judged)
        for place, moment in enumerate(moments):
            self._change_values(moment, "low" if place % 2 else "high")
        if roles.horizon and not self.is_strict:
            self._note_own_values(moments[0])
        for place, moment in enumerate(moments):
            for which in subject.tables:
                self._change_rows(moment, which, place < _EDITED_MOMENTS)
        if caller.refusals and not caller.answers:
            raise HithertoError(
                "Nothing could be checked: the function failed on every altered copy of the table "
                f"({caller.refusals[0]}). It must compute its features from the frame it is given."
            )
        if caller.refusals:
            spared = f", so {listing(self.spared)} went unchecked" * bool(self.spared)
            self.notes.append(
                f"The function failed on some altered copies of the table ({caller.refusals[0]})"
                f"{spared}."
            )
        return checked

    def _change_values(self, moment: Moment, style: str) -> None:
        subject, roles = self.subject, self.subject.roles
        tables: dict[str, Which] = dict.fromkeys(subject.unknown)
        tables |= {name: which for name, (which, _) in subject.columns.items() if which}
        later = _Probe(moment, {name: moment.later[which] for name, which in tables.items()}, style)
        hidden = {name: moment.later[t] | moment.recent[t] for name, t in tables.items()}
        both = later._replace(changes=hidden)
        found = self._reacting(both)
        if found and any(rows.any() for rows in moment.recent.values()):
            ahead = found & self._reacting(later)
            self._blame(both, found - ahead, "values of {} {}")
            found = ahead
        self._blame(later, found, "later values of {}")

        is_hidden = self.is_strict and roles.horizon
        changes = dict.fromkeys(subject.unknown, moment.own) if is_hidden else {}
        if roles.target is not None:
            is_counted = self.caller.base.keys is None
            changes[roles.target] = moment.tied | (moment.later[None] & is_counted)
        own = _Probe(moment, changes, style, is_own=True)
        self._blame(own, self._reacting(own), "{} at its own time")

    def _blame(self, probe: _Probe, features: set[str], what: str) -> None:
        roles = self.subject.roles
        for feature, causes in self._causes(probe, features).items():
            which = self.subject.columns[causes[0]][0]
            reason = "reads " + what.format(listing(causes, 4), self._within(which))
            self._convict(feature, reason, probe.moment)
            if roles.horizon and roles.target not in causes and which is None:
                self.notes.append("A column that is planned in advance belongs in known=.")

    def _convict(self, feature: str, reason: str, moment: Moment) -> None:
        self.reasons[feature] = f"{reason} (seen at {self.subject.spell(moment.tick)})"
        del self.caller.judged[feature]

    def _within(self, which: Which) -> str:
        roles = self.subject.roles
        join = None if which is None else roles.joins[which]
        waits = {"horizon": roles.horizon * (not (join and join.declared.known))}
        waits |= {"delay": join.delay} if join else {}
        return "within the " + " and ".join(f"{k} of {span}" for k, span in waits.items() if span)

    def _causes(self, probe: _Probe, features: set[str]) -> dict[str, list[str]]:
        """For each feature, a column that it reacts to, found by halving; or those it needs."""
        names = list(probe.changes)
        if len(names) == 1 or not features:
            return dict.fromkeys(features, names)
        causes: dict[str, list[str]] = {}
        # The target is the usual cause, so it is tried alone.
        for half in probe.halves(int(names[0] == self.subject.roles.target)):
            if rest := features - causes.keys():
                causes |= self._causes(half, rest & self._reacting(half))
        return dict.fromkeys(features, names) | causes

    def _note_own_values(self, moment: Moment) -> None:
        names = [name for name in self.subject.unknown if name != self.subject.roles.target]
        probe = _Probe(moment, dict.fromkeys(names, moment.own), "high", is_own=True)
        if found := self._reacting(probe):
            self.notes.append(
                f"Values of the row itself, read by {listing(sorted(found))}, were taken to be "
                "known in advance. To check that, list the columns that are, or none, in known=."
            )

    def _change_rows(self, moment: Moment, which: Which, is_thorough: bool) -> None:
        """A count of rows, or the time to the nearest one, reacts to no value."""
        subject, roles, table = self.subject, self.subject.roles, self.subject.tables[which]
        later, recent = moment.later[which], moment.recent[which].copy()
        if which is None:
            if self.caller.base.keys is None or set(roles.time) & set(roles.known):
                return
            if not subject.are_events and moment.tick == subject.times[0]:
                return  # One time alone shows no grid, so code that is fitted on it sees events.
            # A fitted plan takes rows that start elsewhere for a continuation of its own.
            recent[table.first_rows] = False
            recent &= self._hides_recent_rows
        edits: list[Callable[[Mask], Edit]] = [lambda rows: dropped(table, rows)]
        if is_thorough and (which or subject.are_events):
            edits += [
                lambda rows: added(table, later, rows & recent),
                lambda rows: moved(table, rows),
            ]
        for edit in edits:
            found = ahead = self._feeling(moment, which, edit, later | recent)
            if found and recent.any():
                ahead = found & self._feeling(moment, which, edit, later)
            near, of = found - ahead, f" of {which!r}" * bool(which)
            if which is None and ahead:
                ahead -= self._reading_ahead_what_is_planned(moment)
            if which is None and near and not subject.are_events:
                near -= self._reading_values
            for feature in ahead:
                self._convict(feature, f"depends on which rows{of} come later", moment)
            for feature in near:
                self._convict(
                    feature, f"depends on which rows{of} lie {self._within(which)}", moment
                )
                if which is None:
                    self.notes.append("If rows are scheduled, list the time column in known=.")

    @cached_property
    def _hides_recent_rows(self) -> bool:
        """A horizon in rows is always as many rows, and a series with no gaps foretells its own."""
        subject = self.subject
        return subject.roles.horizon.is_clock and (subject.are_events or subject.has_gaps())

    @cached_property
    def _reading_values(self) -> set[str]:
        """In a series, these may count on the grid for where their rows are."""
        subject, last = self.subject, int(self.subject.times[-1])
        every = {
            name: np.ones(subject.tables[which].frame.n, bool)
            for name, (which, _) in subject.columns.items()
        }
        copies = [subject.altered(every, style) for style in ("high", "missing")]
        for which, table in subject.sources.tables.items():
            copies.append(
                subject.edited({which: dropped(table, np.arange(table.frame.n) % 2 == 0)})
            )
        outputs = (self.caller.attempt([copy], is_noted=False) for copy in copies)
        return {name for output in outputs for name in self.caller.changed(output, last)}

    def _reading_ahead_what_is_planned(self, moment: Moment) -> set[str]:
        planned = [name for name in self.subject.roles.known if name in self.subject.table.ranks]
        changes = dict.fromkeys(planned, moment.later[None])
        return set().union(*(self._reacting(_Probe(moment, changes, s)) for s in ("low", "high")))

    def _feeling(
        self, moment: Moment, which: Which, edit: Callable[[Mask], Edit], rows: Mask
    ) -> set[str]:
        """The features that change when these rows of a table, all unknown to them, are edited."""
        caller, subject, table = self.caller, self.subject, self.subject.tables[which]
        if not caller.judged or not rows.any():
            return set()
        first = None if which else int(subject.ticks[rows].min())
        output = caller.attempt([subject.edited({which: edit(rows)})])
        found = caller.changed(output, moment.tick, first)
        if found and table.has_ties and which not in self._tie_changes:
            # A sort may order ties differently in a table of another length.
            output = caller.attempt([subject.edited({which: ties_reversed(table)})])
            self._tie_changes[which] = caller.changed(output, subject.times[-1])
        by_ties = self._tie_changes.get(which, {})
        return {name for name, at in found.items() if not np.isin(at, by_ties.get(name, [])).any()}

    def _reacting(self, probe: _Probe) -> set[str]:
        """The features that change at rows to which all of the probe's values were unknown."""
        caller, subject = self.caller, self.subject
        probe = probe.of([name for name in probe.changes if name not in self.spared])
        if not caller.judged or not any(rows.any() for rows in probe.changes.values()):
            return set()
        styles = dict.fromkeys([probe.style, "low", "missing"])
        if (output := caller.attempt(subject.altered(probe.changes, s) for s in styles)) is None:
            if len(probe.changes) > 1:
                return set().union(*map(self._reacting, probe.halves()))
            self.spared += probe.changes.keys() - {subject.roles.target}
        own = [rows for name, rows in probe.changes.items() if subject.columns[name][0] is None]
        first = min((int(subject.ticks[rows].min()) for rows in own if rows.any()), default=None)
        found = set(caller.changed(output, probe.moment.tick, first))
        # An input column that comes back under its own name is no feature.
        return found - probe.changes.keys() if probe.is_own else found
