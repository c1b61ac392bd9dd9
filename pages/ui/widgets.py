"""The parts that every page is built from. Each escapes users' text unless it says otherwise."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.server.runs import Run
from pages.server.visitor import take_uploads, workspace
from pages.server.workspace import POOL
from pages.ui import animated, origin, picking, proposals
from pages.ui.data import is_outdated
from pages.ui.navigation import go
from pages.ui.text import plain
from tfs_core.errors import InputError
from tfs_core.export import csv_bytes
from tfs_core.plots import animation
from tfs_core.result import Result

P = ParamSpec("P")
R = TypeVar("R", bound=Result)
_STALE = "_answer_is_stale"


def title(question: str) -> Callable[[str | Callable[[], object]], None]:
    """The page's question. Returns `answer`, which writes a sentence right under it, later.

    `answer` also takes a function that draws the sentence.
    """
    st.title(question, anchor=False)
    slot = st.container(key="answer")
    st.session_state.pop(_STALE, None)

    def answer(sentence: str | Callable[[], object]) -> None:
        if st.session_state.get(_STALE):
            slot.markdown(":orange-badge[:material/history: Made with other settings]")
        st.session_state[_STALE] = False
        if isinstance(sentence, str):
            slot.markdown(plain(sentence))
        else:
            with slot:
                sentence()

    return answer


def answer_rests_on(stale: bool) -> None:
    """The first run that a page gets before it answers is what its answer is about."""
    st.session_state.setdefault(_STALE, stale)


def section(heading: str, caption: str = "", help: str | None = None) -> None:
    st.subheader(plain(heading), anchor=False, help=help)
    if caption:
        st.caption(plain(caption))


def advanced() -> DeltaGenerator:
    """Where the controls go that few visitors need."""
    return st.expander("Advanced", icon=":material/tune:", type="compact")


def notes(lines: Iterable[str], shown: int = 3) -> None:
    """Remarks on data or a result. Those past the first few fold away."""
    marked = [f":material/info: {plain(line)}" for line in dict.fromkeys(lines)]
    if marked[:shown]:
        st.caption("  \n".join(marked[:shown]))
    if rest := marked[shown:]:
        more = f"{len(rest)} {'more ' if shown else ''}note{'s' if len(rest) > 1 else ''}"
        st.expander(more, type="compact").caption("  \n".join(rest))


def refuse(error: InputError) -> None:
    st.error(plain(error), icon=":material/error:")


def show_error(error: Exception) -> bool:
    """Put a sentence where a page, a fragment or a callback failed."""
    if isinstance(error, InputError):
        refuse(error)
    else:
        st.container(key=f"crash_{id(error)}").error(
            "This part of the page failed through a fault of ours. Your data is safe, and the "
            "server's log says where it happened.",
            icon=":material/error:",
        )
    return True


@contextmanager
def guard() -> Iterator[None]:
    """Show an InputError as its sentence, and go on with the page below the block."""
    try:
        yield
    except InputError as error:
        refuse(error)


def fragment(draw: Callable[P, None]) -> Callable[P, None]:
    """A page, or a part of one, that its own controls redraw without the sidebar or the rest."""

    @st.fragment
    @wraps(draw)
    def alone(*args: P.args, **kwargs: P.kwargs) -> None:
        if is_outdated():
            st.rerun()
        with POOL.drawing(), guard():
            draw(*args, **kwargs)

    return alone


def chart(figure: Figure, key: str, *, clickable: bool = False, alt: str | None = None) -> None:
    """Draw a figure, which must not change afterwards.

    If it is `clickable`, `picking.just_picked(key)` tells of a click on a mark.
    """
    # Kept on the figure, so that a cached one is written out once.
    if "_animation" not in vars(figure):
        vars(figure)["_animation"] = animation.Animation(figure).to_json()
    hear = partial(picking.hear_click, key) if clickable else None
    animated.figure(None, key, vars(figure)["_animation"], alt or key.replace("_", " "), hear)


def table(frame: pd.DataFrame, key: str, of: Result | None = None, **options: Any) -> Any:
    """A table that downloads as `key`.csv, where it says if the result that it is `of` was stopped.

    `options` and what is returned are `st.dataframe`'s.
    """
    options.setdefault("hide_index", frame.index.name is None)
    shown = st.dataframe(frame, key=key, **options)
    download(
        "Download CSV",
        lambda: csv_bytes(frame if of is None else of.marked(frame)),
        f"{key}.csv",
        type="tertiary",
    )
    return shown


def download(label: str, make: Callable[[], bytes | str], file_name: str, **options: Any) -> None:
    """A download that is made only when asked for, on another thread: `make` cannot use `st`."""
    space = workspace()

    def unless_erased() -> bytes | str:
        """Another tab may have erased the data since this one was drawn."""
        if space.closed:
            raise InputError("This data has expired or was erased.")
        return make()

    options.setdefault("icon", ":material/download:")
    st.download_button(
        label, unless_erased, file_name, key=f"download_{file_name}", on_click="ignore", **options
    )


def uploader(
    label: str, name: str, take: Callable[[list[tuple[str, bytes]]], object], **options: Any
) -> None:
    """Hands the names and contents of new files to `take`, whose InputError `refusal` shows."""

    def taken() -> None:
        if files := take_uploads(key):
            st.session_state[f"_uploads_{name}"] = uploads_so_far(name) + 1
            try:
                take([(file.name, file.getvalue()) for file in files])
            except InputError as error:
                st.session_state[f"_refusal_{name}"] = error

    # Only a new key empties an uploader.
    key = f"{name}_{uploads_so_far(name)}"
    st.file_uploader(label, key=key, on_change=taken, **options)


def uploads_so_far(name: str) -> int:
    return st.session_state.setdefault(f"_uploads_{name}", 0)


def refusal(name: str) -> None:
    """Why the file just given to this `uploader` was not taken."""
    if (error := st.session_state.pop(f"_refusal_{name}", None)) is not None:
        refuse(error)


def does_it_help(method: str, options: Mapping[str, Any]) -> None:
    """Send a procedure, never its selection, to be tested on the Compare page."""
    explanation = "Test these settings on target rows that they never saw."
    if st.button(
        "Does it help?", key=f"help_{method}", icon=":material/balance:", help=explanation
    ):
        learner = {key: options[key] for key in options.keys() & {"classifier"}}
        go("compare", sent=proposals.adding(method, options), **learner)


def pin(name: str, run: Run[R], draw: Callable[[Run[R], str], object] | None = None) -> None:
    """Let the visitor pin a run, and set later ones beside it.

    `draw(run, side)` shows one of the two. Put `side` into the keys of what it draws.
    """
    runs = workspace().runs
    pinned = runs.pinned(name)
    with st.container(horizontal=True, vertical_alignment="center"):
        if pinned is None or pinned.result is not run.result:
            st.button(
                "Pin this run" if pinned is None else "Pin this run instead",
                key=f"pin_{name}",
                icon=":material/keep:",
                help="Keep it, change a setting or the data, and see the two side by side.",
                on_click=runs.pin,
                args=(name, run),
            )
        if pinned is None:
            return
        st.button(
            "Unpin",
            f"unpin_{name}",
            icon=":material/keep_off:",
            on_click=runs.pin,
            args=(name, None),
        )
        if pinned.result is run.result:
            st.caption("Pinned. Change a setting or the data to compare.")
            return
    sides = {"pinned": (pinned, run), "current": (run, pinned)}
    for column, (side, (this, other)) in zip(
        st.columns(2, border=True), sides.items(), strict=True
    ):
        result = this.result
        own = origin.differing(result.settings, other.result.settings)
        with column:
            how = origin.in_words(result.settings, own, this.domains.outcome)
            st.markdown(f"**{side.capitalize()}**" + (f" · {plain(how)}" if how else ""))
            st.caption(plain(origin.data_of(this, other.domains if side == "pinned" else None)))
            st.markdown(plain(summary_of(result)))
            if draw is not None:
                draw(this, side)


def summary_of(result: Result) -> str:
    """A result's summary, and how much of the work was done if the summary does not say."""
    summary = result.summary
    return summary if result.shortfall in summary else f"{summary} {result.shortfall}"
