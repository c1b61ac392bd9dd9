import os
from importlib.util import find_spec
from pathlib import Path

from tests.needs import need

ROOT = Path(__file__).parents[1]


def test_the_notebook_runs_and_finds_what_was_planted(monkeypatch):
    need(find_spec("nbclient") and find_spec("ipykernel"), "nbclient or ipykernel is not installed")
    import nbclient
    import nbformat

    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    notebook = nbformat.read(ROOT / "docs" / "four-steps.ipynb", as_version=4)
    nbclient.execute(notebook, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs).replace("'", "")
    assert "between source and target: x2." in printed
    assert "only within a class: x1" in printed
    assert float(printed.split("Accuracy on new target rows:")[1]) > 0.7
