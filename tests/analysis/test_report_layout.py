"""Reports in a real browser: offline, on a phone, on a desktop and on paper."""

from pathlib import Path

import pytest

from tests.analysis import reports
from tests.analysis.reports import ODD, PHRASE, REASONS, UNBROKEN
from tests.forecasting.panels import backtest_of_odd_shops

# What makes each report (anything with `to_html`), and labels that it must show in full.
REPORTS = {
    "regression": (reports.regression, [ODD, PHRASE, UNBROKEN]),
    "ten classes": (reports.ten_classes, REASONS),
    "text": (reports.text, ["technology", UNBROKEN.lower()]),
    "several tables": (reports.several_tables, [ODD, "days since the latest row of orders"]),
    "forecast": (backtest_of_odd_shops, [ODD, PHRASE, UNBROKEN]),
}

LAYOUT = Path(__file__).with_name("layout.js").read_text("utf-8")
# The page's 210 mm, less two margins of 12 mm.
A4_PIXELS = 703
SETTLED = """[...document.querySelectorAll('.plot')]
    .every((plot) => plot.querySelector('svg')?.clientWidth === plot.clientWidth)"""


class Tab:
    """An open report. `problems` gathers what its console says, and what it asks the network."""

    def __init__(self, browser, path):
        self.page = browser.new_page(offline=True, viewport={"width": 1280, "height": 800})
        self.problems = []
        self.page.set_default_timeout(120_000)
        self.page.on("console", lambda message: self.problems.append(f"console: {message.text}"))
        self.page.on("pageerror", lambda error: self.problems.append(f"error: {error.message}"))
        self.page.on("request", lambda request: self._asked(request.url, path))
        self.page.goto(path.as_uri())
        self.report = self.page.frames[-1]
        self.report.wait_for_selector("body.drawn")

    def _asked(self, url, path):
        if not url.startswith(("data:", path.as_uri())):
            self.problems.append(f"request: {url}")

    def check_layouts(self):
        """With everything unfolded. The last layout is the one for paper."""
        self.page.evaluate("document.querySelectorAll('details').forEach((d) => d.open = true)")
        for name, width in (("desktop", 1280), ("phone", 390), ("A4", A4_PIXELS)):
            if name == "A4":
                self.page.emulate_media(media="print")
                self.page.evaluate("dispatchEvent(new Event('beforeprint'))")
                # A printer does not wait for plots to be drawn again.
                assert self.page.evaluate(SETTLED)
            self.page.set_viewport_size({"width": width, "height": 800})
            self.page.evaluate("new Promise((go) => requestAnimationFrame(() => setTimeout(go)))")
            assert self.page.evaluate(SETTLED)
            self.problems += [f"{name}: {problem}" for problem in self.page.evaluate(LAYOUT)]


@pytest.mark.parametrize("name", REPORTS)
def test_every_label_is_whole(browser, tmp_path, name):
    make, labels = REPORTS[name]
    make().to_html(tmp_path / "report.html")
    tab = Tab(browser, tmp_path / "report.html")
    # What to distrust starts on the first screen.
    assert tab.page.locator(".cautions li, .cautions p").first.bounding_box()["y"] < 700
    tab.check_layouts()
    assert tab.problems == []
    shown = tab.page.inner_text("main")
    assert [label for label in labels if label not in shown] == []
    assert tab.page.locator("img, main b").count() == 0
    tab.page.close()


def test_a_broken_page_is_caught(browser, tmp_path):
    reports.text().to_html(path := tmp_path / "report.html")
    breakage = """<style>
        h4 { width: 20px; overflow: hidden; white-space: nowrap; }
        .score strong { width: 30px; white-space: normal; }
        dd { margin-left: -60px; }
        .plot .xtick { transform: translateY(300px); }
        @media (max-width: 400px) { h1 { width: 500px; } }
        @media print { h2 { width: 800px; } }
    </style><script>console.error("oops"); missing()</script></body>"""
    before, _, after = path.read_text("utf-8").rpartition("</body>")
    path.write_text(before + breakage + after, "utf-8")
    tab = Tab(browser, path)
    tab.check_layouts()
    for problem in [
        "desktop: cut off: business",
        "desktop: cut off: 100%",
        "desktop: broken number",
        "desktop: overlap: logistic regression",
        "phone: scrolls sideways",
        "A4: scrolls sideways",
        "console: oops",
        "error: missing is not defined",
    ]:
        assert any(found.startswith(problem) for found in tab.problems), problem
    assert not any(found.startswith("desktop: scrolls") for found in tab.problems)
    tab.page.close()


def test_in_a_notebook(browser, tmp_path):
    (path := tmp_path / "notebook.html").write_text(reports.text()._repr_html_(), "utf-8")
    tab = Tab(browser, path)
    assert tab.report.locator(".js-plotly-plot").count() == 1
    assert tab.problems == []
    tab.page.close()
