"""The data and seed that every page works on."""

from dataclasses import dataclass

import streamlit as st

from pages.server.cache import cached, mark_public, shared
from pages.server.visitor import workspace
from pages.ui import address
from tfs_core.catalogue import Truth, load_task, planted_truth
from tfs_core.domains import Domains

OWN = "own"
"""The `task` that stands for the visitor's own data."""


@dataclass(frozen=True)
class Current:
    domains: Domains
    seed: int
    task: str | None
    """The sample or task, or None for the visitor's own data."""


def current() -> Current:
    """What the sidebar shows. There is always data."""
    return st.session_state["_current"]


def set_current(chosen: Current) -> None:
    st.session_state["_current"] = chosen


def use_own(domains: Domains, truth: Truth | None = None) -> None:
    """Make these the current data from the next run on: call it in a callback, or rerun."""
    workspace().own = domains
    workspace().truths = {} if truth is None else {domains.digest: truth}
    address.put("task", OWN)


def truth_of(domains: Domains) -> Truth | None:
    """What was planted, in a sample or in the playground's data."""
    return workspace().truths.get(domains.digest) or cached(planted_truth, domains)


def use_task(name: str, target: str | None = None) -> None:
    """As `use_own`, for a sample or task. The visitor's own data stays in the sidebar's list."""
    address.put("task", name)
    address.put("target", target)


def task_domains(name: str, target: str | None, seed: int) -> Domains:
    domains = shared(load_task, name, target, seed)
    mark_public(domains)
    return domains
