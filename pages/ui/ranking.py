"""Which of several sources helps, and picking those to use."""

from typing import Any

import streamlit as st

from pages.server.cache import cached
from pages.server.visitor import workspace
from pages.ui import address, controls, navigation, widgets
from pages.ui.analysis import analysis
from pages.ui.data import Current, use_own, use_task
from pages.ui.picking import just_picked
from pages.ui.text import plain
from tfs_core.domains import Domains
from tfs_core.errors import InputError
from tfs_core.evaluation import Ranking, estimate_seconds, pick_sources, rank_sources, was_picked
from tfs_core.plots import sources as plots
from tfs_core.wording import counted

_BEFORE = "ranking_before"
"""In the stash: the digest of the picked domains, and the task, target and domains before."""
_CHOICE = "ranking_choice"


def draw(now: Current) -> None:
    domains = now.domains
    if was_picked(domains):
        offer_fair_test(domains)
    elif len(domains.source_names) > 1:
        widgets.section("Which source helps?")
        try:
            seconds = estimate_seconds(rank_sources, domains, classifier=now.classifier)
        except InputError as lack:
            st.caption(plain(f"The sources cannot be ranked. {lack}"))
            return
        run = analysis(
            "ranking",
            rank_sources,
            domains,
            {"classifier": now.classifier, "seed": now.seed},
            label="ranking",
            seconds=seconds,
            live=lambda so_far: widgets.chart(plots.gains(so_far), "ranking_live"),
            cheaper={} if now.classifier == "nb" else {"Use naive Bayes": {"classifier": "nb"}},
        )
        if run is not None and run.domains.digest == domains.digest:
            _show(run.result)
            _pick(now, run.result)


def offer_fair_test(domains: Domains) -> None:
    """For sources picked from the ranking: why they get no verdict, and the way to one."""
    if not was_picked(domains):
        return
    count = len(domains.source_names)
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(
            f":material/info: You picked {counted(count, 'source')} by looking at all target rows, "
            "so a test on those rows is optimistic and gives no verdict.",
            width="stretch",
        )
        digest, *before = workspace().stash.get(_BEFORE, (None,))
        if digest != domains.digest:
            return
        st.button("Use all again", key="ranking_all", on_click=_restore, args=tuple(before))
        if _fair_test_button(count):
            _restore(*before)
            navigation.go("compare", best_sources=count)


def _show(result: Ranking) -> None:
    st.markdown(plain(result.summary))
    left, right = st.columns([4, 3], gap="medium")
    with left:
        widgets.chart(cached(plots.gains, result), "ranking_gains", select=["points"])
    with right:
        widgets.chart(cached(plots.traits, result), "ranking_traits")
    st.caption(
        "Each source is pooled with the target alone. The intervals are widened to hold for "
        "all sources at once. Shift and share kept describe a source: only the gain tests it."
    )
    widgets.notes(result.notes)
    with st.expander("The ranking as a table", type="compact"):
        formats = dict.fromkeys(["gain", "low", "high"], "%+.3f") | {"share_kept": "percent"}
        columns = {
            name: st.column_config.NumberColumn(format=formats.get(name, "%.3f"))
            for name in result.table.select_dtypes(float)
        }
        widgets.table(result.table, "ranking", result, column_config=columns, placeholder="")


def _pick(now: Current, result: Ranking) -> None:
    names = result.table["source"].tolist()
    suggested = result.helpful or names[:1]
    if clicked := [names[row] for row in just_picked("ranking_gains") if row < len(names)]:
        address.put(_CHOICE, list(dict.fromkeys([*address.recall(_CHOICE, suggested), *clicked])))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked = controls.choices(
            "Sources to use (or click them above)", _CHOICE, names, suggested, linked=False
        )
        some = 0 < len(picked) < len(names)
        st.button(
            "Use only these", "ranking_use", disabled=not some, on_click=_use, args=(now, picked)
        )
        if some and _fair_test_button(len(picked)):
            navigation.go("compare", best_sources=len(picked))
    if now.task is not None and workspace().own is not None:
        st.caption("They then take the place of your own data, until you use all again.")


def _fair_test_button(count: int) -> bool:
    return st.button(
        f"Test “the best {count}”",
        key="ranking_test",
        icon=":material/balance:",
        help="Pick the best anew in every fold, without the rows that test them.",
    )


def _use(now: Current, names: list[str]) -> None:
    with widgets.guard():
        picked, space = pick_sources(now.domains, names), workspace()
        space.stash[_BEFORE] = picked.digest, now.task, address.recall("target", None), space.own
        use_own(picked)


def _restore(task: str | None, target: Any, own: Domains | None) -> None:
    workspace().stash.pop(_BEFORE, None)
    workspace().own = own
    if task is not None:
        use_task(task, target)
