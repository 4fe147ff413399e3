"""Plan files: TOML that holds a plan's arguments and, under `[read]`, how to read its data."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hitherto.errors import FileError, HithertoError, PlanError, did_you_mean, shorten
from hitherto.io.atomic import atomic
from hitherto.io.plan_text import parse_feature
from hitherto.reader.options import Options

MAX_PLAN_BYTES = 2**20
# TOML has no None.
_EVENTS = "none"

# tomllib takes time and memory in the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_texts(value: object) -> bool:
    return _is_text(value) or (isinstance(value, list) and all(map(_is_text, value)))


def _is_span(value: object) -> bool:
    return type(value) in (str, int)


def _is_freq(value: object) -> bool:
    return type(value) in (str, int, float)


def _is_delays(value: object) -> bool:
    return isinstance(value, dict) and all(map(_is_span, value.values()))


# For each key: its check, an example, and the comment written beside it.
_KEYS = {
    "time": (_is_texts, '"date" or ["date", "hour"]', "when each row happened"),
    "by": (_is_texts, '"store" or ["store", "item"]', "history never crosses these entities"),
    "target": (_is_text, '"sales"', "what is predicted"),
    "horizon": (_is_span, '"1d"', "how long before its time a row is predicted"),
    "known": (_is_texts, '["promo"]', "columns that are known in advance"),
    "delay": (_is_delays, '{ temp = "1h" }', "columns that arrive late"),
    "freq": (_is_freq, '"1d", or "none" for events', "the step between an entity's rows"),
    "stamps": (_is_text, '"end"', "which end of its week a row is stamped at"),
    "unit": (_is_text, '"s"', "what the numbers in the time column count"),
    "workdays": (_is_text, '"NYSE"', "whose days off are no working days"),
    "output": (_is_text, '"frame"', "the kind of table that transform returns"),
    "dtype": (_is_text, '"float32"', "the type of real values"),
    "features": (_is_texts, "[\"promo\", \"Lag('sales', '7d')\"]", ""),
    "read": (lambda value: isinstance(value, dict), "{ missing = -200 }", ""),
}


@dataclass
class PlanFile:
    """The keyword arguments of `Plan`, with their steps parsed, and the options of `read`."""

    arguments: dict[str, Any]
    reading: dict[str, Any]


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
    for name, value in settings.items():
        if name not in _KEYS:
            hint = did_you_mean(name, _KEYS)
            if name in vars(Options()):
                hint = "It is a reading option: put it under a line that says [read]."
            raise PlanError(f"a plan has no key {shorten(name)!r}. {hint}")
        check, example, _ = _KEYS[name]
        if not check(value):
            raise PlanError(f"{name} cannot be {shorten(repr(value))}. Write {name} = {example}.")
    reading = settings.pop("read", {})
    if misplaced := [name for name in reading if name in _KEYS and name != "time"]:
        raise PlanError(f"{misplaced[0]} stands under [read]. Move it above that line.")
    Options.of(reading)
    if settings.get("freq") == _EVENTS:
        settings["freq"] = None
    features = settings.get("features")
    if not features:
        raise PlanError(f"there are no features. Write features = {_KEYS['features'][1]}.")
    settings["features"] = [
        parse_feature(text) for text in ([features] if _is_text(features) else features)
    ]
    return PlanFile(settings, reading)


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
        raise PlanError("a key is nested too deeply. A plan needs two levels at most.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise PlanError(
            f"it is not valid TOML: {shorten(str(reason), 200)}. "
            'Each line is like target = "sales", with text in straight quotes.'
        ) from error


def format_plan_file(
    arguments: Mapping[str, Any], reading: Mapping[str, Any] | None = None, comment: str = ""
) -> str:
    """The text of a plan file. Arguments that are None or empty are left out.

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
    freq = arguments.get("freq", "auto") or _EVENTS
    arguments = {**arguments, "freq": None if freq == "auto" else freq}
    settings = [
        f"{name} = {_toml(arguments[name])}  # {note}"
        for name, (_, _, note) in _KEYS.items()
        if note and arguments.get(name) not in (None, (), [], {})
    ]
    features = [f"    {_toml(_source(each))}," for each in arguments["features"]]
    options = [
        f"{name} = {_toml(value)}" for name, value in (reading or {}).items() if value is not None
    ]
    sections = [
        [f"# {''.join(filter(str.isprintable, line))}".rstrip() for line in comment.splitlines()],
        settings,
        ["features = [", *features, "]"],
        ["[read]", *options] if options else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def write_plan_file(
    path: str | os.PathLike[str],
    arguments: Mapping[str, Any],
    reading: Mapping[str, Any] | None = None,
    comment: str = "",
) -> None:
    """Write `format_plan_file`'s text, whole or not at all."""
    with atomic(path) as temporary:
        temporary.write_text(format_plan_file(arguments, reading, comment), encoding="utf-8")


def _source(feature: object) -> str:
    """A column's name stands bare, unless it could be taken for a step."""
    if isinstance(feature, str):
        return f"Col({feature!r})" if "(" in feature else feature
    return repr(feature)


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(k)} = {_toml(each)}" for k, each in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
