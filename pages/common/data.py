"""The data, classifier and seed that every page works on."""

from dataclasses import dataclass

import streamlit as st

from pages.common import address
from pages.common.cache import SHARED, mark_public, remember
from pages.common.visitor import workspace
from tfs_core.data.domains import Domains
from tfs_core.data.tasks import TASKS, load_task

OWN = "own"
"""The `task` that stands for the visitor's own data."""
EXAMPLE = next(iter(TASKS))


@dataclass(frozen=True)
class Current:
    domains: Domains
    classifier: str
    seed: int
    task: str | None
    """The sample or task, or None for the visitor's own data."""


def current() -> Current:
    """What the sidebar shows. There is always data."""
    return st.session_state["_current"]


def set_current(chosen: Current) -> None:
    st.session_state["_current"] = chosen


def use_own(domains: Domains) -> None:
    """Make these the current data from the next run on: call it in a callback, or rerun."""
    workspace().own = domains
    address.put("task", OWN)


def use_task(name: str, target: str | None = None) -> None:
    """As `use_own`, for a sample or task. The visitor's own data stays in the sidebar's list."""
    address.put("task", name)
    address.put("target", target)


def task_domains(name: str, target: str | None, seed: int) -> Domains:
    domains = remember(SHARED, load_task, name, target, seed)
    mark_public(domains)
    return domains
