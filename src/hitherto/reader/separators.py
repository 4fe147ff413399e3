"""Find what stands between a text file's fields: one character, or runs of spaces or tabs."""

import re
from statistics import mode

import polars as pl

from hitherto.reader.header import is_value
from hitherto.reader.time_formats import format_of

# The separators that are runs, as patterns. Each run is replaced by `RUN_MARK` before parsing.
RUNS = {"spaces": r"[ \t]+", "2spaces": r"[ \t]{2,}|\t", "tabs": r" *\t[ \t]*"}
RUN_MARK = "\x1f"

_QUOTED = re.compile(r'"(?<![^,;\t|\n ]")((?:[^"]++|"")*+)(?:"(?=[,;\t|\r\n ])|\Z)')
_COMMA_IN_NUMBER = re.compile(r"(?<!\S)-?[\d.]+(,\d+|(,\d{3})+(\.\d+)?)(?!\S)")


def mark_runs(text: str, separator: str, quoted: bool) -> str:
    """Put one mark for each run between two fields, and none at the ends of a line.

    >>> mark_runs(' a  "b c" \\n', "spaces", True).split(RUN_MARK)
    ['a', '"b c"\\n']
    """
    cells = pl.Series([text]).str.replace_all(r"(?mR)^[ \t]+|[ \t]+$", "")
    if not (quoted and '"' in text):
        return str(cells.str.replace_all(RUNS[separator], RUN_MARK)[0])
    return re.sub(rf'((?<!\S)"[^"\n]*")|{RUNS[separator]}', lambda at: at[1] or RUN_MARK, cells[0])


def find_separator(lines: list[str], quoted: bool) -> str:
    """A character or a key of `RUNS`, from a file's first lines."""
    lines = [line for line in lines if not re.match(r"#+[\s=*-]", line)] or lines
    text = "".join(lines)
    # Prose is slow to sniff, and misleads if the sample stops in the middle of its quotes.
    text = _QUOTED.sub('"x"', text) if quoted else text
    lines = [line.rstrip("\r") for line in text.split("\n") if line.strip()]
    # Titles come first, and notes last.
    middle = lines[len(lines) // 2 :][:20]
    if middle and all("\t" in line.strip(" ") for line in middle):
        tabbed = [line for line in lines if "\t" in line]
        if len({line.count("\t") for line in tabbed}) == 1:
            if lines[0] in tabbed or not re.search("[,;|]", lines[0]):
                return "\t"
        elif len({len(re.findall(RUNS["tabs"], line.strip())) for line in tabbed}) == 1:
            return "tabs"
    if middle and (run := _spaces(lines, middle)):
        return run
    sample = "".join(line[:2000] + "\n" for line in lines[:60])
    sample = sample[: sample.rfind("\n", 0, 16_000) + 1]
    present = [mark for mark in ",;\t|" if mark in sample]
    if len(present) < 2:
        return present[0] if present else ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _spaces(lines: list[str], middle: list[str]) -> str | None:
    """The run of spaces that parts the lines into columns, one of them of numbers or times."""
    is_aligned = sum("  " in line.strip() for line in middle) * 2 > len(middle)
    bare = [_COMMA_IN_NUMBER.sub("0", line) for line in middle] if is_aligned else middle
    is_marked = sum(bool(re.search("[,;|]", line)) for line in bare) * 2 > len(bare)
    if is_marked or all(format_of(line.strip(), "d") for line in middle):
        return None
    found = {}
    for name in ("spaces", "2spaces")[: 1 + is_aligned]:
        rows = [re.split(RUNS[name], line.strip()) for line in lines]
        width = mode(map(len, rows[len(rows) // 2 :]))
        table = [row for row in rows if len(row) == width]
        lower = zip(*table[len(table) // 2 :][:20], strict=True)
        typed = sum(sum(map(is_value, cells)) * 2 > len(cells) for cells in lower)
        has_names = len(rows[0]) == width or (len(rows[0]) == width - 1 and '"' in lines[0])
        # Two numbers with one space between them are two fields.
        are_joined = any(re.fullmatch(r"[-\d.]+( [-\d.]+)+", x) for row in table for x in row)
        if (
            width > 1
            and typed
            and not are_joined
            and (is_aligned or has_names or typed == width > 3)
        ):
            found[name] = len(table)
    return max(found, key=found.__getitem__, default=None)
