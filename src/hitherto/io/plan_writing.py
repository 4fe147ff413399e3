"""Writes a plan's arguments as the text of a plan file."""

import os
from collections.abc import Mapping
from typing import Any

from hitherto.io.atomic import atomic
from hitherto.io.plan_keys import (
    CUTOFF_KEYS,
    EVENTS,
    PLAN_KEYS,
    SOURCE_KEYS,
    Keys,
    is_step_text,
    reading_heading,
    toml_key,
    toml_value,
)


def format_plan_file(
    arguments: Mapping[str, Any],
    reading: Mapping[str, Any] | None = None,
    comment: str = "",
    source_reading: Mapping[str, Mapping[str, Any]] | None = None,
    cutoffs: Mapping[str, Any] | None = None,
) -> str:
    """The text of a plan file. Arguments that are None or empty are left out.

    The parts are those of `PlanFile`, and `comment` opens the file.

    >>> print(format_plan_file({"target": "sales", "features": ["promo"]}, {"missing": -200}))
    target = "sales"  # what is predicted
    <BLANKLINE>
    features = [
        "promo",
    ]
    <BLANKLINE>
    [read]
    missing = -200
    <BLANKLINE>
    """
    freq = arguments.get("freq", "auto") or EVENTS
    given = {**arguments, "freq": None if freq == "auto" else freq}
    given = {name: value for name, value in given.items() if not _is_empty(value)}
    for name in given.keys() & {"target", "known"}:
        given[name] = _role_text(given[name])
    features = [f"    {toml_value(_feature_text(each))}," for each in arguments["features"]]
    sections = [
        [f"# {''.join(filter(str.isprintable, line))}".rstrip() for line in comment.splitlines()],
        _lines(given, PLAN_KEYS),
        ["features = [", *features, "]"],
        _reading_lines(reading, ""),
    ]
    for name, source in given.get("sources", {}).items():
        place, own = f"sources.{toml_key(name)}", source.arguments()
        if "columns" in own:
            own["columns"] = {key: _feature_text(each) for key, each in own["columns"].items()}
        sections.append([f"[{place}]", *_lines(own, SOURCE_KEYS)])
        sections.append(_reading_lines((source_reading or {}).get(name), place))
    if cutoffs:
        sections.append(["[cutoffs]", *_lines(cutoffs, CUTOFF_KEYS)])
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def write_plan_file(
    path: str | os.PathLike[str],
    arguments: Mapping[str, Any],
    reading: Mapping[str, Any] | None = None,
    comment: str = "",
    source_reading: Mapping[str, Mapping[str, Any]] | None = None,
    cutoffs: Mapping[str, Any] | None = None,
) -> None:
    """Write `format_plan_file`'s text, whole or not at all."""
    text = format_plan_file(arguments, reading, comment, source_reading, cutoffs)
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, list | tuple | dict) and not value)


def _lines(values: Mapping[str, Any], keys: Keys) -> list[str]:
    return [
        f"{name} = {toml_value(values[name])}  # {note}"
        for name, (_, _, note) in keys.items()
        if note and values.get(name) is not None
    ]


def _reading_lines(options: Mapping[str, Any] | None, place: str) -> list[str]:
    lines = [
        f"{k} = {toml_value(value)}" for k, value in (options or {}).items() if value is not None
    ]
    return [reading_heading(place), *lines] if lines else []


def _feature_text(feature: object) -> str:
    """A column's name stands bare, unless it could be taken for a step."""
    if isinstance(feature, str):
        return f"Col({feature!r})" if "(" in feature else feature
    return repr(feature)


def _role_text(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_role_text, value))
    return _feature_text(value) if isinstance(value, str) and is_step_text(value) else value
