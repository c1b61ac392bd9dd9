"""The Swarm page's controls."""

from typing import Any

import streamlit as st

from pages.ui import address, controls, keeping, learner, widgets
from pages.ui.data import Current
from tfs_core.domains import Domains
from tfs_core.problem import Problem
from tfs_core.swarm import (
    FITNESSES,
    NUMBER_FITNESSES,
    SwarmOptions,
    fitnesses_for,
    suited_fitness,
)

_OWN = "own"
_PRESETS = {"suited": "Suited", "gas": "Paper: Gas", "tox171": "Paper: TOX-171", _OWN: "My own"}


def has_target_labels(problem: Problem) -> bool:
    return problem.outcome.has_enough(problem.target.y)


def fitness_titles(domains: Domains) -> dict[str, str]:
    return {name: kind.title for name, kind in fitnesses_for(domains.outcome.kind).items()}


def ask_options(now: Current) -> tuple[dict[str, Any], str | None]:
    """Keyword arguments of `run_swarm`, without the seed, and the learner that tests its choice."""
    labelled = has_target_labels(now.domains.problem)
    titles, kind = fitness_titles(now.domains), now.domains.outcome.kind
    stand_ins = {name: suited_fitness(name, kind) for name in FITNESSES | NUMBER_FITNESSES}
    with st.container(horizontal=True, gap="medium"):
        fitness = controls.choice(
            "Fitness", "fitness", titles, "knn", style="buttons", stand_ins=stand_ins
        )
        preset = _ask_preset(now.task, labelled)
    own = st.container()
    with st.container(horizontal=True, gap="medium"):
        options: dict[str, Any] = {"fitness": fitness, "preset": preset, **keeping.ask(now)}
        classifier = learner.choose(now.domains) if labelled else None
    if preset == _OWN:
        with own:
            options |= {"preset": "suited", **_ask_weights(labelled)}
    with widgets.advanced():
        options |= _ask_effort(SwarmOptions.of(now.domains.problem, fitness, options["preset"]))
    if not labelled:
        widgets.notes(
            [
                "The target has no labels that differ, so its penalty has a weight of 0: the "
                "swarm looks for features that suit the source and differ little in the target."
            ]
        )
    return options, classifier


def _ask_preset(task: str | None, labelled: bool) -> str:
    """The paper's own tasks open on its weights for them, which need target labels."""
    offered = {name: title for name, title in _PRESETS.items() if labelled or "Paper" not in title}
    # Links and projects may still hold it.
    if "with_mmd" in (st.query_params.get("preset"), address.recall("preset", "")):
        offered["with_mmd"] = "Gas, with MMD"
    return controls.choice(
        "Weights",
        "preset",
        offered,
        task if task in offered else "suited",
        style="buttons",
        help="The paper tuned its weights and a least share of features for each dataset. "
        "“Suited” has no such floor. It starts from the evidence for each feature alone, and lets "
        "the swarm overrule that only for a clear gain.",
    )


def _ask_weights(labelled: bool) -> dict[str, Any]:
    weights = [0.0] * 4
    columns = st.columns(5)
    for index, (name, part, default) in enumerate(
        [
            ("Source", "penalty on the source", 0.2),
            ("Target", "penalty on the target, which needs its labels", 0.4),
            ("MMD", "distance between the domains", 0.4 if labelled else 0.8),
            ("Prior", "evidence for each feature alone, which the paper lacks", 0.0),
        ]
    ):
        if labelled or name != "Target":
            with columns[index]:
                key, about = f"{name.lower()}_weight", f"How much the {part}, counts."
                weights[index] = controls.slider(
                    f"{name} weight", key, 0.0, 1.0, default, 0.05, help=about
                )
    with columns[4]:
        about = "No subset is smaller. F2 and the MMD both favour few features."
        floor = controls.slider(
            "Least share of features", "min_features", 0.0, 1.0, 0.25, 0.05, help=about
        )
    return {"weights": weights, "min_features": floor}


def _ask_effort(start: SwarmOptions) -> dict[str, Any]:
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
            default = getattr(start, key)
            # A default suits these rows, and is not sent on to be tested on others.
            if (value := controls.number(label, key, low, high, default, help=about)) != default:
                options[key] = value
    with columns[-1]:
        about = "The MMD's kernel width. The paper gives none. With 0, it narrows on wide subsets."
        gamma = controls.number("γ (0: automatic)", "gamma", 0.0, 1000.0, 0.0, 0.5, help=about)
    return options | {"gamma": gamma or None}
