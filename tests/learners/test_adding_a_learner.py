"""One file and one line are enough."""

import importlib
import json
import runpy
import sys

import click
import pytest

from pages.server import warmup
from tests.pages.harness import open_page, words
from tfs_core import learners
from tfs_core.cli import main, options
from tfs_core.learners.registry import LEARNERS, LearnerKind
from tfs_core.locations import later
from tfs_core.methods.base import source_limit

THE_FILE = """
from tfs_core.learners.protocol import ConstantModel, RefitSession


class Prior:
    takes_gaps = False
    fits = 0

    def fit(self, X, y, schema, weights=None):
        Prior.fits += 1
        return ConstantModel.of(y, schema.n_classes)

    def session(self, X, y, schema):
        return RefitSession(self, X, y, schema)
"""


@pytest.fixture
def prior(tmp_path, monkeypatch):
    (tmp_path / "prior.py").write_text(THE_FILE)
    monkeypatch.setattr(learners, "__path__", [*learners.__path__, str(tmp_path)])
    line = LearnerKind("Class shares", "Sees no feature.", later("learners.prior:Prior"))
    monkeypatch.setitem(LEARNERS, "prior", line)
    yield importlib.import_module("tfs_core.learners.prior").Prior
    del sys.modules["tfs_core.learners.prior"]


def test_the_command_line_lists_and_runs_it(prior, capsys):
    main(["pass", "--task", "tour", "--classifier", "prior", "--json"])
    assert json.loads(capsys.readouterr().out)["settings"]["classifier"] == "prior"
    assert prior.fits > 0
    # A command's help is written on import.
    command = click.command()(
        runpy.run_path(options.__file__)["SPECIAL"]["classifier"](lambda: None)
    )
    assert "prior" in command.get_help(click.Context(command))


def test_the_page_offers_and_runs_it(prior):
    app = open_page("pass", classifier="prior")
    menu = app.selectbox(key="classifier")
    assert menu.options == [kind.title for kind in LEARNERS.values()]
    assert "Sees no feature." in menu.help
    assert "PASS keeps" in words(app)
    assert prior.fits > 0


def test_it_is_warmed_up_and_gets_the_cautious_size_limit(prior):
    assert any("prior" in step.args for step in warmup._steps(None))
    assert source_limit("prior", many_fits=True) == 3_000
