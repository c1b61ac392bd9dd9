"""The pictures that follow the threshold, and the rows that are picked in them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.server.cache import cached
from pages.ui import address, animated, controls
from tfs_core.arrays import Ints
from tfs_core.conformal import Selection, Sweep
from tfs_core.domains import Domains
from tfs_core.plots import animation, cut_animations
from tfs_core.shift import project, source_places

ROW = "row"
_LASSOED = "_pass_lassoed"


def picked(domains: Domains) -> tuple[int | None, Ints]:
    """The row to explain, which the address carries, and the rows in the lasso."""
    address.tie(ROW, domains.digest)
    row = address.setting(ROW, None, controls.within(0, len(domains.source) - 1), str)
    digest, lassoed = st.session_state.get(_LASSOED, (None, None))
    return row, lassoed if digest == domains.digest else np.arange(0)


def clear() -> None:
    st.session_state.pop(_LASSOED, None)
    address.put(ROW, None)


def linked(domains: Domains, sweep: Sweep, shown: Selection, ringed: Ints, wrong: Ints) -> None:
    """The curves beside the projection or, for a number, beside predicted against actual.

    `shown` is the cut that the threshold rests on.
    """
    seed = shown.settings["seed"]

    def on_curves() -> pd.DataFrame:
        return cut_animations.places_on_curves(shown)

    def in_projection() -> pd.DataFrame:
        return source_places(domains, seed=seed)

    left, right = st.columns(2, gap="medium")
    with left:
        curves = cached(_animation, cut_animations.p_curves, sweep, ringed, wrong)
        about = "The p-values of the source rows, most conforming first"
        pick = _picker(domains, shown, on_curves)
        animated.figure("threshold", "pass_curves", curves, about, pick, lasso=True)
    with right:
        if not domains.outcome.classes:
            scatter = cached(_animation, cut_animations.predicted_against_actual, sweep, ringed)
            pick = _picker(domains, shown, lambda: cut_animations.places_by_prediction(shown))
            about = "Each row's label against its prediction, kept or dropped"
            animated.figure("threshold", "pass_predicted", scatter, about, pick, lasso=True)
            return
        projection = cached(project, domains, seed=seed)
        plane = cached(_animation, cut_animations.cut_in_projection, sweep, projection, ringed)
        about, pick = "Kept, dropped and target rows", _picker(domains, shown, in_projection)
        animated.figure("threshold", "pass_projection", plane, about, pick, lasso=True)


def shares(domains: Domains, sweep: Sweep) -> None:
    def show(key: str, about: str, make: Callable[..., animation.Animation], *more: str) -> None:
        animated.figure("threshold", key, cached(_animation, make, sweep, *more), about)

    left, right = st.columns(2, gap="medium")
    with left:
        show("pass_classes", "The share kept, by label", cut_animations.kept_by)
        if len(domains.source_names) > 1:
            show("pass_sources", "The share kept of each source", cut_animations.kept_by, "source")
    with right:
        show("pass_scores", "The scores of source and target", cut_animations.score_histograms)


def _animation(make: Callable[..., animation.Animation], *arguments: Any) -> str:
    return make(*arguments).to_json()


def _picker(
    domains: Domains, shown: Selection, places: Callable[[], pd.DataFrame]
) -> Callable[[dict[str, Any]], None]:
    """A lasso takes every row whose place is inside it, and not only the marks that are drawn."""

    def pick(gesture: dict[str, Any]) -> None:
        clear()
        st.session_state["_pass_ticked"] = False
        if "clicked" in gesture:
            address.put(ROW, gesture["clicked"])
            return
        at = places()
        inside = animation.inside(
            gesture["x"], gesture["y"], at["x"].to_numpy(), at["y"].to_numpy()
        )
        status = shown.rows["status"].iloc[np.sort(at.index[inside])]
        rows = status.index[~status.isin(gesture["hidden"])].to_numpy()
        st.session_state[_LASSOED] = domains.digest, rows

    return pick
