"""The Swarm page's views of one search."""

from typing import Any

import streamlit as st

from pages.server.cache import cached
from pages.server.runs import Run
from pages.swarm_parts.settings import fitness_titles, has_target_labels
from pages.ui import address, animated, controls, widgets
from pages.ui.analysis import analysis
from pages.ui.data import truth_of
from pages.ui.recovery import recovery
from pages.ui.text import plain
from tfs_core.domains import Domains
from tfs_core.plots import swarm as plots
from tfs_core.shift import measure_features
from tfs_core.swarm import (
    SwarmResult,
    SwarmSurvey,
    evaluate_swarm,
    survey_swarms,
)
from tfs_core.wording import listing

_MOST_LISTED = 12


def convergence(result: SwarmResult) -> None:
    pictures = {"convergence": plots.convergence, "parts": plots.fitness_parts}
    for column, (name, draw) in zip(st.columns(2), pictures.items(), strict=True):
        with column:
            widgets.chart(cached(draw, result), f"swarm_{name}")


def subset(features: list[str], domains: Domains) -> None:
    """Name a subset, and on planted data hold it against the truth."""
    st.markdown(f"**Selected:** {plain(listing(features, _MOST_LISTED))}")
    _against_truth(features, domains)


def _against_truth(features: list[str], domains: Domains) -> None:
    sound = {name for name, role in _roles(domains).items() if role == "useful"}
    what = f"informative and unchanged ({listing(sorted(sound), _MOST_LISTED)})"
    recovery(features, sound, "selected", "feature", what)


@widgets.fragment
def replay(run: Run[SwarmResult]) -> None:
    result = run.result
    iterations = result.replay_iterations.tolist()
    address.tie("iteration", (run.domains.digest, repr(result.settings)))
    about = "Drag to watch the particles come to agree. A filled cell is a feature held."
    iteration = animated.slider("Iteration", "iteration", iterations, iterations[0], help=about)
    animation, lines = cached(_replay_in_full, result)
    animated.figure(
        "iteration", "swarm_particles", animation, "The features that each particle holds"
    )
    animated.text("iteration", iterations, lines, iteration)
    _against_truth(result.features_at(iterations.index(iteration)), run.domains)


def _replay_in_full(result: SwarmResult) -> tuple[str, list[str]]:
    lines = [
        f"Best by iteration {iteration:,} (fitness {result.history['best'].iloc[iteration - 1]:.4f}"
        f"): {listing(result.features_at(frame), _MOST_LISTED)}"
        for frame, iteration in enumerate(result.replay_iterations.tolist())
    ]
    return plots.particles_animation(result).to_json(), lines


def against_shift(run: Run[SwarmResult]) -> None:
    domains, settings = run.domains, {"seed": run.result.settings["seed"]}
    shift = analysis("swarm_shift", measure_features, domains, settings, label="shift test")
    if shift is not None and not shift.stale:
        picture = cached(
            plots.selection_against_shift, run.result, shift.result.table, _roles(domains)
        )
        widgets.chart(picture, "swarm_against_shift")
        st.caption(
            "A shifted feature can still be selected: the swarm weighs its use for the label too, "
            "and with an MMD weight of 0 it looks at nothing else."
        )


def side_by_side(domains: Domains, options: dict[str, Any], seed: int) -> None:
    left, right = st.columns([3, 1])
    with left:
        titles = fitness_titles(domains)
        names = controls.choices(
            "Fitnesses", "fitnesses", titles, list(titles)[:4], style="buttons"
        )
    with right:
        seeds = controls.number("Seeds", "seeds", 1, 25, 3, help="Searches for each fitness.")
    if not names:
        st.caption("Choose at least one fitness.")
        return
    shared = {name: value for name, value in options.items() if name != "fitness"}
    survey = analysis(
        "swarm_survey",
        survey_swarms,
        domains,
        shared | {"fitnesses": names, "runs": seeds, "seed": seed},
        label="series of searches",
        live=lambda snapshot: _draw_survey(snapshot, "live_survey"),
    )
    if survey is not None:
        _draw_survey(survey.result, "survey")
        with st.expander("Every search", type="compact"):
            widgets.table(survey.result.table, "swarm_searches", survey.result)


def papers_test(domains: Domains, options: dict[str, Any], seed: int) -> None:
    widgets.section(
        "The paper's own test",
        f"The search is redone on 70% of each domain. A {domains.outcome.learner_noun} then learns "
        "from the rest of the source, and is tested on the rest of the target.",
    )
    if not has_target_labels(domains.problem):
        widgets.notes(["This test needs labelled target rows whose labels differ."])
        return
    picture, side = st.columns([3, 2])
    with side:
        about = "Each run splits the rows anew. Whiskers span the runs."
        small = (len(domains.source) + len(domains.target)) * len(domains.features) <= 10_000
        runs = controls.number("Runs", "runs", 1, 25, 5 if small else 1, help=about)
        test = analysis(
            "swarm_held_out",
            evaluate_swarm,
            domains,
            options | {"runs": runs, "seed": seed},
            label="paper's test",
        )
        if test is not None:
            st.markdown(plain(test.result.summary))
    if test is not None and test.result.selections:
        with picture:
            widgets.chart(cached(plots.held_out_accuracy, test.result), "swarm_held_out_accuracy")
        with side, st.expander("Every run", type="compact"):
            widgets.table(test.result.runs, "swarm_held_out_runs", test.result)


def all_features(domains: Domains, seed: int) -> None:
    """The held-out test's first control alone. The search beside it is cut to nothing."""
    st.caption("A classifier learns from 30% of the source, and is tested on 30% of the target.")
    table = cached(evaluate_swarm, domains, "f1", 5, seed, max_iterations=1, particles=2).table
    with st.container(horizontal=True):
        titles = fitness_titles(domains)
        for name in table.columns.intersection(list(titles)):
            accuracy = table.loc["all features", name]
            st.metric(f"{titles[name]} accuracy", f"{accuracy:.3f}", border=True)


def feature_table(run: Run[SwarmResult]) -> None:
    widgets.section("Features")
    table = run.result.table.sort_values(["selected", "share_of_particles"], ascending=False)
    if roles := _roles(run.domains):
        table["planted"] = table["feature"].map(roles)
    if len(table) > plots.MOST_NAMED:
        text = st.text_input("Find a feature", key="swarm_find", icon=":material/search:")
        table = table[table["feature"].str.contains(text, case=False, regex=False)]
    share = st.column_config.ProgressColumn(
        "share of the last particles", format="percent", min_value=0, max_value=1
    )
    widgets.table(table, "swarm_features", run.result, column_config={"share_of_particles": share})


def _draw_survey(survey: SwarmSurvey, key: str) -> None:
    st.markdown(plain(survey.summary))
    for column, (title, figure) in zip(
        st.columns(2), cached(plots.figures, survey).items(), strict=False
    ):
        with column:
            widgets.chart(figure, f"{key}_{title.lower().replace(' ', '_')}")


def _roles(domains: Domains) -> dict[str, str]:
    """What was planted in each feature. Empty for real data."""
    truth = truth_of(domains)
    if truth is None:
        return {}
    roles = dict.fromkeys(domains.features, "noise") | dict.fromkeys(truth.informative, "useful")
    return (
        roles | dict.fromkeys(truth.shifted, "shifted") | dict.fromkeys(truth.mirrored, "flipped")
    )
