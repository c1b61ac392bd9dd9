"""What is predicted for rows without a label?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.predict_parts import by_scorecard, later_file, views
from pages.server.cache import cached, derived
from pages.ui import address, animated, controls, learner, navigation, widgets
from pages.ui.analysis import analysis, request, revise
from pages.ui.data import current
from tfs_core.domains import Domains, check_domains
from tfs_core.evaluation import estimate_seconds, method_title
from tfs_core.prediction import PAGE_COVERAGE, Predicted, Prediction, methods_for, predict


def covering(result: Predicted, coverage: float | None) -> Predicted:
    return result.at_coverage(coverage)


def cut_at(result: Prediction, threshold: float) -> Prediction:
    return replace(result, settings=result.settings | {"threshold": threshold})


def ask_coverage(result: Predicted, name: str) -> Predicted:
    if not result.is_checked:
        return cached(covering, result, None) if result.coverage else result
    if result.units is None:
        st.button(f"Add {result.region}s", "predict_cover", on_click=request, args=(name,))
        return result
    about = f"The share of rows whose {result.region} should hold their label. More is wider."
    with st.container(width=220):
        stops = animated.HUNDREDTHS[50:100]
        coverage = animated.slider(
            "Coverage", "coverage", stops, PAGE_COVERAGE, between=True, format="{:.0%}", help=about
        )
    return result if coverage == result.coverage else cached(covering, result, coverage)


@widgets.fragment
def page() -> None:
    answer = widgets.title("What is predicted for new rows?")
    now = current()
    by_scorecard.show_if_given(answer, now.domains)
    check_domains(now.domains)
    bar = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with bar:
        with st.container(width=220):
            titles = {name: method_title(name) for name in methods_for(now.domains.problem)}
            method = controls.choice("Method", "method", titles, "auto")
        chosen = {} if method == "auto" else {"classifier": learner.choose(now.domains)}
        later = later_file.draw(now.domains)
        by_scorecard.offer()
    widgets.refusal("later")

    def work(domains: Domains, file: str = "", **settings: Any) -> Predicted:
        """`file` is the digest, which tells one later file's run from another's."""
        return predict(domains, later and later.table, coverage=PAGE_COVERAGE, **settings)

    settings: dict[str, Any] = {"method": method, "seed": now.seed, **chosen}
    name = "prediction" if later is None else later_file.RUN
    run = analysis(
        name,
        work,
        now.domains,
        settings if later is None else settings | {"file": later.digest},
        label="prediction",
        seconds=estimate_seconds(predict, now.domains, coverage=PAGE_COVERAGE, **settings),
        cheaper=learner.quicker(now.domains, chosen["classifier"]) if chosen else {},
        private=later is not None,
    )
    if run is None:
        answer("The method learns from the labelled rows, and its predictions are then checked.")
        return

    # The coverage and the threshold need no new fit. They go into the result, and so its exports.
    result = fitted = run.unrevised or run.result
    if result.finished:
        with bar:
            result = covered = ask_coverage(result, name)
        threshold = None
        if isinstance(result, Prediction) and len(result.classes) == 2:
            address.tie("threshold", now.domains.digest)
            threshold = views.ask_threshold(result)
            if result.settings.get("threshold") != threshold:
                result = cached(cut_at, result, threshold)
        if result is not run.result:
            revise(name, run, result)
        if result.is_checked:
            views.trust(fitted, covered, threshold)
        else:
            navigation.link("shift", "Without labels you can still see where the domains differ")
    answer(derived(result, "summary"))
    if len(result.rows):
        views.predictions(run.domains, result)
    widgets.notes([*result.notes, *(later.table.notes if later else ())])
    views.hand_over()


page()
