"""Sets up `.venv` from the lock file, then runs one of the project's jobs in it.

python3 tasks.py example         build features for a small generated table
python3 tasks.py test [ARGS]     run the tests; ARGS go to pytest
python3 tasks.py lint            ruff, mypy and import-linter
python3 tasks.py docs            build the manual into site/
python3 tasks.py bench [WORDS]   time each job beside its peers
python3 tasks.py wheel           check the wheel, alone and on the oldest dependencies
python3 tasks.py lock            resolve requirements.lock anew
"""

import hashlib
import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
GROUPS = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]


def run(tool, *arguments):
    if status := subprocess.call([BIN / tool, *arguments], cwd=ROOT):
        sys.exit(status)


def install(*groups):
    """Install the project and these dependency groups, unless that was done for these files."""
    if not BIN.is_dir():
        venv.create(BIN.parent, with_pip=True, symlinks=os.name != "nt")
    sources = b"".join(
        (ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock")
    )
    stamp = BIN.parent / "-".join(["installed", *groups, hashlib.sha256(sources).hexdigest()[:12]])
    if not stamp.exists():
        print("Installing into .venv, which takes a minute or two the first time.", flush=True)
        packages = [package for group in groups for package in GROUPS[group]]
        run("python", "-m", "pip", "install", "-q", "-c", "requirements.lock", "-e", ".", *packages)
        stamp.touch()


def example():
    install()
    run("python", "examples/make_sales.py", "example/sales.csv")
    run(
        "hitherto",
        "build",
        "examples/sales.toml",
        "example/sales.csv",
        "-o",
        "example/features.csv",
    )


def test(*arguments):
    install("test", "docs")
    run("pytest", "-q", "-n", "auto", *arguments)


def lint():
    install("test", "lint")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("lint-imports")


def docs():
    install("docs")
    run("mkdocs", "build", "--strict", "--quiet")


def bench(*words):
    install("test", "peers")
    run("python", "-m", "benchmarks", *words)


def wheel():
    sys.exit(subprocess.call([sys.executable, ROOT / ".ci/check_wheel.py"]))


def lock():
    install("packaging")
    groups = [f"--group={group}" for group in GROUPS]
    options = [
        "--universal",
        "--all-extras",
        "--no-header",
        "--no-annotate",
        "--upgrade",
        "--quiet",
    ]
    run("uv", "pip", "compile", "pyproject.toml", *groups, *options, "-o", "requirements.lock")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (example, test, lint, docs, bench, wheel, lock)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
