"""Runs the examples of a Markdown page, in order, in one folder and one namespace.

| Fence                   | Is                                                                |
|-------------------------|-------------------------------------------------------------------|
| `python`                | Run.                                                              |
| `sh`                    | Run, a line at a time. The folder has a copy of `examples/`.      |
| `text`                  | All that the block before it prints. `...` stands for any text.   |
| `toml title="plan.toml"`| A file of that name, in any language. A later block must name it. |

A block with no `text` after it must print nothing, and any other fence is an error.
`python -m tests.manual PAGE...` writes what the blocks now print into those pages.
"""

import contextlib
import doctest
import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import types
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from hitherto import cli

ROOT = Path(__file__).parents[1]
FENCE = re.compile(
    r'^```(?P<language>\w+)(?: title="(?P<title>[^"\n]+)")?\n(?P<code>(?s:.*?))^```$'
    r"(?:\n\n```text\n(?P<output>(?s:.*?))^```$)?",
    re.MULTILINE,
)
# tests/steps/text/test_embed_minilm.py runs the one block with this title.
NEEDS_A_MODEL = ("text.md", "Downloads a model of 90 MB")
ADDRESS = "localhost:8000"
# Said once for each install, by whichever example comes first.
FIRST_RUN = "Hitherto is compiling"


@dataclass
class Block:
    language: str
    title: str | None
    code: str
    output: str | None
    match: re.Match

    @property
    def is_file(self):
        return self.title is not None

    def printed(self, text):
        """Whether the page shows this text as the block's output."""
        wanted = self.output or ""
        assert not wanted or re.search(r"\w", wanted), "An output must show more than dots."
        return doctest.OutputChecker().check_output(wanted, text, doctest.ELLIPSIS)


def blocks_of(text, name=""):
    rest = FENCE.sub("", text)
    assert not re.search(r"^\s*(```|~~~)", rest, re.MULTILINE), "A fence would not be run."
    found = [Block(**match.groupdict(), match=match) for match in FENCE.finditer(text)]
    for place, block in enumerate(found):
        if block.is_file and (name, block.title) != NEEDS_A_MODEL:
            is_used = any(block.title in later.code for later in found[place + 1 :])
            assert is_used, f"No later block uses the file {block.title}."
        else:
            assert block.language in ("python", "sh"), f"This would not be run:\n{block.match[0]}"
    return [block for block in found if (name, block.title) != NEEDS_A_MODEL]


class Reader(contextlib.ExitStack):
    """Follows a page in an empty folder. Python runs in this process, which saves starting it."""

    def __enter__(self):
        self.module, self.server, self.address = types.ModuleType("page"), None, None
        folder = self.enter_context(tempfile.TemporaryDirectory())
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        self.enter_context(contextlib.chdir(folder))
        # Small tables gain nothing from threads, and LightGBM's wait long on a busy machine.
        self.enter_context(mock.patch.dict(os.environ, HITHERTO_THREADS="1"))
        sys.modules["page"] = self.module
        self.callback(sys.modules.pop, "page")
        self.callback(self._stop_server)
        return self

    def run(self, block):
        """What the block prints, on either stream, less the spaces that end its lines."""
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            if block.is_file:
                Path(block.title).write_text(block.code, "utf-8")
            elif block.language == "python":
                exec(compile(block.code, "<page>", "exec"), vars(self.module))
            else:
                for line in block.code.replace("\\\n", "").splitlines():
                    self._command(line, printed)
        lines = printed.getvalue().splitlines()
        return "".join(f"{line.rstrip()}\n" for line in lines if not line.startswith(FIRST_RUN))

    def _command(self, line, printed):
        match shlex.split(os.path.expandvars(line), comments=True):
            case ["pip", "install", *_]:
                pass
            case ["python3", "tasks.py", task]:
                assert f"\npython3 tasks.py {task}\n" in (ROOT / ".ci/run").read_text()
            case ["export", setting, *_]:
                name = setting.partition("=")[0]
                os.environ[name] = _output(["sh", "-ec", f"{line}; printenv {name}"]).strip()
            case ["python", script, *arguments]:
                with mock.patch.object(sys, "argv", [script, *arguments]):
                    runpy.run_path(script, run_name="__main__")
            case ["hitherto", "serve", *arguments]:
                self._start_server(arguments)
            case ["hitherto", *arguments]:
                try:
                    cli.main(arguments)
                except SystemExit as end:
                    assert not end.code, f"{line}\n{printed.getvalue()}"  # noqa: PT017
            case ["curl", url, *options] if url.startswith(f"{ADDRESS}/") and self.server:
                url = url.replace(ADDRESS, self.address)
                print(_output(["curl", "-sS", "--fail", "--noproxy", "*", url, *options]).rstrip())
            case _:
                raise AssertionError(f"This command would not be run: {line}")

    def _start_server(self, arguments):
        """On a free port of the loopback address, in place of the page's last server."""
        self._stop_server()
        where = ["--host", "127.0.0.1", "--port", "0"]
        command = [sys.executable, "-m", "hitherto", "serve", *arguments, *where]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        found = re.search(r"127\.0\.0\.1:\d+", self.server.stdout.readline())
        assert found, "The server did not start."
        self.address = found[0]

    def _stop_server(self):
        if self.server:
            self.server.terminate()
            self.server.communicate()
            self.server = None


def _output(command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def check(text, name=""):
    with Reader() as reader:
        for block in blocks_of(text, name):
            printed = reader.run(block)
            assert block.printed(printed), f"{block.match[0]}\n\nprints instead:\n\n{printed}"


def update(page):
    text, pieces, done = page.read_text("utf-8"), [], 0
    with Reader() as reader:
        for block in blocks_of(text, page.name):
            if not block.printed(printed := reader.run(block)):
                output = f"\n\n```text\n{printed}```" if printed else ""
                pieces += [text[done : block.match.end("code")], "```", output]
                done = block.match.end()
    page.write_text("".join(pieces) + text[done:], "utf-8")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        update(Path(argument).resolve())
