"""From a path, folder, pattern or standard input to the files it stands for."""

import glob
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

import polars as pl

from hitherto.errors import FileError, did_you_mean, shorten

_TABLE_NAME = re.compile(
    r"[^._~].*\.(csv|tsv|tab|txt|dat|parquet|pq|xlsx|xlsm|xlsb|xls|ods|jsonl|ndjson|json)(\.gz)?",
    re.IGNORECASE,
)


@dataclass
class Source:
    """One file, which can be opened more than once."""

    label: str
    content: Path | bytes
    # Its name among the files of a folder or pattern.
    name: str = ""
    # What was assumed in reading it, in words.
    notes: dict[str, str] = field(default_factory=dict)
    # The columns whose every value it marks as text.
    strings: frozenset[str] = frozenset()
    # Its detected encoding, once a byte beyond ASCII has called for one.
    encoding: str | None = None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if they are gzipped."""
        content = self.content
        try:
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
                packed = file.read(2) == b"\x1f\x8b"
                file.seek(0)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if packed else file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise FileError(f"{self.label} is damaged or cut short: {error}.") from error
        except OSError as error:
            raise FileError(f"Cannot read {self.label}: {error.strerror or error}.") from error

    def read(self, size: int = -1) -> bytes:
        with self.open() as file:
            return file.read(size)

    def error(self, line: int, message: str, unit: str = "line") -> FileError:
        return FileError(f"{self.label}, {unit} {line}: {message}")


@dataclass
class Block:
    """Consecutive rows of a file."""

    source: Source
    cells: pl.DataFrame
    # The line on which a row starts.
    line: Callable[[int], int]
    unit: str = "line"
    # Whether only blank rows follow it in its file.
    is_last: bool = True
    # Whether it is known that no cell starts or ends with a space.
    is_stripped: bool = False
    # Whether it is known that all its text is ASCII.
    is_ascii: bool = False

    def error(self, row: int, message: str) -> FileError:
        return self.source.error(self.line(row), message, self.unit)


def is_filled() -> pl.Expr:
    """Whether a row has any cell that is not blank."""
    return pl.any_horizontal(pl.all().cast(pl.String).str.strip_chars() != "").fill_null(False)


def find_sources(path: str | os.PathLike[str]) -> tuple[list[Source], bool]:
    """The files that `path` stands for, and whether it is a folder or a pattern."""
    if not isinstance(path, str | os.PathLike):
        raise FileError(f"Expected the path of a file, not {shorten(repr(path))}.")
    if path == "-":
        return [Source("standard input", sys.stdin.buffer.read(), "-")], False
    place = Path(path).expanduser()
    try:
        if place.is_file():
            return [Source(str(path), place, place.name)], False
        if place.is_dir():
            files = [file for file in place.iterdir() if _TABLE_NAME.fullmatch(file.name)]
        elif place.exists():  # A pipe can be read only once.
            return [Source(str(path), place.read_bytes(), place.name)], False
        else:
            files = [Path(file) for file in glob.glob(str(place), recursive=True)]  # noqa: PTH207
        files = sorted(filter(Path.is_file, files), key=_natural_order)
        if not files:
            raise FileError(_nothing_at(place))
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from error
    # Names start where the pattern does, so they do not depend on what else it matches.
    folder = place if place.is_dir() else next(up for up in place.parents if up.is_dir())
    return [Source(str(file), file, file.relative_to(folder).as_posix()) for file in files], True


def _natural_order(file: Path) -> list[str]:
    """Puts `9.csv` before `10.csv`."""
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", str(file))]


def _nothing_at(place: Path) -> str:
    if place.is_dir():
        return f"The folder {place} holds no CSV, Excel, Parquet or JSON Lines file."
    if re.search(r"[*?\[]", str(place)):
        return f"No file matches {place}."
    beside = [file.name for file in place.parent.iterdir()] if place.parent.is_dir() else []
    hint = did_you_mean(place.name, beside)
    return f"There is no file {place}. {hint if hint.startswith('Did') else ''}".strip()
