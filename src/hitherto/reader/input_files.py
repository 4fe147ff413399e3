"""From a path, folder, pattern or standard input to the files it stands for."""

import glob
import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import IO, cast
from urllib.parse import unquote

import polars as pl

from hitherto.columns.names import name_key
from hitherto.errors import FileError, count_of, did_you_mean, listing, shorten, warn
from hitherto.reader.remedies import Choice, RefusalError

MAX_UNPACKED_BYTES = 2**30

_TABLE_NAME = re.compile(
    r"(?!readme|licen[cs]e)[^._~].*\.(csv|tsv|tab|txt|dat|parquet|pq|feather|arrows?|ipc|zip"
    r"|xlsx|xlsm|xlsb|xls|ods|jsonl|ndjson|json|sqlite3?|db)(\.gz)?",
    re.IGNORECASE,
)
# Hidden files, lock files, and the marks that Spark and macOS leave beside data.
_HIDDEN = re.compile(r"(^|/)([.~]|_[^./=]*(/|$))")


@dataclass
class InputFile:
    """One file, which can be opened more than once."""

    label: str
    content: Path | bytes
    # Its name among the files of a folder or pattern.
    name: str = ""
    # What was assumed in reading it, in words.
    notes: dict[str, str] = field(default_factory=dict)
    # What its rows are called in messages.
    unit: str = "line"
    # The columns whose every value it marks as text.
    strings: frozenset[str] = frozenset()
    # Its detected encoding, once a byte beyond ASCII has called for one.
    encoding: str | None = None
    # The file to read within it, if it is a zip.
    member: str | None = None
    # Whether its day counts start in 1904, as some workbooks' do.
    starts_in_1904: bool = False

    @property
    def partition(self) -> dict[str, str | None]:
        """The values that its folders give it, as `store=a/` does."""
        pairs = (folder.split("=", 1) for folder in self.name.split("/")[:-1] if "=" in folder[1:])
        return {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, value in pairs
        }

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if they are zipped or gzipped."""
        content = self.content
        try:
            with ExitStack() as stack:
                file: IO[bytes] = stack.enter_context(
                    io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")
                )
                if self.member:
                    file = stack.enter_context(zipfile.ZipFile(file).open(self.member))
                packed = file.read(2) == b"\x1f\x8b"
                file.seek(0)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if packed else file
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise FileError(f"{self.label} is damaged or cut short: {error}.") from error
        except RuntimeError as error:  # A password, or a method that zipfile lacks.
            raise FileError(f"Cannot unpack {self.label}: {error}. Unpack it first.") from error
        except OSError as error:
            raise FileError(f"Cannot read {self.label}: {error.strerror or error}.") from error

    def read(self, size: int = -1) -> bytes:
        with self.open() as file:
            return file.read(size)

    def check_gzip(self) -> bool:
        """Whether it is gzipped. Refuses it if it is too large to be held unpacked."""
        with self.open() as file:
            if is_gzipped := isinstance(file, gzip.GzipFile):
                self._check_size(file.seek(MAX_UNPACKED_BYTES + 1))
        return is_gzipped

    def unpacked(self) -> Path | bytes:
        """The file in a form that a library can open."""
        return self.read() if self.check_gzip() or self.member else self.content

    def enter_archive(self, wanted: str | None) -> bool:
        """Take a zip's one table, or the `wanted` one, as the file. False for a workbook."""
        with self.open() as file, zipfile.ZipFile(file) as archive:
            sizes = {each.filename: each.file_size for each in archive.infolist()}
        if self.member or {"[Content_Types].xml", "content.xml"} & {*sizes}:
            self._check_size(sum(sizes.values()))
            return False
        names = [name for name in sizes if not name.endswith("/") and not _HIDDEN.search(name)]
        tables = [name for name in names if _TABLE_NAME.fullmatch(name.rpartition("/")[2])]
        # The largest is the likeliest to be the data.
        choices = sorted(names if wanted or not tables else tables, key=lambda name: -sizes[name])
        self.member = self.choose("table", choices, wanted)
        self._check_size(sizes[self.member])
        if self.read(4) == b"PK\x03\x04":
            self.enter_archive(None)
        return True

    def _check_size(self, size: int) -> None:
        if size > MAX_UNPACKED_BYTES:
            raise FileError(
                f"{self.label} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20:,} MB. "
                "Unpack an archive first, and save a workbook as CSV."
            )

    def choose(self, kind: str, names: list[str], wanted: str | None) -> str:
        """The wanted one of its tables or sheets, or the only one. `kind` is the option's name."""
        found = [name for name in names if name == wanted or wanted is None]
        found = found or [name for name in names if name_key(name) == name_key(wanted or "")]
        if not found:
            hint = f" {wanted!r}. {did_you_mean(wanted, names)}" if wanted else "."
            raise FileError(f"{self.label} has no {kind}{hint}")
        if len(found) > 1:
            cause = f"{self.label} holds the {kind}s {listing(found)}."
            raise RefusalError(cause, Choice({kind: found[0]}, "for the first, or name another"))
        self.notes[kind] = found[0]
        return found[0]

    def error(self, line: int, cause: str, *choices: Choice, is_even: bool = False) -> FileError:
        return RefusalError(f"{self.label}, {self.unit} {line}: {cause}", *choices, is_even=is_even)


@dataclass
class Block:
    """Consecutive rows of a file."""

    source: InputFile
    cells: pl.DataFrame
    # The line on which each row starts.
    lines: range | list[int] | pl.Series
    # Whether only blank rows follow it, in a kind of file that may end in notes or totals.
    is_last: bool = False
    # Among cells of text, those that the file holds as numbers.
    numbers: dict[str, list[bool]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, source: InputFile, columns: dict[str, list[object]], lines: range, is_last: bool
    ) -> "Block":
        """From Python's values, whose types may be mixed within a column."""
        texts = [pl.Series(name, [*map(as_text, x)], pl.String) for name, x in columns.items()]
        numbers = {name: [type(value) is float for value in x] for name, x in columns.items()}
        return cls(source, pl.DataFrame(texts), lines, is_last, numbers)

    def error(self, row: int, message: str, *choices: Choice) -> FileError:
        return self.source.error(self.lines[row], message, *choices)

    @cached_property
    def filled(self) -> pl.Series:
        """The rows that have a cell that is not blank."""
        is_filled = pl.repeat(False, self.cells.height, eager=True)
        for cells in self.cells:
            is_text = cells.dtype == pl.String
            is_filled |= cells.is_not_null() & (cells.str.strip_chars() != "" if is_text else True)
            if is_filled.all():
                break
        return is_filled.arg_true()


def as_text(value: object) -> str | None:
    """A workbook's or a database's value as it would stand in CSV."""
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value.days < 0)}{hours}:{str(rest)[2:]}"
    return None if value is None else f"0x{value.hex()}" if isinstance(value, bytes) else str(value)


def find_input_files(path: str | os.PathLike[str]) -> tuple[list[InputFile], bool]:
    """The files that `path` stands for, and whether it is a folder or a pattern."""
    if not isinstance(path, str | os.PathLike):
        raise FileError(f"Expected the path of a file, not {shorten(repr(path))}.")
    if path == "-":
        return [InputFile("standard input", sys.stdin.buffer.read(), "-")], False
    place = Path(path).expanduser()
    try:
        if place.exists() and not place.is_dir():
            # A pipe can be read only once.
            content = place if place.is_file() else place.read_bytes()
            return [InputFile(str(path), content, place.name)], False
        matches = map(Path, glob.iglob(str(place), recursive=True))  # noqa: PTH207
        files = _tables_in(place) if place.is_dir() else list(matches)
        files = sorted(filter(Path.is_file, files), key=_natural_order)
        if not files:
            raise FileError(_nothing_at(place))
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from error
    # Names start where the pattern does, so they do not depend on what else it matches.
    folder = place if place.is_dir() else next(up for up in place.parents if up.is_dir())
    return [InputFile(str(file), file, file.relative_to(folder).as_posix()) for file in files], True


def _tables_in(folder: Path) -> list[Path]:
    """The tables in a folder and its subfolders, with a warning about any other files."""
    found = (Path(name) for name in glob.glob("**", root_dir=folder, recursive=True))  # noqa: PTH207
    names = [x for x in found if (folder / x).is_file() and not _HIDDEN.search(x.as_posix())]
    others = sorted(name.as_posix() for name in names if not _TABLE_NAME.fullmatch(name.name))
    if 0 < len(others) < len(names):
        warn(
            f"Left out {count_of(len(others), 'file')} of {folder} not named as tables: "
            f"{listing(others, 5)}. To choose the files, pass a pattern such as '{folder}/*.csv'."
        )
    return [folder / name for name in names if _TABLE_NAME.fullmatch(name.name)]


def _natural_order(file: Path) -> list[str]:
    """Puts `9.csv` before `10.csv`."""
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", str(file))]


def _nothing_at(place: Path) -> str:
    if place.is_dir():
        return f"The folder {place} holds no file named as a table, such as *.csv or *.parquet."
    if re.search(r"[*?\[]", str(place)):
        return f"No file matches {place}."
    beside = [file.name for file in place.parent.iterdir()] if place.parent.is_dir() else []
    hint = did_you_mean(place.name, beside)
    return f"There is no file {place}. {hint if hint.startswith('Did') else ''}".strip()
