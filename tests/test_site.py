"""The manual as it is built: its reference, its Copy buttons and its search."""

import html
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

import hitherto as ht
from tests.manual import ROOT, check

pytest.importorskip("mkdocstrings")

# What a user types, and the page that must come first.
SEARCHES = {
    "moving average": "steps/history",
    "point-in-time join": "sources",
    "per store": "time-rules",
    "running total": "steps/history",
    "time since last event": "steps/history",
    "day of week": "steps/calendar",
    "public holidays": "steps/calendar",
    "one hot encoding": "steps/tabular",
    "dummy variables": "steps/tabular",
    "impute missing values": "steps/tabular",
    "cross validation": "evaluate",
    "feature importance": "report",
    "feature selection": "suggest",
    "data leakage": "audit",
    "churn": "recipes/subscriptions",
    "forecast": "recipes/forecasting",
    "business days": "time-grid",
    "excel": "files",
    "save plan": "serving",
    "real-time": "production",
    "REST API": "production",
    "larger than memory": "serving",
}
BLOCK = re.compile(r'<div class="language-(\w+) highlight"><pre>(.*?)</pre>', re.DOTALL)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return folder


@pytest.fixture(scope="module")
def reference(site):
    """The HTML of each entry, by its name."""
    pages = "".join(page.read_text("utf-8") for page in site.rglob("index.html"))
    entry = r'<h\d id="hitherto\.([\w.]+)"(.*?)(?=<h\d id=|</article>)'
    return dict(re.findall(entry, pages, re.DOTALL))


@pytest.fixture(scope="module")
def tab(site, browser):
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = browser.new_page(
            base_url=f"http://127.0.0.1:{server.server_port}",
            permissions=["clipboard-read", "clipboard-write"],
        )
        page.set_default_timeout(120_000)
        yield page
        page.close()
        server.shutdown()


def test_every_public_name_is_in_the_reference(reference):
    errors = (ROOT / "docs/plan.md").read_text("utf-8").partition("## Errors")[2]
    listed = reference.keys() | re.findall(r"`(?:ht\.)?(\w+(?:Error|Warning))`", errors)
    assert {*ht.__all__, "dask.fit", "dask.transform", "testing.check_step"} <= listed


def test_each_example_of_the_reference_runs_alone_as_it_is_shown(reference):
    for name, entry in reference.items():
        assert "&gt;&gt;&gt;" not in entry, name
        page = "\n\n".join(
            f"```{language}\n{html.unescape(re.sub('<.*?>', '', code))}```"
            for language, code in BLOCK.findall(entry)
        )
        assert "```python" in page or name not in ht.__all__, name
        check(page)


def test_copy_gives_code_that_runs(tab, capsys):
    tab.goto("steps/history/")
    tab.locator("[id='hitherto.Rolling'] ~ .doc-contents .language-python button").first.click()
    exec(tab.evaluate("navigator.clipboard.readText()"), {})
    assert "'x_mean_2': [None, 3.0, 4.0]" in capsys.readouterr().out


def test_a_search_in_a_users_words_leads_to_the_page(tab):
    tab.goto("")
    box, first = tab.locator(".md-search__input"), tab.locator(".md-search-result__link").first
    found = {}
    for words in SEARCHES:
        box.fill("")
        box.press("End")  # The page reads the box when a key comes up.
        first.wait_for(state="detached")
        box.fill(words)
        box.press("End")
        found[words] = urlsplit(first.get_attribute("href")).path.strip("/")
    assert found == SEARCHES
