"""The choice of a learner, on each page whose work depends on one."""

import streamlit as st

from pages.ui import controls
from pages.ui.glossary import HELP
from tfs_core.domains import Domains
from tfs_core.learners import (
    DEFAULT_LEARNER,
    LEARNERS,
    QUICKEST,
    REGRESSORS,
    learner_titles,
    learners_for,
    suited,
)

KEY = "classifier"


def choose(domains: Domains) -> str:
    """Draw this page's menu of the learners that suit the outcome."""
    kind = domains.outcome.kind
    lines = [f"- **{each.title}:** {each.help}" for each in learners_for(kind).values()]
    with st.container(width=140):
        return controls.choice(
            domains.outcome.learner_noun.capitalize(),
            KEY,
            learner_titles(kind),
            suited(DEFAULT_LEARNER, kind),
            help="\n".join([HELP[KEY], "", *lines]),
            stand_ins={name: suited(name, kind) for name in LEARNERS | REGRESSORS},
        )


def quicker(domains: Domains, chosen: str) -> dict[str, dict[str, object]]:
    """The offer, before long work, to change to the quickest learner."""
    name = suited(QUICKEST, domains.outcome.kind)
    text = "Use naive Bayes" if name == QUICKEST else "Use the linear model"
    return {} if chosen == name else {text: {KEY: name}}
