import shutil
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(params=["polars", "pandas", "nullable pandas"])
def flavour(request):
    """Turns a Polars frame into each kind of frame that users pass."""
    return {
        "polars": lambda frame: frame,
        "pandas": lambda frame: frame.to_pandas(),
        "nullable pandas": lambda frame: frame.to_pandas().convert_dtypes(),
    }[request.param]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET.split())
