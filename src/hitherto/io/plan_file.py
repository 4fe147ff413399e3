"""Reads plan files: TOML that holds a plan's arguments, how to read its files, and its cutoffs."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hitherto.errors import FileError, HithertoError, PlanError, did_you_mean, shorten
from hitherto.graph.expressions import Col
from hitherto.graph.sources import Source
from hitherto.graph.step import Step
from hitherto.io.plan_keys import (
    CUTOFF_KEYS,
    EVENTS,
    PLAN_KEYS,
    SOURCE_KEYS,
    Keys,
    is_step_text,
    reading_heading,
    toml_key,
)
from hitherto.io.plan_text import parse_feature, parse_step
from hitherto.reader.options import Options

MAX_PLAN_BYTES = 2**20

# tomllib takes time and memory in the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


@dataclass
class PlanFile:
    """What a plan file says, with its steps parsed."""

    # The keyword arguments of `Plan`.
    arguments: dict[str, Any]
    # The options of `read`, for the data and for each source's file.
    reading: dict[str, Any]
    source_reading: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The arguments of `cutoffs`, with the name of a `source` in place of the table, if any.
    cutoffs: dict[str, Any] | None = None


def read_plan_file(path: str | os.PathLike[str]) -> PlanFile:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_PLAN_BYTES + 1)
    except OSError as error:
        raise FileError(f"Cannot read the plan {path}: {error.strerror or error}.") from error
    try:
        return parse_plan_file(data)
    except HithertoError as error:
        error.args = (f"{path}: {error}",)
        raise


def parse_plan_file(data: bytes) -> PlanFile:
    settings = _parse_toml(data)
    _check_keys(settings, PLAN_KEYS, "")
    written = PlanFile(settings, _reading(settings, ""), cutoffs=settings.pop("cutoffs", None))
    if settings.get("freq") == EVENTS:
        settings["freq"] = None
    for name, table in settings.get("sources", {}).items():
        place = f"sources.{toml_key(name)}"
        _check_keys(table, SOURCE_KEYS, place)
        if options := _reading(table, place):
            written.source_reading[name] = options
        try:
            if "columns" in table:
                table["columns"] = {k: parse_feature(v) for k, v in table["columns"].items()}
            settings["sources"][name] = Source(**table)
        except HithertoError as error:
            error.args = (f"[{place}]: {error}",)
            raise
    if written.cutoffs is not None:
        _check_cutoffs(written.cutoffs, settings.get("sources", {}))
    features = settings.get("features")
    if not features:
        raise PlanError(f"there are no features. Write features = {PLAN_KEYS['features'][1]}.")
    settings["features"] = [
        parse_feature(text) for text in ([features] if isinstance(features, str) else features)
    ]
    if "target" in settings:
        settings["target"] = parse_role(settings["target"])
    if "response" in settings:
        settings["response"] = parse_step(settings["response"])
    if known := settings.get("known"):
        settings["known"] = (
            parse_role(known) if isinstance(known, str) else list(map(parse_role, known))
        )
    return written


def parse_role(text: str) -> Step | str:
    """A target or a known column: a step only if it quotes a name or is a `Columns`.

    >>> parse_role("Log(price)"), parse_role("Log('price')"), parse_role("Columns()")
    ('Log(price)', Log('price'), Columns())
    """
    found = parse_feature(text) if is_step_text(text) else text
    if isinstance(found, Col) and found.name is None and found.column is not None:
        return found.column
    return found


def _check_keys(table: Mapping[str, Any], keys: Keys, place: str) -> None:
    """`place` is the table's heading; empty for the top of the file."""
    for name, value in table.items():
        if name not in keys:
            hint = did_you_mean(name, keys)
            if name in PLAN_KEYS:
                hint = "Move it above the first line in brackets."
            elif name in vars(Options()) and "read" in keys:
                heading = reading_heading(place)
                hint = f"It is a reading option: put it under a line that says {heading}."
            holder = f"[{place}]" if place else "a plan"
            raise PlanError(f"{holder} has no key {shorten(name)!r}. {hint}")
        check, example, _ = keys[name]
        if not check(value):
            raise PlanError(
                f"{name}{f' under [{place}]' * bool(place)} cannot be {shorten(repr(value))}. "
                f"Write {name} = {example}."
            )


def _reading(table: dict[str, Any], place: str) -> dict[str, Any]:
    """Take out a table's reading options."""
    reading: dict[str, Any] = table.pop("read", {})
    if misplaced := [name for name in reading if name in {*PLAN_KEYS, *SOURCE_KEYS} - {"time"}]:
        raise PlanError(
            f"{misplaced[0]} stands under {reading_heading(place)}. Move it above that line."
        )
    Options.of(reading)
    return reading


def _check_cutoffs(cutoffs: Mapping[str, Any], sources: Mapping[str, Source]) -> None:
    _check_keys(cutoffs, CUTOFF_KEYS, "cutoffs")
    if "every" not in cutoffs:
        raise PlanError('[cutoffs] needs the step between its dates. Write every = "14d".')
    if (name := cutoffs.get("source")) is not None and name not in sources:
        raise PlanError(
            f"[cutoffs] are made from {shorten(name)!r}, but there is no "
            f"[sources.{toml_key(name)}]. {did_you_mean(name, sources)}"
        )


def _parse_toml(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_PLAN_BYTES:
        raise PlanError("it is larger than a plan's limit of 1 MB. The plan comes before the data.")
    try:
        # Windows PowerShell saves text as UTF-16.
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError as error:
        raise PlanError("it is not UTF-8 text. Save the plan as UTF-8.") from error
    if text.lstrip().startswith("{"):
        raise PlanError("it is JSON, not TOML. To use a fitted plan, run `hitherto apply`.")
    if _DEEP_KEY.search(text):
        raise PlanError("a key is nested too deeply. A plan needs five levels at most.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise PlanError(
            f"it is not valid TOML: {shorten(str(reason), 200)}. "
            'Each line is like target = "sales", with text in straight quotes.'
        ) from error
