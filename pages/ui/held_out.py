"""A paper's method beside the answer: its selection, keeping everything, and `auto`."""

import math
from typing import Any

import streamlit as st

from pages.ui import widgets
from pages.ui.analysis import analysis
from pages.ui.data import Current
from pages.ui.text import plain
from tfs_core.evaluation import Comparison, compare
from tfs_core.learners import learner_titles
from tfs_core.problem import Outcome

SUFFIX = "_beside"
"""Of the names of its runs."""
_RIVALS = {"pooled": "keeping everything", "auto": "auto"}
_FOLDS = 10
_HOW = (
    "Cross-validation on the target. The selection is made again in every fold, without the rows "
    "that test it. Keeping everything is the same learner on all rows and features, and auto is "
    "the model that Predict uses."
)


def beside_the_answer(
    now: Current, method: str, classifier: str, options: dict[str, Any], seconds: float
) -> None:
    """Test `method` with these options, of which one run took so many `seconds`."""
    methods = {method: {"method": method, **options}, "pooled": "pooled", "auto": "auto"}
    settings = {"methods": methods, "classifier": classifier, "seed": now.seed, "placebo": False}
    seconds = _FOLDS * seconds + 1 + len(now.domains.source) / 10_000
    run = analysis(
        method + SUFFIX,
        compare,
        now.domains,
        settings,
        label="held-out test",
        seconds=seconds,
        later=True,
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="held_out"):
        if run is not None and run.result.finished and not run.stale:
            _scores(run.result, method, now.domains.outcome)
        widgets.does_it_help(method, options | {"classifier": classifier})


def _scores(result: Comparison, method: str, outcome: Outcome) -> None:
    learner = learner_titles(outcome.kind)[result.settings["classifier"]]
    st.markdown(plain(_sentence(result, method, outcome.score_name)), help=_HOW, width=380)
    for label, title in (
        (method, f"Selection, {learner}"),
        ("pooled", f"Everything, {learner}"),
        ("auto", "auto"),
    ):
        score = result.table.loc[label, outcome.score_key]
        st.metric(plain(title), "–" if math.isnan(score) else f"{score:.3f}")


def _sentence(result: Comparison, method: str, score: str) -> str:
    if result.table.loc[method, "verdict"] == "failed":
        return f"The held-out test failed: {result.table.loc[method, 'note']}"
    parts = []
    for rival, name in _RIVALS.items():
        gain, low, high = result.difference(method, rival)
        if not math.isnan(gain):
            sure = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
            parts.append(f"{gain:+.3f} against {name} ({sure})")
    if not parts:
        return f"{score} on held-out target rows. The differences could not be tested."
    return f"On held-out rows, the selection's {score} is {' and '.join(parts)}."
