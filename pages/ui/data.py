"""The data and seed that every page works on, and the ways to change the visitor's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from pages.server.cache import cached, mark_public, shared
from pages.server.inputs import Inputs, Step
from pages.server.own_data import OwnData
from pages.server.visitor import whole_change, workspace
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
    target: str | None = None
    """Which of the task's targets, where it has several."""


def current() -> Current:
    """What the sidebar shows. There is always data."""
    chosen, space = st.session_state["_current"]
    if space.closed:  # Another tab erased the data, and nothing here may go on with it.
        st.rerun()
    return chosen


def is_outdated() -> bool:
    """Whether another tab has changed the visitor's own data since the sidebar was drawn."""
    return current().task is None and workspace().own is not current().domains


def set_current(chosen: Current) -> None:
    st.session_state["_current"] = chosen, workspace()


def task_domains(name: str, target: str | None, seed: int) -> Domains:
    domains = shared(load_task, name, target, seed)
    mark_public(domains)
    return domains


def truth_of(domains: Domains) -> Truth | None:
    """What was planted, in a sample or in the playground's data."""
    own = workspace().data
    if own.truth is not None and own.built is not None and own.built.digest == domains.digest:
        return own.truth
    return cached(planted_truth, domains)


# Each of the following holds from the next run on: call it in a callback, or rerun.


@whole_change()
def use_task(name: str, target: str | None = None) -> None:
    """The visitor's own data stays in the sidebar's list."""
    address.put("task", name)
    address.put("target", target)


@whole_change()
def use_own(data: OwnData) -> None:
    workspace().data = data
    if data.domains is not None:
        address.put("task", OWN)


@whole_change()
def use_planted(domains: Domains, truth: Truth) -> None:
    use_own(replace(_displacing(domains), truth=truth))


@whole_change()
def edit(change: Callable[..., Inputs], *arguments: Any) -> None:
    """Load what `change(inputs, *arguments)` makes of the record of files and choices."""
    data = workspace().data
    workspace().data = data = data.with_inputs(change(data.inputs, *arguments))
    if data.inputs.roles is not None and not data.error:
        use_own(data)


@whole_change()
def bring_back() -> None:
    """Load the visitor's files that a sample or the playground's data displaced."""
    if (displaced := workspace().data.displaced) is not None:
        use_own(displaced)


@whole_change()
def add_step(name: str, derive: Callable[[Domains], Domains]) -> None:
    """Go on with domains derived from the current ones. The sidebar offers the way back.

    `derive` is applied again after every change to the files or choices, and raises InputError
    where it does not fit. It marks a choice that the target's labels guided with
    `Domains.picked_by_labels`.
    """
    now, data = current(), workspace().data
    if now.task is not None:
        data = replace(_displacing(now.domains), sample=(now.task, now.target))
    use_own(data.with_step(Step(name, derive)))


@whole_change()
def undo_step(name: str) -> None:
    """Take back every step of this name."""
    data = workspace().data.without_steps(name)
    if data.sample is not None and not data.steps:
        workspace().data = data.displaced or OwnData()
        use_task(*data.sample)
    else:
        use_own(data)


def has_step(name: str) -> bool:
    """Whether the current domains were made by a step of this name."""
    data = workspace().data
    taken = (step.name for step in data.steps if step not in data.skipped)
    return current().task is None and name in taken


def _displacing(domains: Domains) -> OwnData:
    old = workspace().data
    is_a_stand_in = old.sample is not None or old.truth is not None
    displaced = old.displaced if is_a_stand_in or not old.inputs.uploads else old
    return replace(OwnData.of(domains), displaced=displaced and replace(displaced, displaced=None))
