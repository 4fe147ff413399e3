"""The examples, and the code on every page of the manual, run as written."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    p
    for p in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    if BLOCK.search(p.read_text("utf-8"))
]
# An example that takes a folder of real data is run by a test that has the data.
SCRIPTS = [
    path
    for path in ROOT.glob("examples/*.py")
    if not path.name.startswith("make_") and "sys.argv" not in path.read_text("utf-8")
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.stem)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / f"{page.stem}_page.py"
    script.write_text("\n".join(BLOCK.findall(page.read_text("utf-8"))), "utf-8")
    assert runpy.run_path(str(script)).keys() & {"ht", "hitherto"}


@pytest.mark.parametrize("script", sorted(SCRIPTS), ids=lambda script: script.stem)
def test_an_example_runs_and_reports(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out.strip()
