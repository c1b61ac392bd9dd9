"""The examples of the manual: a `python` block, and in a `text` block after it what it prints.

`python -m docs.examples PAGE...` writes those outputs anew. Then read the words around them.
"""

import io
import re
import sys
import textwrap
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLE = re.compile(
    r"^(?P<block>```python\n(?P<code>.*?)^```\n)(?:\n```text\n(?P<shown>.*?)^```\n)?", re.S | re.M
)
_WIDTH = 100


@dataclass(frozen=True)
class Run:
    names: dict[str, Any]
    """The page's variables after its last example."""
    printed: list[str]
    shown: list[str | None]


def text_of(page: str) -> str:
    return PAGES[page].read_text(encoding="utf-8")


@cache
def run(page: str) -> Run:
    """A page's examples in order, in a folder that holds nothing but the samples."""
    done = Run({"__name__": "example"}, [], [])
    wide = pd.option_context("display.width", _WIDTH, "display.max_columns", None)
    with TemporaryDirectory() as folder, chdir(folder), wide:
        Path("sample_data").symlink_to(ROOT / "sample_data")
        for example in EXAMPLE.finditer(text_of(page)):
            with redirect_stdout(io.StringIO()) as output:
                exec(compile(example["code"], page, "exec"), done.names)
            done.printed.append(output.getvalue())
            done.shown.append(example["shown"])
    return done


def renew(page: str) -> None:
    outputs = iter(run(page).printed)

    def with_output(example: re.Match[str]) -> str:
        printed = next(outputs).splitlines()
        lines = "\n".join(textwrap.fill(line, _WIDTH, break_on_hyphens=False) for line in printed)
        shown = "" if example["shown"] is None else f"\n```text\n{lines}\n```\n"
        return example["block"] + shown

    PAGES[page].write_text(EXAMPLE.sub(with_output, text_of(page)), encoding="utf-8")


if __name__ == "__main__":
    for path in sys.argv[1:]:
        renew(Path(path).name)
