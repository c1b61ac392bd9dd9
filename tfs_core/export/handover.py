"""The prediction that a saved project stands for, so that a colleague can repeat it on new rows."""

from typing import Any

from tfs_core.errors import InputError
from tfs_core.export.project import Project
from tfs_core.learners.registry import is_named
from tfs_core.prediction.predicting import PAGE_COVERAGE
from tfs_core.prediction.results import Predicted


def prediction_settings(project: Project, **changes: Any) -> dict[str, Any]:
    """The arguments of `predict`, with `changes`. No model is saved: it is fitted anew."""
    saved = [result for result in project.results.values() if isinstance(result, Predicted)]
    # The dashboard shows the prediction of a later file for as long as it has one.
    saved.sort(key=lambda result: result.later is not None)
    settings = dict(saved[-1].settings) if saved else _as_the_page_would(project)
    if changes.get("method", settings.get("method")) != settings.get("method"):
        common = ("classifier", "seed", "threshold", "coverage")
        settings = {name: value for name, value in settings.items() if name in common}
    settings |= changes
    if "classifier" not in changes and not is_named(settings.get("classifier", "nb")):
        raise InputError(
            "The project's prediction used an estimator of its author's own, which a project only "
            "describes: choose a classifier, or ask for that estimator."
        )
    return settings


def _as_the_page_would(project: Project) -> dict[str, Any]:
    """Nothing for a project that the dashboard did not save."""
    try:
        controls = {(page, key): value for page, key, value in project.settings["controls"]}
    except (KeyError, TypeError, ValueError):
        return {}
    d = project.domains
    settings = {"method": controls.get(("predict", "method"), "auto")}
    # Up to version 2 the learner was the sidebar's.
    for page, key in (("", "seed"), ("", "classifier"), ("predict", "classifier")):
        if (page, key) in controls:
            settings[key] = controls[page, key]
    if d.outcome.has_enough(d.problem.target.y):
        settings["coverage"] = controls.get(("predict", "coverage"), PAGE_COVERAGE)
    if len(d.classes) == 2:
        settings["threshold"] = controls.get(("predict", "threshold"))
    return settings
