"""Which features and rows, together?"""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.server.cache import cached
from pages.server.runs import Run
from pages.ui import (
    address,
    controls,
    cut_rule,
    held_out,
    keeping,
    learner,
    navigation,
    needs,
    widgets,
)
from pages.ui.analysis import analysis
from pages.ui.data import Current, current, truth_of
from pages.ui.glossary import HELP
from pages.ui.picking import just_picked
from pages.ui.recovery import recovery
from pages.ui.text import plain
from pages.wrapper_parts.by_hand import cuts, score_by_hand
from tfs_core.conformal import WIDEST_BACKWARD, WrapperResult, run_wrapper
from tfs_core.plots import wrapper as plots
from tfs_core.wording import listing

MOST_PILLS = 40
VIEWS = {
    "tree": "Search tree",
    "features": "Features by step",
    "rows": "Rows by step",
    "table": "Every subset",
}


def search_controls(now: Current) -> dict[str, Any]:
    directions = {"backward": "Backward", "forward": "Forward"}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        classifier = learner.choose(now.domains)
        options: dict[str, Any] = {
            "classifier": classifier,
            "direction": controls.choice("Search", "direction", directions, style="buttons"),
            "patience": controls.slider("Patience", "patience", 1, 20, 5),
        }
        options |= keeping.ask(now)
        with st.popover("Advanced", icon=":material/tune:", type="tertiary"):
            counted = {"pooled": "Target and kept source", "target": "Target only"}
            return options | {
                "max_evaluations": controls.number(
                    "Most subsets to score", "max_evaluations", 1, 20_000, 5000, 100
                ),
                **ask_size(),
                "use_source": controls.toggle("Use the source", "use_source", True),
                "score_on": controls.choice("Score on", "score_on", counted, style="buttons"),
                "threshold": cut_rule.threshold(),
                "per_class": cut_rule.per_class(),
                **cut_rule.offset(),
                **cut_rule.fine_points(),
            }


def ask_size() -> dict[str, Any]:
    about = "Search every feature and score on every row, however long that takes."
    exact = controls.toggle("Exact search", "exact", help=about)
    about = "Subsets are scored on a seeded sample of so many rows. The cut takes every row."
    rows = controls.number("Most rows (0: as suits)", "max_rows", 0, 10**7, 0, 500, help=about)
    return {"exact": exact, "max_rows": rows or None}


def features_by_hand(run: Run[WrapperResult], linked: bool) -> list[str]:
    """Starts at the search's choice, and jumps to any subset that is clicked."""
    result, names = run.result, run.result.all_features
    address.tie("features", (run.domains.digest, repr(result.settings)))
    if clicked := just_picked("wrapper_steps", "wrapper_tree"):
        address.put("features", list(result.history["features"][clicked[0]]))
    chosen = controls.choices(
        "Features: switch them by hand, or click a subset above",
        "features",
        names,
        result.features,
        style="buttons" if len(names) <= MOST_PILLS else "menu",
        linked=linked,
    )
    features = [name for name in names if name in chosen]
    if features != result.features:
        with st.container(horizontal=True, vertical_alignment="center"):
            back = "Back to the search's choice"
            st.button(
                back, "wrapper_back", on_click=address.put, args=("features", result.features)
            )
            st.caption("This subset can be pinned, but exports hold the search's choice.")
    return features


def subset_in_view(run: Run[WrapperResult], features: list[str], right: DeltaGenerator) -> Run[Any]:
    """Show these features' picture and figures. Returns what there is to pin."""
    result, domains = run.result, run.domains
    if result.settings["use_source"]:
        with right:
            widgets.chart(cached(cuts, domains, result, features), "wrapper_p")
    subset = cached(score_by_hand, domains, result, features)
    with st.container(horizontal=True, key="wrapper_subset"):
        versus = f"{subset.score - result.score:+.3f}" if features != result.features else None
        st.metric("Features", f"{len(features):,} of {len(result.all_features):,}")
        st.metric("Source rows kept", f"{subset.kept:,} of {result.usable_rows:,}")
        st.metric("Search score", f"{subset.score:.3f}", versus, help=HELP["search_score"])
    # With no request, it never stands in for a search.
    return run if features == result.features else Run(subset, domains, {})


@widgets.fragment
def page() -> None:
    answer = widgets.title("Which features and rows, together?")
    now = current()
    needs.labels(answer, now.domains, "The wrapper")
    options = search_controls(now)
    n_features = len(now.domains.features)
    forward = options["direction"] == "forward"
    if options["exact"] and not forward and n_features > WIDEST_BACKWARD:
        answer(f"Backward search cannot take {n_features:,} features: each step drops only one.")
        st.button("Search forward instead", on_click=address.put, args=("direction", "forward"))
        navigation.link("swarm", "Or use the swarm, which is made for wide tables")
        return

    run = analysis(
        "wrapper",
        run_wrapper,
        now.domains,
        {"seed": now.seed, **options},
        label="wrapper search",
        live=lambda so_far: widgets.chart(cached(plots.score_by_step, so_far), "wrapper_live"),
    )
    if run is None:
        return
    result = run.result
    answer(result.summary)

    left, right = st.columns(2, gap="medium")
    with left:
        widgets.chart(cached(plots.score_by_step, result), "wrapper_steps", clickable=True)
    features = features_by_hand(run, linked=now.task is not None and not run.stale)
    if features:
        in_view = subset_in_view(run, features, right)
    else:
        st.caption("Switch on at least one feature.")
    st.caption("The search score flatters: the rows kept are the easy ones. Held-out rows do not.")
    beside = st.container()
    if (truth := truth_of(run.domains)) is not None:
        sound = set(truth.informative) - {*truth.shifted, *truth.mirrored}
        recovery(
            features,
            sound,
            "chosen",
            "feature",
            f"informative and unchanged ({listing(sorted(sound))})",
        )

    widgets.section("How the search went")
    view = controls.choice("View", "view", VIEWS, style="tabs")
    if view == "tree":
        widgets.chart(cached(plots.search_tree, result), "wrapper_tree", clickable=True)
    elif view == "features":
        widgets.chart(cached(plots.features_by_step, result), "wrapper_features_by_step")
    elif view == "rows":
        widgets.chart(cached(plots.rows_by_step, result), "wrapper_rows_by_step")
    else:
        widgets.table(result.history, "wrapper_history", result)
    widgets.notes(result.notes)
    if features:
        widgets.pin(
            "wrapper", in_view, lambda side, _: st.caption(plain(listing(side.result.features, 40)))
        )
    if result.finished and not run.stale:
        with beside:  # Last, so that nothing else waits for it.
            classifier = options.pop("classifier")
            held_out.beside_the_answer(now, "cfswit", classifier, options, result.seconds)


page()
