"""The examples of the manual and of the docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

from tfs_core.cli import tfs as commands

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("tfs_core/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if "```python" in text])
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in re.findall(r"^```python\n(.*?)^```", TEXTS[page], re.S | re.M):
        exec(compile(example, page, "exec"), names)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_a_modules_examples_give_what_they_show(module):
    outcome = doctest.testmod(importlib.import_module(module))
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", TEXTS[page])):
        file, _, anchor = link.partition("#")
        path = PAGES[page].parent / file if file else PAGES[page]
        assert path.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_the_readme_lists_every_page():
    assert {name for name in PAGES if f"docs/{name}" not in TEXTS["README.md"]} == {"README.md"}


@pytest.mark.parametrize("page", PAGES)
def test_commands_shown_have_the_options_shown(page):
    for line in re.findall(r"^(?:\$ )?tfs (.*)", TEXTS[page].replace("\\\n", " "), re.M):
        words, command = line.split(" #")[0].split(), commands
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        if command.name not in ("tfs", "app"):
            known = {
                flag for option in command.params for flag in option.opts + option.secondary_opts
            }
            assert {word for word in words if word.startswith("--")} <= known | {"--help"}, line
