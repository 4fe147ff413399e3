"""The checks that a history step reads a source as it reads the plan's own table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from hitherto.errors import LeakError
from hitherto.graph.node import Node, columns_of, descend
from hitherto.graph.sources import Source
from hitherto.io.plan_text import parse_step
from hitherto.testing import runs
from hitherto.testing.batch import keys_of
from hitherto.testing.case import Case, Check, quietly

_HORIZON = "2h"


def sources_are_read_alike(case: Case) -> None:
    """At a source's own times, cutoffs get what its rows would get as the plan's table."""
    for own, on_log in _on_a_source(case):
        # A planned table includes the row's own time, as the plan's table does under its own keys.
        (node,) = own.plan()._resolve().outputs
        known = own.step.by is None and not any(reach.delay for reach in node.reaches)
        planned = replace(on_log, sources={"log": Source("time", known=known)})
        _expect_alike(own, planned, "a source is read as the plan's own table is")
        options = {"horizon": _HORIZON, "known": keys_of(own)}
        try:
            own.plan(**options)._resolve()
        except LeakError:
            continue
        _expect_alike(own, on_log, "the horizon delays a source", **options)


def later_source_rows_need_not_exist(case: Case) -> None:
    for _, on_log in _on_a_source(case):
        plan = on_log.trained
        for row in range(len(case.table) // 5, len(case.table), len(case.table) // 3):
            known = {"log": case.frame(case.table[:row])}
            found = plan.transform(case.frame(case.table[: row + 1]), sources=known)
            case.expect_same(found, on_log.whole[: row + 1], "only earlier source rows are read")


def every_run_reads_a_source(case: Case) -> None:
    if isinstance(case.frame(case.table[:0]), pl.DataFrame):
        for _, on_log in _on_a_source(case):
            for check in runs.CHECKS:
                check(on_log)


def _on_a_source(case: Case) -> Iterator[tuple[Case, Case]]:
    """Each innermost history step as it is, and reading the same table as the source `log`."""
    for node in descend(case.plan()._resolve().outputs):
        if node.reads_own and not any(inner.reaches for inner in descend(node.reads)):
            step = parse_step(_reading_log(node))
            moved = Case(
                step, case.table, case.flavour, {"log": Source("time")}, {"log": case.table}
            )
            # A step that has its columns' names built in cannot be pointed at a source.
            if step.key != node.step.key:
                yield replace(case, step=node.step), moved


def _reading_log(node: Node) -> str:
    text = repr(node.step)
    for name in columns_of([*node.inputs, *filter(None, [node.where])]):
        text = re.sub(rf"(?<!by=){re.escape(repr(name))}", repr(f"log.{name}"), text)
    if node.inputs:
        return text
    # The step times the previous row, which on a source is the last of its earlier rows.
    name, _, given = text[:-1].partition("(")
    options = [option for option in given.split(", ") if option not in ("", "current=False")]
    return f"{name}({', '.join([repr('log'), *options])}, current=False)"


def _expect_alike(own: Case, on_log: Case, claim: str, **options: Any) -> None:
    expected, found = (each.alone(each.fitted(**options), each.table) for each in (own, on_log))
    own.expect_same(
        found.rename(dict(zip(found.columns, expected.columns, strict=True))), expected, claim
    )


CHECKS: list[Check] = [
    quietly(check)
    for check in (
        sources_are_read_alike,
        later_source_rows_need_not_exist,
        every_run_reads_a_source,
    )
]
