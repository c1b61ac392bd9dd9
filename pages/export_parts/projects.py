"""The dashboard's state into a project file, and back."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from pages.predict_parts import later_file
from pages.server.own_data import OwnData
from pages.ui import address, held_out, proposals, widgets
from pages.ui.analysis import restore
from pages.ui.data import use_own
from tfs_core.evaluation import BASELINE
from tfs_core.export import Project, distinct_results, open_project
from tfs_core.methods import METHODS
from tfs_core.result import Result
from tfs_core.wording import counted

PAGES = {
    "relevance": "relevance",
    "conflicts": "conflicts",
    "comparison": "compare",
    "shift": "shift",
    "pass": "pass",
    "wrapper": "wrapper",
    "swarm": "swarm",
    "prediction": "predict",
    later_file.RUN: "predict",
}
"""By the name of a run, the page whose controls are its settings."""
_RUNS = {
    "selection": "pass",
    "swarm_evaluation": "swarm_held_out",
    "number_prediction": "prediction",
}
"""By kind of result, the name of its run where the two differ."""

Controls = dict[tuple[str, str], Any]


def dashboard_settings() -> dict[str, Any]:
    """Without the choice of data, as a project brings its own, and without this page's."""
    return {
        "controls": [
            [page, key, value]
            for (page, key), value in address.settings().items()
            if key not in ("task", "target") and page != "export"
        ]
    }


def uploader() -> None:
    with st.container(key="open_project"):
        widgets.uploader("A saved project", "project", _take, label_visibility="collapsed")
    widgets.refusal("project")
    widgets.notes(st.session_state.pop("_export_notes", []))


def _take(files: list[tuple[str, bytes]]) -> None:
    """Nothing changes until all of the file has been read."""
    ((file_name, content),) = files
    project = open_project(content, name=file_name)
    own = OwnData.of(project.domains)
    runs = _as_runs(project.results)
    # A control at its default is not saved, and defaults change between releases.
    controls = _controls_behind(runs) | _saved_settings(project)
    address.reset()
    for (page, name), value in controls.items():
        address.put(name, value, page)
    use_own(own)
    restore(project.domains, runs)
    later_file.reopen()
    st.session_state["_export_notes"] = project.notes
    st.toast(f"Opened the project, with {counted(len(runs), 'result')}.")


def _as_runs(results: Mapping[str, Result]) -> dict[str, Result]:
    """Whatever a program called them, each page gets one of its own kind. The rest only export."""
    runs: dict[str, Result] = {}
    for name, result in distinct_results(results).items():
        run = _RUNS.get(result.kind, result.kind)
        if getattr(result, "later", None) is not None:
            run = later_file.RUN
        # A held-out test is a comparison, but not the Compare page's.
        if run in runs or name.endswith(held_out.SUFFIX):
            run = f"saved {name.removeprefix('saved ')}"
        while run in runs:
            run += "'"
        runs[run] = result
    return runs


def _saved_settings(project: Project) -> Controls:
    """Empty for a project that another program saved."""
    try:
        controls = {(page, key): value for page, key, value in project.settings["controls"]}
        # The first release kept what "Does it help?" sent apart from the controls.
        if earlier := project.settings.get("proposals"):
            controls["compare", proposals.KEY] = {
                sent["method"]: proposals.changed(sent["method"], sent["options"])
                for sent in earlier.values()
            }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}
    controls.pop(("", "classifier"), None)  # Once the sidebar's.
    return controls


def _controls_behind(runs: Mapping[str, Result]) -> Controls:
    """Controls are named after the core's arguments, and pass over a value that is none of theirs.

    The first result has the last word on the sidebar's seed.
    """
    controls: Controls = {}
    for run, page in reversed(PAGES.items()):
        if run in runs:
            for key, value in runs[run].settings.items():
                if key == "methods":
                    controls[page, key] = [m for m in value if m in METHODS and m != BASELINE]
                elif key == "keep" or isinstance(value, str | int | float):
                    controls[page, key] = value
    return controls
