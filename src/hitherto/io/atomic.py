"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hitherto.errors import FileError


def check_target(path: str | os.PathLike[str]) -> Path:
    """The file that writing to `path` would replace, if it can be replaced at all."""
    # A link is written through, not replaced.
    target = Path(os.path.realpath(Path(path).expanduser()))
    try:
        if not target.parent.is_dir():
            raise FileError(f"Cannot write {path}: there is no folder {target.parent}.")
        if target.exists() and not target.is_file():
            raise FileError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    except OSError as error:
        raise unwritable(path, error) from error
    return target


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path beside `path`, and move it into place if the block succeeds.

    On any failure, what was at `path` stays as it was.
    """
    target = check_target(path)
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.part")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def unwritable(path: str | os.PathLike[str], error: OSError) -> FileError:
    return FileError(f"Cannot write {path}: {error.strerror or error}. Nothing was changed.")
