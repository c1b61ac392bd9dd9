"""The source's conflicts, as the Conflicts, Domains and PASS pages show them."""

from functools import partial

import streamlit as st

from pages.server.cache import cached
from pages.server.runs import Run
from pages.ui import address, controls, navigation, widgets
from pages.ui.analysis import analysis
from pages.ui.data import Current, add_step
from pages.ui.text import plain
from tfs_core.arrays import Ints
from tfs_core.borrowing import Conflicts, find_conflicts, score_as_it_stands
from tfs_core.conformal import select_source
from tfs_core.domains import Domains
from tfs_core.errors import InputError
from tfs_core.plots import conflicts as plots

STEP = "The mended source"
_SURE = "How likely this fault is, given the source and the target's labels, and the whole search."
_AS_SWITCHED = (
    "Held-out, with the source mended as the switches say and then taken on trust. The labels "
    "chose the mends, so this is a little optimistic."
)
_AUTO = (
    "Held-out, with the conflicts weighed anew for each row. This is the Relevance page's figure."
)


def search(now: Current) -> Run[Conflicts] | None:
    return analysis("conflicts", find_conflicts, now.domains, {"seed": now.seed}, label="search")


def card(result: Conflicts, number: int) -> bool:
    """One finding with its picture. Returns whether its switch is on."""
    row, is_on = result.table.loc[number], False
    with st.container(border=True, key=f"finding_{number}"):
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.markdown(
                f"**{plain(row['kind'].capitalize())}: {plain(row['rule'])}**", width="content"
            )
            sure = "" if row["kind"] == "labels" else f" · {_chance(row['sure'])} sure"
            st.caption(f"{row['rows']:,} rows{sure}", help=_SURE if sure else None)
            if number in result.mendable:
                address.tie(key := f"mend_{number}", result.data_digest)
                is_on = controls.toggle(plain(row["action"].capitalize()), key, True, linked=False)
        picture(result, number)
    return is_on


def picture(result: Conflicts, number: int, height: int = 360) -> None:
    figure = cached(plots.finding, result, number, height)
    widgets.chart(figure, f"conflict_{number}", alt=result.sentence(number))


def mending(now: Current, result: Conflicts, chosen: list[int]) -> None:
    """The held-out score as the switches stand, and the way to carry them to every page."""
    if scores := result.scores:
        switched = (
            cached(_score, result, now.domains, tuple(chosen)) if chosen else scores["as_given"]
        )
        with st.container(horizontal=True, key="conflicts_scores"):
            for label, value, about in (
                ("No source", scores["alone"], None),
                (
                    "Source as given",
                    scores["as_given"],
                    "Held-out, with the source taken on trust.",
                ),
                ("As switched", switched, _AS_SWITCHED),
                ("auto, by itself", scores["auto"], _AUTO),
            ):
                name = result.score_name
                st.metric(label, f"{value:.3f}", delta_description=name, help=about, border=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Use the mended source",
            "conflicts_use",
            type="primary",
            icon=":material/healing:",
            disabled=not chosen,
            on_click=_use,
            args=(now.domains, result, chosen),
        )
        st.caption(
            "Auto mends by itself. This carries the switches to the other methods, the exports "
            "and the project."
        )


def beside_cut(now: Current, result: Conflicts) -> None:
    """What the PASS cut, as its page opens, makes of the rows to leave out."""
    if len(result.kept) < len(result.rows) and result.target_fit:
        widgets.section("Would the PASS cut have found it?")
        cut = cached(select_source, now.domains, seed=now.seed, resamples=0)
        st.markdown(plain(f"{result.beside_cut(cut.kept)} {cut.dropped_rule}"))
        navigation.link("learn", "Why PASS misses what this finds", lesson="seams")


def beside_finding(now: Current, kept: Ints) -> None:
    """On the PASS page: the conflicts, against the cut on screen."""
    if (run := search(now)) is not None and run.result.mendable:
        said = [run.result.sentence(number) for number in run.result.mendable[:2]]
        widgets.section("What does the search for conflicts find?")
        st.markdown(plain(" ".join([*said, run.result.beside_cut(kept)])))
        navigation.link("conflicts", "See the conflict")


def _chance(share: float) -> str:
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _score(result: Conflicts, domains: Domains, chosen: tuple[int, ...]) -> float:
    return score_as_it_stands(result.mend(domains, chosen), result.settings["seed"])


def _use(domains: Domains, result: Conflicts, chosen: list[int]) -> None:
    with widgets.guard():
        add_step(STEP, partial(_mend, domains, result, chosen))


def _mend(searched: Domains, result: Conflicts, chosen: list[int], d: Domains) -> Domains:
    """The findings hold for the same source files and label, and for columns that are unchanged."""
    before, now = searched.given_sources, d.given_sources
    if list(before) != list(now) or not all(before[name].equals(now[name]) for name in now):
        raise InputError("It was found in other source rows: look at the conflicts again.")
    if d.label != searched.label or not d.source[d.label].equals(searched.source[d.label]):
        raise InputError("The label has changed since: look at the conflicts again.")
    found = result.table.loc[chosen]
    for name in found["feature"][found["action"] != "leave out"]:
        sides = (d.source, searched.source), (d.target, searched.target)
        if name not in d.features or not all(new[name].equals(old[name]) for new, old in sides):
            raise InputError(f"{name!r} has changed since: look at the conflicts again.")
    return result.mend(d, chosen)
