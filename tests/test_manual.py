"""The examples, and the code on every page of the manual, run and print what is shown."""

import re
import runpy

import pytest

import hitherto as ht
from tests.manual import ROOT, check

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TEXTS = {page.relative_to(ROOT).as_posix(): page.read_text("utf-8") for page in PAGES}
# A script that takes arguments is run by a page, or by a test that has its data.
SCRIPTS = [path for path in ROOT.glob("examples/*.py") if "sys.argv" not in path.read_text("utf-8")]
PRINTS = {
    "activity": r"statistics: 0\.[5-8]\d+\nWith the spectrum too: +0\.9\d+\n\n\d+ patterns",
    "card_velocity": r"shape: \(5, 11\)",
    "churn": r"AUC on the last fifth: 0\.86",
    "subscriptions": r"Main effects: AUC 0\.6\d+\nWith interactions: AUC 0\.7",
    "target_encoding": r"true rate: 0\.9",
}


@pytest.mark.parametrize("page", [page for page, text in TEXTS.items() if "```" in text])
def test_a_page_prints_what_it_shows(page):
    check(TEXTS[page], page.rpartition("/")[2])


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```python\nprint(1)\n```", "prints instead"),
        ("```python\nprint(1)\n```\n\n```text\n2\n```", "prints instead"),
        ("```python\nprint(1)\n```\n\n```text\n...\n```", "more than dots"),
        ("```py\nprint(1)\n```", "would not be run"),
        ("```\nprint(1)\n```", "would not be run"),
        ("- a\n\n    ```python\n    print(1)\n    ```", "would not be run"),
        ("```text\n1\n```", "would not be run"),
        ('```toml title="plan.toml"\nby = "a"\n```', "No later block"),
        ("```sh\nls\n```", "would not be run"),
        ("```sh\nhitherto inspect absent.csv\n```", "absent.csv"),
    ],
)
def test_no_example_goes_unchecked(page, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check(page)


def test_the_steps_of_how_do_i_can_be_made():
    texts = re.findall(r"`([A-Z]\w+\(.*?)`", TEXTS["docs/how-do-i.md"])
    assert len(texts) > 20
    names = {name: getattr(ht, name) for name in ht.__all__}
    assert all(isinstance(eval(text, names), ht.Step) for text in texts)


@pytest.mark.parametrize("script", sorted(SCRIPTS), ids=lambda script: script.stem)
def test_an_example_runs_and_reports(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(PRINTS[script.stem], capsys.readouterr().out)
