"""The envelope of a saved file: strict JSON with a format, a version and a checksum."""

import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from hitherto import __version__
from hitherto.errors import FileError, HithertoError, shorten
from hitherto.io.atomic import atomic

T = TypeVar("T")

FORMAT = "hitherto"
VERSION = 2

Document = dict[str, Any]

_SCALARS = {str, int, bool, type(None)}
_LINE_WIDTH = 100


def write_document(path: str | PathLike[str], body: Document) -> None:
    body = {"release": __version__, **body}
    document = {"format": FORMAT, "version": VERSION, "checksum": checksum(body), **body}
    # A lone surrogate becomes the escape that JSON has for it.
    with (
        atomic(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.writelines(_lines(document, ""))
        file.write("\n")


def read_document(path: str | PathLike[str]) -> Document:
    """The body of a saved file that is whole, unedited and of a known `version`."""
    if not isinstance(path, str | PathLike):
        raise FileError(f"Expected the path of a saved plan, not {shorten(repr(path))}.")
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(4096)
            # A large file of another kind is refused unread.
            if not content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                _refuse_foreign(path, empty=not content)
            content += file.read()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from error
    try:
        body: Document = json.loads(content.decode("utf-8-sig"))
        kind, version, signed = (body.pop(key, None) for key in ("format", "version", "checksum"))
        intact = signed == checksum(body)
    except (ValueError, RecursionError) as error:
        raise FileError(
            f"{path} is cut short or damaged: it is not valid JSON ({shorten(str(error), 120)}). "
            "Copy or save it again."
        ) from None
    if kind != FORMAT or type(version) is not int or version < 1:
        _refuse_foreign(path)
    if version > VERSION:
        raise FileError(
            f"{path} is in format version {shorten(str(version))}, from a newer release; this one "
            f"reads up to version {VERSION}. Upgrade hitherto."
        )
    if not intact:
        raise FileError(
            f"{path} was edited or damaged after it was saved: its checksum does not match. "
            "What a plan learned belongs to its steps, so change the plan and fit it again."
        )
    return body | {"version": version}


def checksum(body: Document) -> str:
    """Of the values and their order, not of the spacing or the line ends."""
    return hashlib.sha256(json.dumps(body, separators=(",", ":")).encode()).hexdigest()


@contextmanager
def decoding(path: str | PathLike[str], body: Document) -> Iterator[None]:
    """Blame the file for whatever goes wrong while its body is put to use."""

    def refusal(reason: str) -> FileError:
        if (then := shorten(str(body.get("release")))) != __version__:
            reason += f" It was saved by hitherto {then}, and this is {__version__}."
        return FileError(f"Cannot load {path}: {reason}")

    try:
        yield
    except HithertoError as error:
        raise refusal(str(error)) from error
    except Exception as error:  # Steps take what they learned on trust, so any error may come.
        raise refusal(
            "its contents do not fit together "
            f"({shorten(f'{type(error).__name__}: {error}', 120)}). Fit and save the plan again."
        ) from error


def expect(value: object, kind: type[T]) -> T:
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, not {shorten(repr(value))}")
    return value


def encode(value: Any) -> Any:
    """A value as strict JSON can hold it, which has no infinity and only text for keys.

    >>> encode({"edges": [0.5, math.inf], "means": {7: 1.5}})
    {'edges': [0.5, {'$float': 'inf'}], 'means': {'$pairs': [[7, 1.5]]}}
    """
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if isinstance(value, list | tuple):
        return list(value if {*map(type, value)} <= _SCALARS else map(encode, value))
    if not isinstance(value, dict):
        return value
    if all(isinstance(key, str) and not key.startswith("$") for key in value):
        return {key: encode(item) for key, item in value.items()}
    return {"$pairs": [encode(pair) for pair in value.items()]}


def decode(value: Any) -> Any:
    """Undoes `encode`. Tuples come back as lists, except in keys."""
    if isinstance(value, list):
        return value if {list, dict}.isdisjoint(map(type, value)) else [*map(decode, value)]
    if not isinstance(value, dict):
        return value
    if "$float" in value:
        return float(value["$float"])
    if "$pairs" in value:
        return {_hashable(key): item for key, item in decode(value["$pairs"])}
    return {key: decode(item) for key, item in value.items()}


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def _lines(value: Any, indent: str, spread: bool = False) -> Iterator[str]:
    """Indented JSON in which a list of plain values, or anything short, takes one line."""
    items = list(value.values()) if isinstance(value, dict) else value
    nests = isinstance(items, list) and not {list, dict}.isdisjoint(map(type, items))
    if not (nests or (spread and value)) or (not spread and _is_short(value)):
        yield json.dumps(value, ensure_ascii=False, allow_nan=False)
        return
    keys = list(value) if isinstance(value, dict) else [None] * len(items)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    for place, (key, item) in enumerate(zip(keys, items, strict=True)):
        label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
        yield f"{',' if place else opening}\n{indent}  {label}"
        yield from _lines(item, f"{indent}  ", key == "features" and isinstance(item, list))
    yield f"\n{indent}{closing}"


def _is_short(value: Any) -> bool:
    length = 0
    for piece in json.JSONEncoder().iterencode(value):
        if (length := length + len(piece)) > _LINE_WIDTH:
            return False
    return True


def _refuse_foreign(path: str | PathLike[str], empty: bool = False) -> NoReturn:
    raise FileError(
        f"{path} is {'empty' if empty else 'not a saved plan'}. "
        "plan.save(path) writes one, and so does hitherto build --save."
    )
