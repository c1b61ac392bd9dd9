"""Which features and rows, together?"""

from typing import Any

import streamlit as st

from pages.server.cache import cached
from pages.server.runs import Run
from pages.ui import address, controls, cut_rule, navigation, widgets
from pages.ui.analysis import analysis
from pages.ui.data import current, truth_of
from pages.ui.glossary import HELP
from pages.ui.picking import just_picked
from pages.ui.recovery import recovery
from pages.ui.text import plain
from tfs_core.conformal import (
    WIDEST_BACKWARD,
    WrapperResult,
    run_wrapper,
    search_score,
    seconds_per_subset,
    select_source,
    usual_evaluations,
)
from tfs_core.plots import conformal as cut_plots
from tfs_core.plots import wrapper as plots
from tfs_core.wording import listing

MOST_PILLS = 40
CUT_SETTINGS = ("classifier", "seed", "threshold", "ties", "correction", "per_class", "cut_by")


def search_controls() -> dict[str, Any]:
    directions = {"backward": "Backward", "forward": "Forward"}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        options: dict[str, Any] = {
            "direction": controls.choice("Search", "direction", directions, style="buttons"),
            "patience": controls.slider("Patience", "patience", 1, 20, 5),
        }
        with st.popover("Advanced", icon=":material/tune:", type="tertiary"):
            counted = {"pooled": "Target and kept source", "target": "Target only"}
            return options | {
                "max_evaluations": controls.number(
                    "Most subsets to score", "max_evaluations", 1, 20_000, 5000, 100
                ),
                "use_source": controls.toggle("Use the source", "use_source", True),
                "score_on": controls.choice("Score on", "score_on", counted, style="buttons"),
                "threshold": cut_rule.threshold(),
                "per_class": cut_rule.per_class(),
                **cut_rule.fine_points(),
            }


def features_by_hand(result: WrapperResult, clicked: list[int]) -> list[str]:
    """Starts at the search's choice, and jumps to any subset that is clicked."""
    key, state = "wrapper_features", st.session_state

    def show(features: list[str]) -> None:
        state[key] = list(features)

    if state.get("_wrapper_shown") is not result:
        state["_wrapper_shown"], state["_wrapper_subset"] = result, result.features
        show(result.features)
    elif clicked:
        show(result.history["features"][clicked[0]])
    elif key not in state:
        show(state["_wrapper_subset"])
    label, names = "Features: switch them by hand, or click a subset above", result.all_features
    if len(names) <= MOST_PILLS:
        st.pills(label, names, selection_mode="multi", format_func=plain, key=key)
    else:
        st.multiselect(label, names, key=key)
    state["_wrapper_subset"] = features = [name for name in names if name in state[key]]
    if features != result.features:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Back to the search's choice", "wrapper_back", on_click=show, args=[result.features]
            )
            st.caption("This subset is a preview: exports hold the search's choice.")
    return features


def subset_in_view(run: Run[WrapperResult], features: list[str]) -> None:
    result, domains = run.result, run.domains
    cut = {name: result.settings[name] for name in CUT_SETTINGS}
    score, kept = cached(search_score, domains, features, **result.settings)
    with numbers:
        versus = f"{score - result.score:+.3f}" if features != result.features else None
        st.metric("Features", f"{len(features):,} of {len(result.all_features):,}")
        st.metric("Source rows kept", f"{kept:,} of {result.usable_rows:,}")
        st.metric("Search score", f"{score:.3f}", versus, help=HELP["search_score"])
    if result.settings["use_source"]:
        before = cached(select_source, domains, **cut)
        after = cached(select_source, domains, features=features, **cut)
        with right:
            widgets.chart(cached(cut_plots.mean_p_before_and_after, before, after), "wrapper_p")


answer = widgets.title("Which features and rows, together?")
now = current()
options = search_controls()
n_features = len(now.domains.features)
forward = options["direction"] == "forward"
if not forward and n_features > WIDEST_BACKWARD:
    answer(f"Backward search cannot take {n_features:,} features: each step drops only one.")
    st.button("Search forward instead", on_click=address.put, args=("direction", "forward"))
    navigation.link("swarm", "Or use the swarm, which is made for wide tables")
    st.stop()

pace = cached(
    seconds_per_subset, now.domains, now.classifier, min(n_features, 5) if forward else n_features
)
run = analysis(
    "wrapper",
    run_wrapper,
    now.domains,
    {"classifier": now.classifier, "seed": now.seed, **options},
    label="wrapper search",
    seconds=pace * usual_evaluations(n_features, options["patience"], options["max_evaluations"]),
    live=lambda so_far: widgets.chart(plots.score_by_step(so_far), "wrapper_live"),
    cheaper={"Search less": {"patience": 1, "max_evaluations": max(10, min(5000, int(30 / pace)))}}
    | ({} if now.classifier == "nb" else {"Use naive Bayes": {"classifier": "nb"}}),
)
if run is None:
    st.stop()
result = run.result
answer(result.summary)

clicked = just_picked("wrapper_steps", "wrapper_tree")
left, right = st.columns(2, gap="medium")
with left:
    widgets.chart(cached(plots.score_by_step, result), "wrapper_steps", select=["points"])
features = features_by_hand(result, clicked)
numbers = st.container(horizontal=True, key="wrapper_subset")
if features:
    subset_in_view(run, features)
else:
    numbers.caption("Switch on at least one feature.")
st.caption(
    "The search score flatters: the rows kept are the easy ones. Test it before you trust it."
)
widgets.does_it_help("cfswit", options)
if (truth := truth_of(run.domains)) is not None:
    sound = set(truth.informative) - {*truth.shifted, *truth.mirrored}
    recovery(
        features,
        sound,
        "chosen",
        f"features are informative and unchanged ({listing(sorted(sound))})",
    )

widgets.section("How the search went")
views = ["Search tree", "Features by step", "Rows by step", "Every subset"]
tree, by_feature, by_row, table = st.tabs(views, key="wrapper_view", on_change="rerun")
if tree.open:
    with tree:
        widgets.chart(cached(plots.search_tree, result), "wrapper_tree", select=["points"])
if by_feature.open:
    with by_feature:
        widgets.chart(cached(plots.features_by_step, result), "wrapper_features_by_step")
if by_row.open:
    with by_row:
        widgets.chart(cached(plots.rows_by_step, result), "wrapper_rows_by_step")
if table.open:
    with table:
        widgets.table(result.history, "wrapper_history", result)
widgets.notes(result.notes)
widgets.pin("wrapper", run, lambda side, _: st.caption(plain(listing(side.result.features, 40))))
