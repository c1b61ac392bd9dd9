"""The Swarm page's controls, and the cheaper settings that it offers before a long search."""

from typing import Any

import streamlit as st

from pages.ui import controls, keeping, widgets
from pages.ui.data import Current
from pages.ui.text import duration
from tfs_core.domains import Domains
from tfs_core.evaluation import estimate_seconds, swarm_start
from tfs_core.problem import Problem
from tfs_core.swarm import (
    FITNESSES,
    NUMBER_FITNESSES,
    SwarmOptions,
    fitnesses_for,
    run_swarm,
    suited_fitness,
)

_OWN = "own"
_PRESETS = {
    "with_mmd": "With MMD",
    "gas": "Paper: Gas",
    "tox171": "Paper: TOX-171",
    _OWN: "My own",
}
_CHEAPER: dict[str, dict[str, Any]] = {
    "Fewer rows": {"max_rows": 500, "mmd_rows": 150},
    "200 iterations": {"max_iterations": 200},
}


def has_target_labels(problem: Problem) -> bool:
    return problem.outcome.has_enough(problem.target.y)


def fitness_titles(domains: Domains) -> dict[str, str]:
    return {name: kind.title for name, kind in fitnesses_for(domains.outcome.kind).items()}


def ask_options(now: Current) -> dict[str, Any]:
    """Keyword arguments of `run_swarm`, without the seed."""
    labelled = has_target_labels(now.domains.problem)
    titles, kind = fitness_titles(now.domains), now.domains.outcome.kind
    stand_ins = {name: suited_fitness(name, kind) for name in FITNESSES | NUMBER_FITNESSES}
    with st.container(horizontal=True, gap="medium"):
        fitness = controls.choice(
            "Fitness", "fitness", titles, "knn", style="buttons", stand_ins=stand_ins
        )
        preset = _ask_preset(now.task) if labelled else _OWN
    own = st.container() if labelled and preset == _OWN else None
    keep = keeping.ask(now)
    with widgets.advanced():
        with own or st.container():
            weights = _ask_weights(labelled) if preset == _OWN else {"preset": preset}
        options = {
            "fitness": fitness,
            **weights,
            **keep,
            **_ask_effort(swarm_start(now.domains)),
        }
    if not labelled:
        widgets.notes(
            [
                "The target has no labels that differ, so its penalty has a weight of 0: the "
                "swarm looks for features that suit the source and differ little in the target."
            ]
        )
    return options


def cheaper_choices(domains: Domains, options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The two changes that save most, if they at least halve the time."""
    quick = suited_fitness("nb", domains.outcome.kind)
    ways = _CHEAPER | {fitness_titles(domains)[quick]: {"fitness": quick}}
    times = {
        text: estimate_seconds(run_swarm, domains, **options | changes)
        for text, changes in ways.items()
    }
    half = estimate_seconds(run_swarm, domains, **options) / 2
    quickest = sorted((text for text in times if times[text] <= half), key=times.__getitem__)
    return {f"{text} ({duration(times[text])})": ways[text] for text in quickest[:2]}


def _ask_preset(task: str | None) -> str:
    """The paper's own tasks open on its weights for them."""
    return controls.choice(
        "Weights",
        "preset",
        _PRESETS,
        task if task in ("gas", "tox171") else "with_mmd",
        style="buttons",
        help="The paper tuned the three weights and the least share of features for each fitness "
        "and dataset. It gives a model's fitness no MMD term, so shift does not count against a "
        "feature. “With MMD” is its choice for Gas with that term added.",
    )


def _ask_weights(labelled: bool) -> dict[str, Any]:
    weights = [0.0] * 3
    columns = st.columns(4)
    for index, (name, part, default) in enumerate(
        [
            ("Source", "penalty on the source", 0.2),
            ("Target", "penalty on the target, which needs its labels", 0.4),
            ("MMD", "distance between the domains", 0.4 if labelled else 0.8),
        ]
    ):
        if labelled or name != "Target":
            with columns[index]:
                key, about = f"{name.lower()}_weight", f"How much the {part}, counts."
                weights[index] = controls.slider(
                    f"{name} weight", key, 0.0, 1.0, default, 0.05, help=about
                )
    with columns[3]:
        about = "No subset is smaller. F2 and the MMD both favour few features."
        floor = controls.slider(
            "Least share of features", "min_features", 0.0, 1.0, 0.25, 0.05, help=about
        )
    return {"weights": weights, "min_features": floor}


def _ask_effort(start: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    columns = [*st.columns(3), *st.columns(3)]
    for column, (key, label, low, high, about) in zip(
        columns,
        [
            ("max_iterations", "Most iterations", 1, 20_000, "The search ends here at the latest."),
            ("patience", "Patience", 1, 20_000, "It ends after this many without a better subset."),
            ("particles", "Particles", 2, 200, "How many subsets each iteration scores."),
            ("max_rows", "Rows for a model", 50, 20_000, "Larger domains are sampled."),
            ("mmd_rows", "Rows for the MMD", 10, 5000, "Per domain. Time grows with the square."),
        ],
        strict=False,
    ):
        with column:
            default = start.get(key, getattr(SwarmOptions, key))
            options[key] = controls.number(label, key, low, high, default, help=about)
    with columns[-1]:
        about = "The MMD's kernel width. The paper gives none. With 0, it narrows on wide subsets."
        gamma = controls.number("γ (0: automatic)", "gamma", 0.0, 1000.0, 0.0, 0.5, help=about)
    return options | {"gamma": gamma or None}
