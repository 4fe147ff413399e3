"""Refuses an output that would replace an input."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hitherto.errors import FileError
from hitherto.io.atomic import check_target
from hitherto.reader.input_files import find_input_files

FilePath = str | os.PathLike[str]


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[object]) -> None:
    """Refuse, before any work, an output that cannot be written, is an input, or is named twice.

    Files are compared by identity, so no link or other spelling hides one.

    Args:
        outputs: The files to write. None is passed over.
        inputs: Files, folders, patterns and `"-"`. Anything else, such as a frame, is passed over.
    """
    paths = [path for path in inputs if isinstance(path, str | os.PathLike)]
    read = [(path, status) for path in paths for status in _files_of(path)]
    written: set[Path] = set()
    for output in filter(None, outputs):
        if (target := check_target(output)) in written:
            raise FileError(
                f"{output} is named for two outputs, so one would be overwritten. "
                "Choose another name."
            )
        written.add(target)
        if not target.exists():
            continue
        own = target.stat()
        for path, status in read:
            if os.path.samestat(own, status):
                through = "" if str(path) == str(output) else f" (through {path})"
                raise FileError(
                    f"{output} is also the input{through}, and would be overwritten. Choose "
                    "another name, outside any folder or pattern that is read."
                )


def size_of(path: FilePath) -> int:
    """The bytes on disk of a file, or of the files of a folder or pattern. A pipe has none."""
    return 0 if path == "-" else sum(status.st_size for status in _files_of(path))


def _files_of(path: FilePath) -> list[os.stat_result]:
    """The files that reading `path` would open. If it cannot be read, the reader says why."""
    with suppress(FileError, OSError):
        if path == "-":
            return [os.fstat(sys.stdin.fileno())]
        place = Path(path).expanduser()
        if place.exists() and not place.is_dir():  # Finding a pipe's sources would drain it.
            return [place.stat()]
        sources, _ = find_input_files(path)
        return [source.content.stat() for source in sources if isinstance(source.content, Path)]
    return []
