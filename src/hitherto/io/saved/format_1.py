"""Rewrites a document of format 1 as one of format 2.

Format 1 had no sources. A plan fitted on cutoffs read a log passed as `history=`, which now
becomes a source named `history`.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from hitherto.errors import FileError, HithertoError, LeakError, warn
from hitherto.graph.expressions import Col
from hitherto.graph.graph import Graph
from hitherto.graph.literals import column_names
from hitherto.graph.roles import Roles
from hitherto.graph.step import Step
from hitherto.io.plan_text import parse_step
from hitherto.io.saved.arguments import decode_arguments
from hitherto.io.saved.document import Document, decode, encode
from hitherto.time.delay import NO_DELAY
from hitherto.time.grid import Grid
from hitherto.time.spans import Span, parse_span

LOG = "history"


def migrate(body: Document) -> Document:
    """`body["renamed"]` then has the new text of each step that read the log, by its old text."""
    time = body["time"]
    axis = None if time is None else "dates" if time["kind"] == "time" else "integers"
    body = {**body, "plan": dict(body["plan"]), "grid": Grid(axis=axis).to_json()}  # type: ignore[arg-type]
    if "history" in body:
        saved = body["history"] = dict(body["history"])
        if "marks" in saved:
            saved["ends"] = saved.pop("marks")
    if body.pop("on_cutoffs"):
        _declare_log(body)
    _keep_rows_known(body["plan"])
    return body


def _keep_rows_known(plan: Document) -> None:
    """The horizon did not delay that a row exists, and the saved rows and states assume so."""
    if not (plan["horizon"] and plan["time"]):
        return
    scheduled = [*plan["known"], column_names(plan["time"], "time")[0]]
    try:
        graphs = [_graph(plan | {"known": known}) for known in (plan["known"], scheduled)]
        differs = len({tuple(node.reaches for node in graph.nodes) for graph in graphs}) > 1
    except HithertoError:
        differs = True
    if differs:
        plan["known"] = scheduled


def _graph(plan: Document) -> Graph:
    given = decode_arguments(plan)
    roles = (given[name] for name in ("time", "by", "target", "horizon", "known", "delay"))
    found = Roles.parse(*roles, sources=given.get("sources"))  # type: ignore[misc]
    return Graph(list(map(parse_step, plan["features"])), found.on(Grid()))


def _declare_log(body: Document) -> None:
    plan, fields = body["plan"], {each["name"]: each for each in body["columns"]}
    times, by = (column_names(plan[role], role) for role in ("time", "by"))
    steps = list(map(parse_step, plan["features"]))
    outermost = {step.key: step for each in steps for step in _outermost_history_steps(each)}
    logged = body.get("history", {}).get("log", {}).get("columns")
    logged = logged or body.get("live", {}).get("log_columns")
    if not logged:
        # The target was the log's only if nothing else could have been.
        others = any(plan["target"] not in _columns(step) for step in outermost.values())
        logged = fields.keys() - ({plan["target"]} if others else set())
    log_steps = {key for key, step in outermost.items() if _columns(step) <= {*logged, *times}}

    rewriter = _Rewriter(log_steps)
    plan["features"] = [repr(rewriter.at_cutoffs(step)) for step in steps]
    plan["sources"] = {LOG: {"time": plan["time"] or [], "columns": rewriter.computed or None}}
    learned = {parse_step(entry["step"]).key: entry["state"] for entry in body["learned"]}
    body["learned"] = [
        {"step": repr(new), "source": scope, "state": learned[old.key]}
        for old, new, scope in rewriter.pairs.values()
        if old.key in learned
    ]
    body["renamed"] = {
        repr(old): repr(new) for old, new, scope in rewriter.pairs.values() if old.key in log_steps
    }
    in_log = [name for name in fields if name in logged or name in by]
    body["columns"] = [*fields.values(), *(fields[c] | {"name": f"{LOG}.{c}"} for c in in_log)]
    body["times"] = {} if body["time"] is None else {LOG: body["time"]}
    body["daily"], body["names_sources"] = bool((body["time"] or {}).get("is_date")), False
    if log := body.get("history", {}).pop("log", None):
        columns = {f"{LOG}.{name}": column for name, column in log["columns"].items()}
        body["history"]["sources"] = {LOG: log | {"columns": columns}}
    _move_delays(plan, in_log, [*times, *by], list(fields))


def _move_delays(plan: Document, in_log: list[str], keys: list[str], names: list[str]) -> None:
    delays, known = decode(plan["delay"]) or {}, plan["known"]

    def declare(spans: dict[str, Any], horizon: object) -> Graph:
        """Roles may name only columns that the plan's own rows hold."""
        logged = {f"{LOG}.{name}": span for name, span in spans.items() if name in in_log}
        plan.update(horizon=horizon, delay=encode(spans | logged) or None)
        graph = _graph(plan | {"known": [*known, *keys]})
        own = {*graph.columns, plan["target"]}.union(set(names) - set(in_log))
        plan["delay"] = encode({n: s for n, s in spans.items() if n in own} | logged) or None
        plan["known"] = [name for name in known if name in own]
        return graph

    horizon = plan["horizon"]
    late = {name: parse_span(delays.get(name, 0)) for name in names if name not in keys}
    spans = {n: s + (Span() if n in known else parse_span(horizon or 0)) for n, s in late.items()}
    by_column = {name: span.literal for name, span in spans.items() if span}
    as_saved = _waits(declare(by_column, None))
    with suppress(LeakError):
        if _waits(declare(delays, horizon)) == as_saved:
            return
    declare(by_column, None)
    warn(
        f"In release 0.1.0, which saved this plan, the horizon of {horizon!r} delayed the log's "
        "values but not its rows, so counts and Since() could see events within it. To keep the "
        "plan's numbers, each column now has the horizon as its delay. To stop that leak, write "
        "the plan with a Source and the horizon, fit it again and retrain."
    )


def _waits(graph: Graph) -> list[frozenset[Span]]:
    """How long each step that reads the log waits for its rows."""
    nodes = (node for node in graph.nodes if node.source or node.table)
    return [reach.delay.spans for node in nodes for reach in node.reaches]


@dataclass
class _Rewriter:
    """Has the steps that read the log name its columns as a source's."""

    # The keys of the outermost history steps that read the log.
    log_steps: set[str]
    # The source's `columns=`, as text.
    computed: dict[str, str] = field(default_factory=dict)
    # Each old step, what it has become, and the source on whose rows that is computed.
    pairs: dict[tuple[str, str | None], tuple[Step, Step, str | None]] = field(default_factory=dict)

    def at_cutoffs(self, step: Step) -> Step:
        new = step
        if any(each.key in self.log_steps for each in _outermost_history_steps(step)):
            new = self._rebuilt(step)
        self._pair(step, new, None)
        return new

    def _rebuilt(self, step: Step) -> Step:
        if not step.inputs:  # `Since()`, which timed the log's rows.
            return type(step)(LOG, **{k: v for k, v in step._kwargs.items() if k != "x"})
        given = {
            value.key for value in _leaves((step._args, step._kwargs)) if isinstance(value, Step)
        }
        on_log = {each.key for each in self._on_log(step, given, False)}

        def renamed(value: Any, names: list[str]) -> Any:
            if isinstance(value, Step):
                return self._in_source(value) if value.key in on_log else self.at_cutoffs(value)
            if isinstance(value, list | tuple):
                return type(value)(renamed(each, names) for each in value)
            if isinstance(value, dict):
                return {
                    k: v if k in ("by", "name") else renamed(v, names) for k, v in value.items()
                }
            if isinstance(value, str) and value in names:
                names.remove(value)  # Only its first use: a column may be named as a statistic is.
                return f"{LOG}.{value}"
            return value

        names = [v for v in _leaves((step._args, step._kwargs)) if isinstance(v, str)]
        names = [name for name in dict.fromkeys(names) if Col(name).key in on_log]
        new = type(step)(*renamed(step._args, names), **renamed(step._kwargs, names))
        if step.key in self.log_steps and any(
            not n.startswith(LOG) for n in _columns(new) - {*_by(new)}
        ):
            raise FileError(
                f"{step!r} does not take its columns as arguments, so it cannot be made to read a "
                "source. Declare the log as a Source, and fit the plan again."
            )
        return new

    def _on_log(self, step: Step, given: set[str], is_under: bool) -> Iterator[Step]:
        """The steps computed on the log, down to those `given` as arguments."""
        for inner in step.inputs:
            if under := is_under or step.key in self.log_steps:
                yield inner
            if inner.key not in given:
                yield from self._on_log(inner, given, under)

    def _in_source(self, step: Step) -> Step:
        if isinstance(step, Col) and step.column is not None:
            return Col(f"{LOG}.{step.column}", name=step.name)
        names = {text: name for name, text in self.computed.items()}
        name = names.get(repr(step), f"step_{len(names) + 1}")
        self.computed[name] = repr(step)
        self._pair(step, step, LOG)
        return Col(f"{LOG}.{name}")

    def _pair(self, old: Step, new: Step, scope: str | None) -> None:
        if type(old) is type(new) and (new.key, scope) not in self.pairs:
            self.pairs[new.key, scope] = old, new, scope
            inner = LOG if scope or (old.key in self.log_steps and old.key != new.key) else None
            for pair in zip(old.inputs, new.inputs, strict=False):
                self._pair(*pair, inner)


def _outermost_history_steps(step: Step) -> Iterator[Step]:
    if step.reaches(NO_DELAY):
        yield step
    else:
        for inner in step.inputs:
            yield from _outermost_history_steps(inner)


def _columns(step: Step) -> set[str]:
    own = [step.column] if isinstance(step, Col) and step.column is not None else _by(step)
    return set(own).union(*map(_columns, step.inputs))


def _by(step: Step) -> list[str]:
    return list(map(str, step.by or ()))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield value
