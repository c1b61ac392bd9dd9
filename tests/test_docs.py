"""The manual's examples print what it shows, and its links lead where it says."""

import doctest
import importlib
import re
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from docs.examples import EXAMPLE, PAGES, ROOT, run, text_of
from pages.domains_parts import overview
from pages.ui import navigation
from tests.pages.harness import open_page, settle, turn_to, words
from tfs_core.cli import tfs as commands

TEXTS = {page: text_of(page) for page in PAGES}
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("tfs_core/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
STOPS = re.findall(r"^\[(.+?): .*\]\((http.*)\)\n\n> (.*)", TEXTS["classroom.md"], re.M)
"""Of the teacher's script: the page's name, the link, and a line to be found there."""


def flowed(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if "```python" in text])
def test_a_pages_examples_print_what_it_shows(page):
    """After a change that is meant: `python -m docs.examples docs/PAGE.md`."""
    done = run(page)
    assert len(done.printed) == TEXTS[page].count("```python")
    for printed, shown in zip(done.printed, done.shown, strict=True):
        assert shown is None or flowed(printed) == flowed(shown)


def test_figures_quoted_from_an_example_stand_in_its_output():
    page = "wrapper.md"
    prose = EXAMPLE.sub("", TEXTS[page].partition("## The search score")[0])
    figures = re.compile(r"\d+\.\d+|\d+%")
    quoted = set(figures.findall(prose))
    assert quoted
    assert quoted <= set(figures.findall("".join(run(page).printed)))


def test_the_dashboard_says_what_the_walk_through_prints(monkeypatch):
    for part in "diagnosis", "pictures":
        monkeypatch.setattr(overview, part, lambda now: None)
    app, printed = open_page("domains", view="upload"), run("walkthrough.md").names
    for role, stem in ("source", "body_fat_miscoded_source"), ("target", "body_fat_target"):
        path = ROOT / "sample_data" / f"{stem}.csv"
        file = path.name, path.read_bytes(), "text/csv"
        [uploader] = [each for each in app.file_uploader if f"upload_{role}" in each.key.lower()]
        settle(uploader.set_value([file] if role == "source" else file).run())
    for page, result in {
        "relevance": "relevance",
        "conflicts": "conflicts",
        "predict": "prediction",
        "explain": "explanation",
    }.items():
        turn_to(app, page)
        # The estimate is measured, so on a busy machine a page asks before it starts.
        for offer in [each for each in app.button if (each.key or "").startswith("run_")]:
            settle(offer.click().run())
        assert printed[result].summary in words(app).replace("**", ""), page


@pytest.mark.parametrize(("title", "link", "line"), STOPS, ids=[stop[1] for stop in STOPS])
def test_a_teachers_link_opens_the_view_that_it_names(title, link, line):
    address = urlsplit(link)
    page, query = address.path.strip("/"), dict(parse_qsl(address.query))
    assert navigation.PAGES[page].title == title
    app = open_page(page, **query)
    # A bad value would have fallen back to the default, and an unknown key have set nothing.
    settings = {key: value for (_, key), value in app.session_state["_tab"].values.items()}
    for key, asked in query.items():
        assert ",".join(map(str, np.ravel(settings[key]))) == asked
    assert line in words(app)


def test_every_link_of_the_teachers_script_is_tried():
    assert len(STOPS) == TEXTS["classroom.md"].count("](http") > 0


def test_every_picture_is_shown_with_words_for_it():
    shown = re.findall(r"!\[[^\]]+\]\(pictures/(.+)\)", "".join(TEXTS.values()))
    assert set(shown) == {path.name for path in ROOT.glob("docs/pictures/*.*g")}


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
