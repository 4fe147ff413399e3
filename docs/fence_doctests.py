"""Shows a docstring's doctest as a script and its output, so that copied code runs."""

import ast
import doctest
import re

import griffe

DOCTEST = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


def printing(example):
    """An example's code with its last expression printed, and what that prints."""
    (statement,) = ast.parse(example.source).body
    last = statement.body[-1] if isinstance(statement, ast.With) else statement
    value, output = ast.get_source_segment(example.source, last), example.want
    if last is not statement:  # A prompt echoes the values of the lines before it too.
        output = output.splitlines(keepends=True)[-1]
    shown = f"repr({value})" if output.startswith("array(") else value
    if isinstance(last.value, ast.Tuple):
        shown = f"({value})"
    before, _, after = example.source.rpartition(value)
    return before + (shown if value.startswith("print(") else f"print({shown})") + after, output


def fenced(match):
    examples = doctest.DocTestParser().get_examples(match[0])
    parts = [printing(example) if example.want else (example.source, "") for example in examples]
    code, output = map("".join, zip(*parts, strict=True))
    return f"```python\n{code}```" + (f"\n\n```text\n{output}```" if output else "")


def as_scripts(docstring):
    return DOCTEST.sub(fenced, docstring)


class FenceDoctests(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = as_scripts(obj.docstring.value)
