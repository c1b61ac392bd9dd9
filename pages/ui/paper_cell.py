"""A cell of a paper's table, tried on another page. Its settings last as long as its task."""

from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from pages.server.cache import shared
from pages.ui import address, navigation, proposals
from pages.ui.data import Current
from pages.ui.text import plain
from tfs_core.evaluation import BASELINE
from tfs_core.papers import (
    CONFORMAL_METHODS,
    MEASURES,
    findings_of,
    row_title,
    task_title,
)

KEY = "cell"
ALL_FEATURES = "all_features"
_PAGES = {"conformal": "compare", "swarm": "swarm"}


def go(paper: str, cell: pd.Series) -> NoReturn:
    seed = shared(findings_of, paper).reproduction.settings["seed"]
    chosen = {"task": cell["task"], "target": None, "seed": seed}
    if paper == "conformal":
        chosen["classifier"] = cell["classifier"]
    navigation.go(_PAGES[paper], **chosen, **_settings(paper, cell), cell=_name(cell))


def opened(paper: str, now: Current) -> pd.Series | None:
    """The cell that led here, set beside this page. Call it before the page's controls."""
    if (name := address.setting(KEY, "", lambda text: _known(paper, text), str)) == "":
        return None
    cell = shared(_cells, paper)[name]
    if now.task != cell["task"]:
        _close(paper, cell)
        return None
    with st.container(horizontal=True, vertical_alignment="center", border=True, key="cell"):
        with st.container(gap="xxsmall"):
            st.markdown(f":material/article: {_figures(paper, cell)}")
            st.caption(plain(_why_it_differs(paper, cell)))
        st.button(
            "Close",
            "close_cell",
            help="Put this page's settings back to their defaults.",
            on_click=_close,
            args=(paper, cell),
        )
    return cell


def _name(cell: pd.Series) -> str:
    return f"{cell['task']}.{cell['classifier']}.{cell['method']}"


def _cells(paper: str) -> dict[str, pd.Series]:
    return {_name(cell): cell for _, cell in shared(findings_of, paper).cells.iterrows()}


def _known(paper: str, name: str) -> str:
    if name and name not in shared(_cells, paper):
        raise ValueError("the paper's tables have no such cell")
    return name


def _settings(paper: str, cell: pd.Series) -> dict[str, Any]:
    if cell["method"] == ALL_FEATURES:
        return {}
    if paper == "swarm":
        return {"fitness": cell["method"].partition("_")[2], "preset": cell["task"], "gamma": 1.0}
    options = dict(CONFORMAL_METHODS[cell["method"]])
    method = options.pop("method")
    return {
        # The paper's baseline is the learner alone, which is shown beside any method of it.
        "methods": [] if options else ["pooled" if method == BASELINE else method],
        proposals.KEY: {method: proposals.changed(method, options)} if options else {},
    }


def _close(paper: str, cell: pd.Series) -> None:
    for key in (KEY, *_settings(paper, cell)):
        address.forget(key)


def _figures(paper: str, cell: pd.Series) -> str:
    measure = MEASURES[paper][cell["classifier"]]
    measure = f"AUC with {measure}" if paper == "conformal" else measure
    what = f"{row_title(cell['method'])} on {task_title(cell['task'])}, {measure}"
    theirs = (
        "not in the paper" if pd.isna(cell["published"]) else f"published {cell['published']:g}"
    )
    spread = "" if pd.isna(cell["low"]) else f" ({cell['low']:.3g} to {cell['high']:.3g})"
    return f"**{plain(what)}:** {theirs}, reproduced {cell['value']:.3f}{spread}."


def _why_it_differs(paper: str, cell: pd.Series) -> str:
    if paper == "conformal":
        why = (
            f"That is the mean of the folds' own AUCs, over {cell['repeats']}×{cell['folds']} "
            "folds. This page takes one AUC over all held-out rows, and starts with one repeat, "
            "so its figure will differ."
        )
    elif cell["classifier"].startswith("seconds"):
        why = "That is time per iteration on another machine, which this page does not measure."
    elif cell["method"] == ALL_FEATURES:
        why = f"That is the mean of {cell['repeats']} splits of the rows; this page makes five."
    else:
        why = (
            f"That is the mean of {cell['repeats']} searches, each on 70% of the rows. The search "
            "here is one, on all rows; the held-out test below follows the paper, with fewer runs."
        )
    return f"{why} {cell['note']}" if isinstance(cell["note"], str) else why
