"""Installs the wheel outside the checkout, on the oldest dependencies that it allows.

First it runs the main job with no extra and without pandas, from a read-only install; what needs
an extra must name it. Then it builds from a git URL, adds the extras, and runs the tests.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())

USE_AS_A_LIBRARY = """
import importlib.util, joblib, hitherto as ht
assert not any(map(importlib.util.find_spec, ["pandas", "pyarrow", "dask"]))
sales, plan = ht.read("sales.csv"), ht.load("sales.json")
(features,) = joblib.Parallel(2)([joblib.delayed(plan.transform)(sales, history=None)])
assert features.equals(ht.read("features.parquet").select(features.columns))
result = ht.evaluate(plan, sales)
assert result.scores["mae"] < result.baseline["mae"]
result.to_html("report.html")
assert len(ht.forecast(sales, "sales", 7, by="store")) == 7 * sales["store"].n_unique()
try:
    ht.Plan([ht.Embed("store")]).fit(sales)
except (ht.HithertoError, ImportError) as error:
    assert "[embed]" in str(error), error
else:
    raise AssertionError("Embed ran without its extra")
"""


def oldest(requirements):
    return [requirement.replace(">=", "==") for requirement in requirements]


def main(folder):
    def run(*command, cwd=folder, **options):
        subprocess.run(command, cwd=cwd, check=True, **options)

    python, command = folder / "venv/bin/python", folder / "venv/bin/hitherto"
    venv.create(folder / "venv", with_pip=True, symlinks=True)
    pip = [python, "-m", "pip", "-q"]
    run(*pip, "wheel", "--no-deps", ROOT)
    floors = oldest(PROJECT["project"]["dependencies"])
    run(*pip, "install", *folder.glob("hitherto-*.whl"), *floors)

    # Permissions do not bind root, but nobody can make a folder where a file lies.
    (kernels,) = folder.glob("venv/lib/*/site-packages/hitherto/kernels")
    shutil.rmtree(kernels / "__pycache__")
    (kernels / "__pycache__").touch()
    homeless = {**os.environ, "HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    run(python, ROOT / "examples/make_sales.py", "sales.csv")
    build = ["build", ROOT / "examples/sales.toml", "sales.csv", "--save", "sales.json"]
    run(command, *build, "-o", "features.parquet", env=homeless)
    (kernels / "__pycache__").unlink()
    run(python, "-c", USE_AS_A_LIBRARY)

    serve = [command, "serve", "sales.json", "--store", "state.db"]
    refusal = subprocess.run(serve, cwd=folder, capture_output=True, text=True, timeout=120)
    assert "[serve]" in refusal.stderr, refusal.stderr

    extras = PROJECT["project"]["optional-dependencies"]
    floors += oldest(requirement for extra in extras.values() for requirement in extra)
    run(*pip, "wheel", "--no-deps", "--wheel-dir", "from-git", f"git+{ROOT.as_uri()}")
    (from_git,) = folder.glob("from-git/hitherto-*.whl")
    run(
        *pip,
        "install",
        f"{from_git}[{','.join(extras)}]",
        *floors,
        *PROJECT["dependency-groups"]["test"],
    )
    run(python, "-m", "pytest", "-q", "-n", "auto", "tests", cwd=ROOT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try:
            main(Path(scratch))
        except subprocess.CalledProcessError as error:
            sys.exit(f"The wheel failed at: {' '.join(map(str, error.cmd))[:200]}")
