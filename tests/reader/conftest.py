import json
import re

import pytest

import hitherto as ht
from hitherto.reader import chunks


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes, and gives the file's path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """Reads text or bytes as a file."""
    return lambda content, **options: ht.read(saved(content), **options)


@pytest.fixture
def column(read):
    """Reads values as one column of a file, the first being on line 2."""

    def read_column(*values, name="x", **options):
        lines = [f"{at}\t{value}\n" for at, value in enumerate(values)]
        return read(f"n\t{name}\n" + "".join(lines), **options)[name].to_list()

    return read_column


@pytest.fixture
def remedied():
    """Reads a path that is refused, under the one remedy that its error names."""

    def read_again(path, **options):
        with pytest.raises(ht.FileError) as caught:
            ht.read(path, **options)
        text = re.split("[Pp]ass ", str(caught.value))[-1].removeprefix("either ")
        # Keywords follow one another, up to the first word of a condition or an alternative.
        while found := re.match(r"(?:, | and either )?(\w+)=", text):
            options[found[1]], end = json.JSONDecoder().raw_decode(text, found.end())
            text = text[end:]
        return ht.read(path, **options)

    return read_again


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes a file of a few hundred bytes take the path of a huge one."""
    monkeypatch.setattr(chunks, "FIRST_CHUNK_BYTES", 200)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 200)
