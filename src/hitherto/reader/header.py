"""Find the row of column names among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

from hitherto.columns.names import name_key
from hitherto.errors import FileError, listing
from hitherto.reader.forms import MISSING, MISSING_TEXT
from hitherto.reader.options import Options, option
from hitherto.reader.sources import Source

MAX_COLUMNS = 20_000
SAMPLE_ROWS = 200

# Near enough to a number or a time to tell data from names.
_VALUE = re.compile(
    r"[-+−($€£]?[.,]?\d[\d\s.,:/'TZeE+\-]*([%)]|[AaPp][Mm]|UTC)?"
    r"|(\d\d?[ \-/])?[A-Z][a-z]{2,8}[ \-/]\d[\d\s,:]+|(?i:true|false)"
)

Rows = dict[int, list[str]]


class Unnamed(str):
    """The name given to a column that has none. Such a column is dropped if it is empty."""


@dataclass
class Header:
    names: list[str]
    # The first line that may hold data.
    start: int
    # How many fields the header's own line has.
    width: int


def find_header(
    source: Source, rows: Rows, options: Options, needed: Collection[str] | None, unit: str = "line"
) -> Header:
    """`rows` holds the first rows by line number, with their cells stripped."""
    rows = {line: row for line, row in rows.items() if any(row)}
    if options.header and options.header not in rows:
        raise source.error(options.header, "there are no column names here.", unit)
    if not rows:
        raise FileError(f"{source.label} is empty.")
    widths = Counter(len(row) for row in reversed(rows.values()))
    width = widths.most_common(1)[0][0]
    first = min(rows)
    if options.header is not None:
        line = options.header
    elif options.names:
        line = (
            first if list(map(name_key, rows[first])) == list(map(name_key, options.names)) else 0
        )
    else:
        line = _guess(source, rows, width, unit)

    names = options.names or rows.get(line) or [f"column_{at + 1}" for at in range(width)]
    given = len(names)
    if given > MAX_COLUMNS or width > MAX_COLUMNS:
        raise FileError(f"{source.label} has more than the limit of {MAX_COLUMNS:,} columns.")
    # Data rows may end in a separator that the header lacks.
    body = [row for at, row in rows.items() if at > line]
    if body and all(len(row) == width > given and not any(row[given:]) for row in body):
        names = names + [""] * (width - given)
    if options.names and body and all(len(row) == width != len(names) for row in body):
        raise source.error(
            next(at for at in rows if at > line),
            f"the rows have {width} fields, but {option('names', options.names)} names {given}. "
            "Name every column, also those that are not used.",
            unit,
        )
    if len(body) > 1 and (mark := _unit_mark(names, body, options, needed)):
        at = next(at for at in rows if at > line)
        raise source.error(
            at,
            f"{listing([*filter(None, body[0])], 5)} look like units, not data. Leave them out "
            f"with {option('skip_lines', [at])}, or pass {option('missing', [mark])} if that "
            "means missing.",
            unit,
        )
    source.notes["header"] = f"{unit} {line}" if line else "none"
    return Header(_distinct(source, line, names, needed, unit), line + 1, given)


def _guess(source: Source, rows: Rows, width: int, unit: str) -> int:
    """The wordiest well-filled row above the data. Titles and notes fill few cells."""
    table = [row for row in rows.values() if len(row) == width]
    used = [at for at in range(width) if any(row[at] for row in table)]
    lower = table[len(table) // 2 :][-20:]
    typed = [at for at in used if _mostly_values([row[at] for row in lower])]

    def filled(row: list[str]) -> int:
        # An index column, as pandas writes it, has no name.
        return sum(map(bool, row)) + (len(row) == width and not row[used[0]])

    def words(row: list[str]) -> int:
        return filled(row) - sum(bool(_VALUE.fullmatch(cell)) for cell in row)

    def is_comment(row: list[str]) -> bool:
        return row[0].startswith("# ") and (len(row) != width or ":" in row[0])

    above: list[int] = []
    for line, row in rows.items():
        if filled(row) * 2 <= len(used):
            continue
        cells = [row[at] for at in typed if len(row) == width and name_key(row[at]) not in MISSING]
        values = [bool(_VALUE.fullmatch(cell)) for cell in cells]
        if above and any(values) and (all(values) or filled(rows[above[-1]]) >= len(used)):
            break
        if values and all(values):
            raise source.error(
                line,
                f"{listing(row, 5)} look like data, not column names. Name the columns, as in "
                f"{option('names', list('abc'))}, or give the {unit} that has the names, as in "
                f"{option('header', min(rows))}, or number the columns with {option('header', 0)}.",
                unit,
            )
        above.append(line)
        # It names every column of numbers or times, so any later row could be data.
        if (
            len(row) == width
            and len(values) == len(typed)
            and not any(values)
            and not is_comment(row)
        ):
            break
    return max(above or [min(rows)], key=lambda at: (not is_comment(rows[at]), words(rows[at])))


def _unit_mark(
    names: list[str], body: list[list[str]], options: Options, needed: Collection[str] | None
) -> str | None:
    """A dash or a word that gives away a first row which would be read as all missing."""
    codes, marks = {*MISSING_TEXT, *chain(*options.missing.values())}, []
    for at, (name, cell) in enumerate(zip(names, body[0], strict=False)):
        is_read = needed is None or name_key(name) in needed
        if _VALUE.fullmatch(cell) or (
            is_read and name_key(cell) not in MISSING and cell not in codes
        ):
            return None
        if cell not in codes and _mostly_values([row[at] for row in body[1:20] if at < len(row)]):
            marks.append(cell)
    return marks[0] if marks and len(names) > 1 else None


def _mostly_values(cells: list[str]) -> bool:
    present = [cell for cell in cells if name_key(cell) not in MISSING]
    return sum(bool(_VALUE.fullmatch(cell)) for cell in present) * 2 > len(present)


def _distinct(
    source: Source, line: int, names: list[str], needed: Collection[str] | None, unit: str
) -> list[str]:
    places: dict[str, int] = {}
    taken = set(names)
    for place, name in enumerate(names, 1):
        if name in places and (needed is None or name_key(name) in needed):
            raise source.error(
                line or 1,
                f"columns {places[name]} and {place} are both called {name!r}. Rename one, or "
                f"give new names, as in {option('names', list('abc'))} {option('header', line)}.",
                unit,
            )
        # Polars would take "*" or "^a$" for a pattern of names.
        name = f"{name}_{place}" if re.fullmatch(r"\*|\^.*\$", name, re.DOTALL) else name
        if not name or name in places:
            name = f"{name or 'column'}_{place}"
            while name in taken:
                name += "_"
            name = Unnamed(name)
        places[name] = place
    return list(places)
