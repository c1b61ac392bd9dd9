"""The controls of the PASS cut, which the PASS and Wrapper pages share."""

from typing import Any

import streamlit as st

from pages.ui import controls
from pages.ui.data import current
from pages.ui.glossary import HELP
from tfs_core.conformal import CutRule


def threshold() -> float:
    return controls.slider("Threshold", "threshold", 0.0, 1.0, CutRule.threshold, 0.01)


def per_class() -> bool:
    noun = current().domains.outcome.stratum_noun
    about = f"The paper makes one cut, which drops a {noun} for being rare in the target."
    return controls.toggle(f"Cut per {noun}", "per_class", CutRule.per_class, help=about)


def offset() -> dict[str, bool]:
    """Empty where the data decides. Only a number has an offset."""
    if current().domains.outcome.classes:
        return {}
    about = (
        "A source whose labels are all too high by one amount still teaches the right slopes. "
        "This moves them to the target's level before the cut."
    )
    ways = {"auto": "If it matters", True: "Always", False: "Never"}
    way = controls.choice(
        "Remove the offset",
        "remove_offset",
        ways,
        style="buttons",
        help=about,
        stand_ins={"true": "True", "false": "False"},
    )
    return {} if way == "auto" else {"remove_offset": bool(way)}


def fine_points() -> dict[str, Any]:
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        ties = {"mid": "Count half", "paper": "In full (paper)"}
        curves = {"mean_p": "Mean p", "set_p": "Set p"}
        return {
            "ties": controls.choice("Ties", "ties", ties, style="buttons"),
            "cut_by": controls.choice(
                "Cut by", "cut_by", curves, style="buttons", help=HELP["set_p"]
            ),
            "correction": controls.toggle(
                "Small-target term",
                "correction",
                help="Raise the threshold by 1 / (2 (target rows + 1)), as in the theorem.",
            ),
        }
