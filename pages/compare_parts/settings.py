"""What to compare, and how long that takes."""

from typing import Any

import streamlit as st

from pages.ui import controls, learner, origin, proposals
from pages.ui.data import Current
from pages.ui.text import plain
from tfs_core.evaluation import (
    BASELINE,
    DEFAULT_METHODS,
    compare,
    estimate_seconds,
    method_seconds,
    method_title,
)
from tfs_core.methods import METHODS

FULL = {"folds": 10, "repeats": 10}
_TITLES = {name: method_title(name) for name in METHODS if name != BASELINE}


def draw(now: Current) -> dict[str, Any]:
    """The controls, as arguments of `compare`."""
    n_sources = len(now.domains.source_names)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = controls.choices(
            "Methods to set against the target alone",
            "methods",
            {
                n: t
                for n, t in _TITLES.items()
                if now.domains.classes or not METHODS[n].needs_classes
            },
            list(DEFAULT_METHODS),
            help="Each is redone in every fold, search included, without the rows that test it.",
        )
        classifier = learner.choose(now.domains)
        best = None
        if n_sources > 1:
            counts = {0: f"All {n_sources}"} | {k: f"The best {k}" for k in range(1, n_sources)}
            with st.container(width=130):
                best = controls.choice(
                    "Sources",
                    "best_sources",
                    counts,
                    help="The best are picked anew in every fold, from its training rows alone.",
                )
        with st.popover("Advanced", icon=":material/tune:", type="tertiary"):
            folds = controls.number(
                "Folds", "folds", 2, 20, 10, help="Each part of the target is held out in turn."
            )
            repeats = controls.number(
                "Repeats", "repeats", 1, 20, 1, help="How often the folds are dealt anew."
            )
    methods = {name: name for name in [BASELINE, *names]} | _proposed()
    return {
        "methods": list(methods) if list(methods) == list(methods.values()) else methods,
        "classifier": classifier,
        "seed": now.seed,
        "folds": folds,
        "repeats": repeats,
        "best_sources": best or None,
    }


def labelled(methods: list[str] | dict[str, Any]) -> dict[str, Any]:
    return methods if isinstance(methods, dict) else {name: name for name in methods}


def proposed_labels() -> list[str]:
    return [_label(*proposal) for proposal in proposals.current().items()]


def seconds(now: Current, settings: dict[str, Any]) -> float:
    return estimate_seconds(compare, now.domains, **settings)


def cheaper(now: Current, settings: dict[str, Any]) -> dict[str, dict[str, object]]:
    """Ways to a shorter run."""
    ways: dict[str, dict[str, object]] = {}
    times = method_seconds(now.domains, settings["methods"], settings["classifier"])
    slowest = max(times, key=times.__getitem__, default=BASELINE)
    chosen = st.session_state["methods"]
    if settings["repeats"] > 1:
        ways["Only one repeat"] = {"repeats": 1}
    elif slowest in chosen and len(chosen) > 1:
        ways[f"Without {_TITLES[slowest]}"] = {"methods": [m for m in chosen if m != slowest]}
    ways |= learner.quicker(now.domains, settings["classifier"])
    return ways


def _proposed() -> dict[str, Any]:
    """What other pages sent through "Does it help?", each with a way to take it back."""
    sent, methods = proposals.current(), {}
    for method, options in sent.items():
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            how = origin.in_words(options) or "as it comes"
            st.caption(plain(f"Sent here: {_TITLES[method]}, {how}."), width="content")
            st.button(
                "Remove",
                key=f"remove_{method}",
                type="tertiary",
                icon=":material/close:",
                on_click=proposals.withdraw,
                args=(method,),
            )
        methods[_label(method, options)] = {"method": method, **options} if options else method
    return methods


def _label(method: str, options: dict[str, Any]) -> str:
    return f"{method} (your settings)" if options else method
