"""Find the row of column names among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, dropwhile, takewhile

from hitherto.columns.names import name_key
from hitherto.errors import FileError, listing
from hitherto.reader.column import MISSING, MISSING_TEXT
from hitherto.reader.input_files import InputFile
from hitherto.reader.options import Options, option
from hitherto.reader.remedies import Choice, skipping

MAX_COLUMNS = 20_000
SAMPLE_ROWS = 200
# A name such as #id is no comment.
COMMENT = re.compile(r"#+(\W|$)")

# Near enough to a number or a time to tell data from names.
_VALUE = re.compile(
    r"[-+−($€£]?[.,]?\d[\d\s.,:/'TZeE+\-]*([%)]|[AaPp][Mm]|UTC)?"
    r"|(\d\d?\.?[ \-/])?[A-Z][a-z]{2,8}[ \-/]\d[\d\s,:]+|(?i:true|false)"
    r"|\d{4}[- ]?[QWMSH]\d\d?|Q[1-4][- /]\d{4}|\d\d?\.? [^\W\d]{3,9}\.? \d{4}"
)
_PERIOD = re.compile(
    r"(1[6-9]|2[01])\d\d([- ]?[QWMSH]\d\d?|(-\d\d){1,2})?|\d\d?[./]\d\d?[./]\d{2,4}"
    r"|(Q[1-4]|[A-Z][a-z]{2,8})[- /]\d{2,4}"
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
    # The line of the names, or 0 for none.
    line: int

    def widen(self, source: InputFile, width: int) -> None:
        """Add columns with no name, up to a width."""
        check_width(source, width)
        self.names += [_unnamed("", at + 1, self.names) for at in range(len(self.names), width)]
        self.width = len(self.names)


def check_width(source: InputFile, width: int) -> None:
    if width > MAX_COLUMNS:
        raise FileError(f"{source.label} has more than the limit of {MAX_COLUMNS:,} columns.")


def is_value(cell: str) -> bool:
    """Whether a cell is near enough to a number or a time to be data."""
    return bool(_VALUE.fullmatch(cell))


def find_header(
    source: InputFile, rows: Rows, options: Options, needed: Collection[str] | None
) -> Header:
    """`rows` holds the first rows by line number, with their cells stripped."""
    rows = {line: row for line, row in rows.items() if any(row)}
    if options.header and options.header not in rows:
        raise source.error(options.header, "there are no column names here.")
    if not rows:
        raise FileError(f"{source.label} is empty.")
    table = [row for row in rows.values() if not row[0].startswith("# ")] or [*rows.values()]
    # Notes may outnumber the rows, but they hold no values.
    valued = [row for row in table if len(row) > 1 and any(map(is_value, row))]
    widths = Counter(map(len, reversed(valued if len(valued) > 1 else table)))
    width = widths.most_common(1)[0][0]
    first = next((at for at, row in rows.items() if not _is_comment(row, width)), min(rows))
    if options.header is not None or options.names:
        repeats = [*map(name_key, rows[first])] == [*map(name_key, options.names)]
        line = first * repeats if options.header is None else options.header
        names = options.names or rows.get(line) or [f"column_{at + 1}" for at in range(width)]
    else:
        names, line = _with_levels(rows, _guess(source, rows, width))
    given = len(names)
    check_width(source, max(given, width))
    # Data rows may end in a separator that the header lacks.
    start = line + 1 if line else first
    body = [row for at, row in rows.items() if at >= start]
    if body and all(len(row) == width > given and not any(row[given:]) for row in body):
        names = names + [""] * (width - given)
    top = next((at for at in rows if at >= start), line)
    is_other = body and not options.ragged and {*map(len, body)} == {width} != {len(names)}
    if is_other and options.names:
        cause = f"the rows have {width} fields, but {option('names', options.names)} names {given}."
        raise source.error(top, f"{cause} Name every column, also those that are not used.")
    if is_other and width == given + 1 > 2:
        first_is_new = {"names": [_unnamed("", 1, names), *names], "header": line}
        raise source.error(
            top,
            f"the rows have {width} fields, but the header names {given}.",
            Choice(first_is_new, "if the first field has no name, as with R's row names"),
            Choice({"ragged": "pad"}, "if the last has none"),
            is_even=True,
        )
    if len(body) > 1 and (mark := _unit_mark(names, body, options, needed)):
        cause = f"{listing([*filter(None, body[0])], 5)} look like units, not data."
        missing = Choice({"missing": [mark]}, "if that means missing")
        raise source.error(top, cause, skipping([top], why="the units"), missing)
    source.notes["header"] = f"{source.unit} {line}" if line else "none"
    return Header(_distinct(source, line, names, needed), start, given, line)


def _is_comment(row: list[str], width: int) -> bool:
    return bool(COMMENT.match(row[0])) and (len(row) != width or ":" in row[0])


def _with_levels(rows: Rows, line: int) -> tuple[list[str], int]:
    """A header's names and last line. It may have several levels, as pandas writes them.

    The last then names only the index. A level that is the same throughout tells nothing.
    """
    lines = [*takewhile(lambda at: not any(map(is_value, rows[at])), rows)]
    if len(lines) < 3 or len(lines) == len(rows) or line not in lines:
        return rows[line], line
    *levels, index = (rows[at] for at in lines)
    if any(index[1:]) or not all(len(row) == len(index) > 1 and all(row[1:]) for row in levels):
        return rows[line], line
    levels = [row for row in levels if len({*row[1:]}) > 1] or levels[:1]
    return [index[0], *[*map(" ".join, zip(*levels, strict=True))][1:]], lines[-1]


def _guess(source: InputFile, rows: Rows, width: int) -> int:
    """The wordiest well-filled row above the data. Titles and notes fill few cells."""
    table = [row for row in rows.values() if len(row) == width]
    used = [at for at in range(width) if any(row[at] for row in table)]
    lower = table[len(table) // 2 :][-20:]
    typed = [at for at in used if _mostly_values([row[at] for row in lower])]

    def filled(row: list[str]) -> int:
        # An index column, as pandas writes it, has no name.
        return sum(map(bool, row)) + (len(row) == width and not row[used[0]])

    def rank(line: int) -> tuple[bool, bool, int]:
        row = rows[line]
        words = filled(row) - sum(map(is_value, row))
        return not _is_comment(row, width), filled(row) <= width, words

    # Titles such as "Updated, 2024-01-31" may have a value, yet they are narrow.
    wide = next((row for row in rows.values() if sum(map(bool, row)) > 2), [])
    is_names = typed and not any(map(is_value, wide)) and sum(map(bool, wide)) == len(used)
    for row in takewhile(lambda row: row is not wide, rows.values()):
        if all(at < len(row) and row[at] and not is_value(row[at]) for at in typed):
            is_names = False
    if wide and (is_names or _names_periods(wide, lower)):
        rows = dict(dropwhile(lambda pair: pair[1] is not wide, rows.items()))

    above: list[int] = []
    for line, row in rows.items():
        if filled(row) * 2 <= len(used):
            continue
        if len(row) >= len(used) and _names_periods(row, lower) and not _is_comment(row, width):
            return line
        cells = [row[at] for at in typed if len(row) == width and name_key(row[at]) not in MISSING]
        values = [*map(is_value, cells)]
        if above and any(values) and (all(values) or filled(rows[above[-1]]) >= len(used)):
            break
        if values and all(values):
            cause = f"the row {listing(row, 5)} looks like data, not column names."
            number = f"to number the columns (or name all {width} in {option('names', ['...'])})"
            choices = [Choice({"header": 0}, number), Choice({"header": line}, "if they are names")]
            comment = " ".join(rows.get(line - 1, [])).split()
            if comment[:1] == ["#"] and len({*comment}) == len(comment) == width + 1:
                choices.insert(0, Choice({"names": comment[1:]}, "for the names in the comment"))
            raise source.error(line, cause, *choices)
        above.append(line)
        # It names every column of numbers or times, so any later row could be data.
        if len(row) == width and values == [False] * len(typed) and not _is_comment(row, width):
            break
    return max(above or [min(rows)], key=rank)


def _names_periods(row: list[str], lower: list[list[str]]) -> bool:
    """Whether a row is words and then distinct years or dates, above columns of other values."""
    places = [at for at, cell in enumerate(row) if is_value(cell)]
    periods = {row[at] for at in places if _PERIOD.fullmatch(row[at])}
    if len(places) < 2 or len(periods) < len(places) or not places[0]:
        return False
    under = [each[at] for each in lower if each is not row for at in places if at < len(each)]
    under = [cell for cell in under if name_key(cell) not in MISSING]
    return sum(bool(_PERIOD.fullmatch(cell)) for cell in under) * 2 < len(under)


def _unit_mark(
    names: list[str], body: list[list[str]], options: Options, needed: Collection[str] | None
) -> str | None:
    """A dash or a word that gives away a first row which would be read as all missing."""
    codes, marks = {*MISSING_TEXT, *chain(*options.missing.values())}, []
    for at, (name, cell) in enumerate(zip(names, body[0], strict=False)):
        is_read = needed is None or name_key(name) in needed
        if is_value(cell) or (is_read and name_key(cell) not in MISSING and cell not in codes):
            return None
        if cell not in codes and _mostly_values([row[at] for row in body[1:20] if at < len(row)]):
            marks.append(cell)
    return marks[0] if marks and len(names) > 1 else None


def _mostly_values(cells: list[str]) -> bool:
    present = [cell for cell in cells if name_key(cell) not in MISSING]
    return sum(map(is_value, present)) * 2 > len(present)


def _distinct(
    source: InputFile, line: int, names: list[str], needed: Collection[str] | None
) -> list[str]:
    """A column with no name, or with a repeated one that is not needed, is named for its place."""
    firsts, taken = {name: at for at, name in reversed([*enumerate(names, 1)])}, {*names}
    distinct = [
        not_a_pattern(name, at) if name and firsts[name] == at else _unnamed(name, at, taken)
        for at, name in enumerate(names, 1)
    ]
    for at, name in enumerate(names, 1):
        if name and firsts[name] != at and (needed is None or name_key(name) in needed):
            cause = f"columns {firsts[name]} and {at} are both called {name!r}."
            renamed = Choice({"names": distinct, "header": line}, "or other names")
            raise source.error(line or 1, cause, renamed)
    return distinct


def not_a_pattern(name: str, place: int) -> str:
    """Polars would take "*" or "^a$" for a pattern of names."""
    return f"{name}_{place}" if re.fullmatch(r"\*|\^.*\$", name, re.DOTALL) else name


def _unnamed(name: str, place: int, taken: Collection[str]) -> Unnamed:
    name = f"{name or 'column'}_{place}"
    while name in taken:
        name += "_"
    return Unnamed(name)
