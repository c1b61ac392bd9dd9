"""What the server keeps for each visitor, and for how long."""

import os
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import joblib

from pages.server.jobs import Job, Pool
from pages.server.memory import MIB, Store, weigh
from pages.server.own_data import OwnData
from pages.server.runs import Run, Runs
from tfs_core.domains import Domains
from tfs_core.errors import InputError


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
_CACHE_BYTES = 64 * MIB
# A browser lets a hidden tab call home only once a minute.
POOL = Pool(
    workers=max(1, int(_limit("TFS_WORKERS", joblib.cpu_count()))),
    patience=_limit("TFS_ABANDON_SECONDS", 150),
)


@dataclass(frozen=True, eq=False)
class Submission:
    """A job, with what it was asked and by which browser tab."""

    job: Job
    label: str
    domains: Domains
    request: dict[str, Any]
    tab: str
    requested: bool
    """The visitor pressed Run, so only the visitor ends it."""

    def answers(self, domains: Domains, request: Mapping[str, Any]) -> bool:
        return self.domains.digest == domains.digest and self.request == request


@dataclass(eq=False)
class Workspace:
    data: OwnData = field(default_factory=OwnData)
    """Kept also while a sample is shown."""
    runs: Runs = field(default_factory=Runs)
    attempts: dict[str, Submission] = field(default_factory=dict)
    stash: dict[str, Any] = field(default_factory=dict)
    """Whatever else a page keeps, such as a later file, under names that begin with the page's."""
    settings: dict[tuple[str, str], Any] = field(default_factory=dict)
    """The last value of each control, by page and key, for the next tab or reload."""
    cache: Store = field(default_factory=lambda: Store(_CACHE_BYTES))
    """Figures and small answers, which can be made again at any time."""
    last_seen: float = field(default_factory=time.monotonic)
    last_turn: float = 0.0
    lock: threading.RLock = field(default_factory=threading.RLock)
    """Held for each change that the visitor makes."""
    closed: bool = False

    @property
    def own(self) -> Domains | None:
        return self.data.domains

    @own.setter
    def own(self, domains: Domains) -> None:
        self.data = OwnData.of(domains)

    def collect(self) -> None:
        """Move the results of ended jobs into `runs`. The attempt stays, to say how it ended."""
        for name, attempt in list(self.attempts.items()):
            # Read once: another tab of this visitor may be collecting it too.
            if not attempt.job.active and (result := attempt.job.result) is not None:
                self.record(name, Run(result, attempt.domains, attempt.request), attempt.tab)
                attempt.job.result = None

    def record(self, name: str, run: Run[Any], tab: str) -> None:
        self.runs.show(name, run, tab)
        weight = self.runs.trim(self.own)
        # What a page makes of a result is about as large, and must not push itself out.
        self.cache.budget = _CACHE_BYTES + 2 * weight

    def cancel(self, name: str) -> None:
        if (attempt := self.attempts.pop(name, None)) is not None:
            POOL.stop(attempt.job)

    def discard(self, name: str | None = None) -> None:
        """Drop the job and the results of this analysis, on any data, or those of all."""
        for each in list(self.attempts) if name is None else [name]:
            self.cancel(each)
        self.runs.discard(name)

    def weight(self) -> int:
        return weigh([self.data, self.stash]) + self.runs.weight(self.own) + self.cache.weight

    def lighten(self) -> None:
        """Let go of what is neither the visitor's data nor in view."""
        self.cache.clear()
        self.runs.drop_unseen()

    def close(self) -> None:
        """End the jobs and let go of the data, even if an idle session still points here."""
        self.discard()
        self.data, self.closed = OwnData(), True
        for held in (self.stash, self.settings, self.cache):
            held.clear()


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
                workspace.lighten()
                weights[token] = workspace.weight()
        for token, workspace in by_absence:
            crowded = len(weights) > MAX_VISITORS
            heavy = len(weights) > 1 and sum(weights.values()) > self.budget
            if crowded or heavy or time.monotonic() - workspace.last_seen > self.expiry:
                self.forget(token)
                del weights[token]


VISITORS = Visitors(expiry=60 * EXPIRY_MINUTES, budget=MEMORY_BYTES)
