"""What the server keeps for each visitor, and for how long."""

import os
import threading
import time
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import joblib

from pages.server.jobs import Job, Pool
from pages.server.memory import MIB, Store, weigh
from tfs_core.catalogue import Truth
from tfs_core.domains import Domains
from tfs_core.errors import InputError

R = TypeVar("R")


def _limit(name: str, default: float) -> float:
    text = os.environ.get(name, str(default))
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{name} must be a positive number, not {text!r}.")


EXPIRY_MINUTES = _limit("TFS_EXPIRY_MINUTES", 120)
MEMORY_BYTES = int(_limit("TFS_MEMORY_MIB", 2048) * MIB)
MAX_VISITORS = 500
SHELF_BYTES = 64 * MIB
# A browser lets a hidden tab call home only once a minute.
POOL = Pool(
    workers=max(1, int(_limit("TFS_WORKERS", joblib.cpu_count()))),
    patience=_limit("TFS_ABANDON_SECONDS", 150),
)


@dataclass(frozen=True, eq=False)
class Run(Generic[R]):
    """A result with what it was made from. Draw it with these domains, not the current ones."""

    result: R
    domains: Domains
    settings: dict[str, Any]
    stale: bool = False
    """The data or the settings have changed since."""
    restored: bool = False
    """It came from a project file, so nothing replaces it unasked."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """A job, with what it was asked."""

    job: Job
    label: str
    domains: Domains
    settings: dict[str, Any]
    requested: bool
    """The visitor pressed Run, so only the visitor ends it."""


@dataclass(frozen=True)
class Proposal:
    """A procedure sent to the Compare page: `make_method(method, **options)`."""

    method: str
    options: dict[str, Any]


@dataclass(eq=False)
class Workspace:
    own: Domains | None = None
    """The visitor's own data, kept also while a sample is shown."""
    truths: dict[str, Truth] = field(default_factory=dict)
    """What the playground planted in it, by digest."""
    runs: dict[str, Run[Any]] = field(default_factory=dict)
    shelf: dict[tuple[str, str], Run[Any]] = field(default_factory=dict)
    """Runs that made way for those on other data, by name and digest, oldest first."""
    attempts: dict[str, Attempt] = field(default_factory=dict)
    pins: dict[str, Run[Any]] = field(default_factory=dict)
    proposals: dict[str, Proposal] = field(default_factory=dict)
    stash: dict[str, Any] = field(default_factory=dict)
    """Whatever else a page keeps, such as uploads, under names that begin with the page's."""
    settings: dict[tuple[str, str], Any] = field(default_factory=dict)
    """The last value of each control, by page and key, for the next tab or reload."""
    cache: Store = field(default_factory=lambda: Store(96 * MIB))
    last_seen: float = field(default_factory=time.monotonic)
    last_turn: float = 0.0

    def collect(self) -> None:
        """Move the results of ended jobs into `runs`. The attempt stays, to say how it ended."""
        for name, attempt in list(self.attempts.items()):
            # Read once: another tab of this visitor may be collecting it too.
            if not attempt.job.active and (result := attempt.job.result) is not None:
                self.record(name, Run(result, attempt.domains, attempt.settings))
                attempt.job.result = None

    def record(self, name: str, run: Run[Any]) -> None:
        earlier, self.runs[name] = self.runs.get(name), run
        self.shelf.pop((name, run.domains.digest), None)
        if earlier is not None and earlier.domains.digest != run.domains.digest:
            self.shelf[name, earlier.domains.digest] = earlier

    def turn_to(self, domains: Domains) -> None:
        """Bring back what was run on these domains. Only the visitor's own is sure to be kept."""
        self.collect()
        for (name, digest), run in list(self.shelf.items()):
            if digest == domains.digest:
                self.record(name, run)
        own = None if self.own is None else self.own.digest
        others = {key: run for key, run in list(self.shelf.items()) if key[1] != own}
        while others and weigh(others) > SHELF_BYTES:
            del others[oldest := next(iter(others))]
            self.shelf.pop(oldest, None)

    def cancel(self, name: str) -> None:
        if (attempt := self.attempts.pop(name, None)) is not None:
            POOL.stop(attempt.job)

    def discard(self, name: str) -> None:
        """Drop this analysis's job and results, on any data."""
        self.cancel(name)
        self.runs.pop(name, None)
        self.shelf = {key: run for key, run in list(self.shelf.items()) if key[0] != name}

    def weight(self) -> int:
        held = [self.own, self.runs, self.shelf, self.pins, self.stash]
        return weigh(held) + self.cache.weight

    def close(self) -> None:
        """End the jobs and let go of the data, even if an idle session still points here."""
        for attempt in list(self.attempts.values()):
            POOL.stop(attempt.job)
        self.own = None
        for held in (self.runs, self.attempts, self.pins, self.proposals, self.stash):
            held.clear()
        self.shelf.clear()
        self.truths.clear()
        self.settings.clear()
        self.cache.clear()


class Visitors:
    """Every workspace, by the secret in its visitor's cookie."""

    def __init__(self, expiry: float, budget: int) -> None:
        self.expiry, self.budget = expiry, budget
        self._workspaces: dict[str, Workspace] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._workspaces)

    def visit(self, token: str) -> Workspace:
        with self._lock:
            if token not in self._workspaces:
                self._workspaces[token] = Workspace()
            workspace = self._workspaces[token]
            workspace.last_seen = time.monotonic()
            return workspace

    def forget(self, token: str) -> None:
        with self._lock:
            workspace = self._workspaces.pop(token, None)
        if workspace is not None:
            workspace.close()

    def sweep(self) -> None:
        """Drop the expired. Past the budget drop caches, then the visitors longest away."""
        with self._lock:
            by_absence = sorted(self._workspaces.items(), key=lambda item: item[1].last_seen)
        weights = {token: workspace.weight() for token, workspace in by_absence}
        for token, workspace in by_absence:
            if sum(weights.values()) > self.budget:
                weights[token] -= workspace.cache.weight
                workspace.cache.clear()
        for token, workspace in by_absence:
            crowded = len(weights) > MAX_VISITORS
            heavy = len(weights) > 1 and sum(weights.values()) > self.budget
            if crowded or heavy or time.monotonic() - workspace.last_seen > self.expiry:
                self.forget(token)
                del weights[token]


VISITORS = Visitors(expiry=60 * EXPIRY_MINUTES, budget=MEMORY_BYTES)
