"""The one store of a visitor's results: those in view, those pinned, and earlier ones."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pages.server.memory import MIB, weigh
from tfs_core.domains import Domains

R = TypeVar("R")

BUDGET_BYTES = 128 * MIB
MOST_RUNS = 200


@dataclass(frozen=True, eq=False)
class Run(Generic[R]):
    """A result with its data. Draw it with these domains, not the current ones."""

    result: R
    domains: Domains
    request: Mapping[str, Any]
    """What the page asked for, by which it is found again. Views read `result.settings`."""
    stale: bool = False
    """The data or the settings have changed since."""
    restored: bool = False
    """It came from a project file, so nothing replaces it unasked."""
    claimed: bool = False
    """Of a restored run: its page has seen it, and `request` is no longer all of its settings."""
    unrevised: R | None = None
    """The result as the work gave it, if the page has since made another of it."""

    def answers(self, domains: Domains, request: Mapping[str, Any]) -> bool:
        return self.domains.digest == domains.digest and self.request == request


@dataclass(eq=False)
class _Entry:
    name: str
    run: Run[Any]
    weight: int
    data_weight: int
    tabs: set[str] = field(default_factory=set)
    """The browser tabs for which this is the latest of its name on its data."""
    pinned: bool = False


class Runs(Mapping[str, Run[Any]]):
    """As a mapping: by the name of an analysis, the run that any tab showed last."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []  # The last shown stands last.
        self._lock = threading.RLock()

    def __getitem__(self, name: str) -> Run[Any]:
        return self._latest(lambda entry: bool(entry.tabs))[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._latest(lambda entry: bool(entry.tabs)))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def show(self, name: str, run: Run[Any], tab: str) -> None:
        """From now on this is what `tab` exports of that analysis, on that data."""
        with self._lock:
            for entry in self._entries:
                if entry.name == name and entry.run.domains.digest == run.domains.digest:
                    entry.tabs.discard(tab)
            entry = self._entry(name, run)
            entry.run = run
            entry.tabs.add(tab)
            self._entries.remove(entry)
            self._entries.append(entry)

    def shown(self, domains: Domains, tab: str) -> dict[str, Run[Any]]:
        """By name, what this tab showed last on these domains, or else what another did."""
        digest = domains.digest
        by_any = self._latest(lambda e: bool(e.tabs) and e.run.domains.digest == digest)
        return by_any | self._latest(lambda e: tab in e.tabs and e.run.domains.digest == digest)

    def find(self, name: str, domains: Domains, request: Mapping[str, Any]) -> Run[Any] | None:
        return self._latest(lambda e: e.name == name and e.run.answers(domains, request)).get(name)

    def pin(self, name: str, run: Run[Any] | None) -> None:
        """One run of each name can be pinned. None unpins it."""
        with self._lock:
            for entry in self._entries:
                entry.pinned &= entry.name != name
            if run is not None:
                self._entry(name, run).pinned = True

    def pinned(self, name: str) -> Run[Any] | None:
        return self._latest(lambda entry: entry.pinned).get(name)

    def discard(self, name: str | None = None) -> None:
        """Drop the runs of this name on any data, or all runs."""
        with self._lock:
            self._entries = [e for e in self._entries if name not in (None, e.name)]

    def drop_unseen(self) -> None:
        """Keep only what is in view or pinned."""
        with self._lock:
            self._entries = [entry for entry in self._entries if entry.tabs or entry.pinned]

    def weight(self, own: Domains | None) -> int:
        """In bytes, without the visitor's `own` data, which is held anyway."""
        entries = list(self._entries)
        data = {entry.run.domains.digest: entry.data_weight for entry in entries}
        data.pop("" if own is None else own.digest, None)
        return sum(data.values()) + sum(entry.weight for entry in entries)

    def trim(self, own: Domains | None) -> int:
        """Past the budget the oldest go, first those that no tab shows. Returns the `weight` left.

        Pins stay, and of each analysis the latest run and the latest on the visitor's own data.
        """
        with self._lock:
            spared = {*self.values(), *([] if own is None else self.shown(own, "").values())}
            others = [e for e in self._entries if not e.pinned and e.run not in spared]
            others.sort(key=lambda entry: bool(entry.tabs))
            weight = self.weight(own)
            while others and (len(self._entries) > MOST_RUNS or weight > BUDGET_BYTES):
                self._entries.remove(others.pop(0))
                weight = self.weight(own)
            return weight

    def _latest(self, wanted: Callable[[_Entry], bool]) -> dict[str, Run[Any]]:
        with self._lock:
            return {entry.name: entry.run for entry in self._entries if wanted(entry)}

    def _entry(self, name: str, run: Run[Any]) -> _Entry:
        for entry in self._entries:
            if entry.name == name and entry.run.result is run.result:
                return entry
        same = (entry.data_weight for entry in self._entries if entry.run.domains is run.domains)
        self._entries.append(
            _Entry(name, run, weigh(run.result), next(same, 0) or weigh(run.domains))
        )
        return self._entries[-1]
