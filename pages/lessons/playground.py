"""The playground: dial a shift, and see what each tool makes of it."""

from dataclasses import dataclass
from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from pages.lessons import pictures
from pages.lessons.draws import Population
from pages.lessons.frame import at_sliders, pair, side_and_stage, slider
from pages.server.cache import shared
from pages.server.visitor import workspace
from pages.ui import controls, navigation, widgets
from pages.ui.data import current, use_planted
from pages.ui.text import plain
from tfs_core.borrowing import relevance
from tfs_core.catalogue import Planted, make_planted
from tfs_core.conformal import select_source
from tfs_core.domains import Domains
from tfs_core.methods import make_method
from tfs_core.plots import theme
from tfs_core.randomness import stream
from tfs_core.shift import measure_features

N_FEATURES, N_INFORMATIVE, SEPARATION = 8, 4, 1.0
POPULATION = Population((SEPARATION, -SEPARATION) * 2 + (0.0,) * 4)
"""That of `make_planted`."""
METHODS = {"target_only": "Target only", "pooled": "Pooled", "pass": "PASS", "auto": "Auto"}
_SHOWN = 400
_DIALS: dict[str, dict[str, tuple[str, float, float, float, float]]] = {
    "Sizes": {
        "n_source": ("Source rows", 50, 1000, 300, 50),
        "n_target": ("Labelled target rows", 10, 200, 40, 10),
    },
    "Features": {
        "shifted_features": ("Features moved", 0, 4, 1, 1),
        "shift": ("By standard deviations", 0.0, 4.0, 2.0, 0.25),
        "mirrored_features": ("Features reversed", 0, 4, 0, 1),
    },
    "Labels": {
        "flipped_labels": ("Labels flipped", 0, 100, 0, 5),
        "shuffled_labels": ("Labels shuffled", 0, 100, 0, 5),
        "source_balance": ("Class 1 in the source", 5, 95, 50, 5),
    },
}
"""By tab and argument of `make_planted`: the label, lowest, highest, default and step."""


@dataclass(frozen=True, eq=False)
class Trial:
    planted: Planted
    aucs: dict[str, float]
    placebo_aucs: dict[str, float]

    def parts(self, method: str) -> tuple[float, float]:
        """Of its gain over the target alone: what a placebo gives too, and the source's own."""
        alone = self.aucs["target_only"]
        common = max(self.placebo_aucs[method] - alone, 0)
        return common, self.aucs[method] - alone - common


def trial(dials: dict[str, Any], seed: int) -> Trial:
    planted = make_planted(
        **dials,
        n_features=N_FEATURES,
        n_informative=N_INFORMATIVE,
        separation=SEPARATION,
        seed=seed,
    )
    domains = planted.domains
    models = {name: make_method(name, "nb", seed) for name in METHODS}
    aucs, placebo_aucs = (
        {
            name: POPULATION.auc(model.fit_problem(problem).predict_encoded)
            for name, model in models.items()
        }
        for problem in (domains.problem, domains.problem.with_placebo(stream(seed, "placebo")))
    )
    return Trial(planted, aucs, placebo_aucs)


def _findings(domains: Domains, seed: int) -> list[str]:
    return [
        relevance(domains, seed).finding,
        measure_features(domains, seed).summary,
        select_source(domains, "nb", seed=seed).summary,
    ]


def _figures(found: Trial) -> tuple[Figure, Figure]:
    problem, rows = found.planted.domains.problem, pictures.plane(5.5)
    source = problem.source.take(problem.source.positions < _SHOWN)
    pictures.add_rows(rows, source.X, source.y, "source")
    pictures.add_rows(rows, problem.target.X, problem.target.y, "target")

    parts = list(zip(*map(found.parts, list(METHODS)[1:]), strict=True))
    reach = 1.35 * max(0.05, *(abs(gain) for part in parts for gain in part))
    bars = theme.figure("Method", "Gain in AUC", pictures.HEIGHT)
    bars.update_yaxes(range=[-reach, reach], zeroline=True, zerolinecolor=theme.TARGET)
    names, colours = ("Placebo too", "Source's own"), (theme.NEUTRAL, theme.SOURCE)
    for name, colour, gains in zip(names, colours, parts, strict=True):
        bars.add_bar(
            name=name,
            x=list(METHODS.values())[1:],
            y=gains,
            text=[f"{gain:+.3f}" if gain else "" for gain in gains],
            textposition="outside",
            marker_color=colour,
            hoverinfo="skip",
        )
    return rows, bars


def _drawn(seed: int, **dials: float) -> tuple[Trial, Figure, Figure]:
    shares = {key: dials[key] / 100 for key in _DIALS["Labels"]}
    ones = shares["source_balance"]
    found = trial(dials | shares | {"source_balance": (1 - ones, ones)}, seed)
    return found, *_figures(found)


def _ask(seed: int) -> tuple[Trial, Figure, Figure]:
    dials = {}
    for tab, group in zip(st.tabs(list(_DIALS), default="Features"), _DIALS.values(), strict=True):
        with tab.grid(3, min_column_width=180):
            for key, (label, low, high, default, step) in group.items():
                percent = "%d%%" if key in _DIALS["Labels"] else None
                dials[key] = slider(label, key, low, high, default, step, format=percent)
    # The first is prepared until one moves, so it is a dial of the tab that is open.
    return at_sliders(_drawn, shift=dials.pop("shift"), **dials, seed=seed)


@widgets.fragment
def show() -> None:
    answer = widgets.title("What if the source were different?")
    side, stage = side_and_stage()
    now = current()
    with side:
        found, rows, bars = _ask(now.seed)
        if st.button("Use as the current data", key="use_playground", type="primary"):
            use_planted(*found.planted)
            navigation.go("domains")
        if workspace().own is not None:
            st.caption("Your own files are set aside, and Domains brings them back.")
    best = max(found.aucs, key=found.aucs.__getitem__)
    answer(
        f"The target alone scores {found.aucs['target_only']:.3f} on fresh rows. "
        + (
            "No use of this source beats it."
            if best == "target_only"
            else f"{METHODS[best]} does best here, with {found.aucs[best]:.3f}; the source's own "
            f"part of that is {found.parts(best)[1]:+.3f}."
        )
    )
    with stage:
        pair(
            rows=(rows, "Both domains in their first two features"),
            gains=(bars, "Each method's gain over the target alone"),
        )
        st.caption(
            f"{pictures.KEY} At most {_SHOWN} source rows are drawn. Of {N_FEATURES} features the "
            f"first {N_INFORMATIVE} tell the classes apart. This is one draw: try other seeds."
        )
        # These take longer than all the rest, so the dials wait for them only when asked.
        if controls.toggle("Say what Relevance, Shift and PASS find", "findings"):
            findings = shared(_findings, found.planted.domains, now.seed)
            st.markdown("\n".join(f"- {plain(finding)}" for finding in findings))
