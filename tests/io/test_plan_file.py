import pytest

import hitherto as ht
from hitherto.io.plan_file import parse_plan_file, read_plan_file
from hitherto.io.plan_writing import write_plan_file


def test_written_plan_reads_back(tmp_path):
    arguments = {
        "time": ["day", "hour"],
        "target": 'say "é"\\',
        "horizon": 2,
        "delay": {"air temp": 1},
        "features": ["air temp", ht.Col("Lag(x)"), ht.Lag("sales", ["1d", "7d"]) / 2],
    }
    reading = {"missing": {"*": ["-200"]}, "date_format": {"day": "%d/%m/%Y"}, "header": 0}
    write_plan_file(tmp_path / "a.toml", {**arguments, "by": None}, reading, "Two\nlines")
    found = read_plan_file(tmp_path / "a.toml")
    assert (found.arguments, found.reading) == (arguments, reading)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_on_windows(encoding):
    assert parse_plan_file('features = ["é"]\r\n'.encode(encoding)).arguments == {"features": ["é"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there are no features"),
        ('targt = "y"', "no key 'targt'. Did you mean 'target'"),
        ("missing = -200", r"put it under a line that says \[read\]"),
        ('[read]\nfeatures = ["a"]', r"features stands under \[read\]"),
        ('features = ["a"]\n[read]\nmising = 1', "Did you mean 'missing'"),
        ("target = 3", 'target cannot be 3. Write target = "sales"'),
        ("horizon = 1.5", "horizon cannot be 1.5"),
        ("features = [1]", "features cannot be"),
        ("target = sales", r"not valid TOML.*line 1"),
        ("features = " + "[" * 5000, "nested too deeply"),
        ("a." * 5000 + "a = 1", "nested too deeply"),
        ("#" * 2**20 + "\n", "limit of 1 MB"),
        ('{"version": 1}', "hitherto apply"),
        ("features = [\"Lagg('a', 1)\"]", "Did you mean 'Lag'"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_plan(tmp_path, text, message):
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises(ht.HithertoError, match=r"a\.toml: .*" + message):
        read_plan_file(path)
