"""What a swarm search found, and the record of how."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains
from tfs_core.domains.handout import training_table
from tfs_core.result import Result, Tables
from tfs_core.swarm.registry import fitness_kind
from tfs_core.wording import counted, listing

_TERMS = {"source": "source penalty", "target": "target penalty", "mmd": "MMD"}
_ENDINGS = {
    "patience": "It found them at iteration {found:,}, and ended after {}.",
    "max_iterations": "It reached its limit of {}.",
    "stopped": "This is the best so far, after {}.",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class SwarmResult(Result):
    kind = "swarm"
    bulky = ("replay_iterations", "replay_bits", "replay_values")

    features: list[str]
    fitness: float
    """The value of `features`. It guides the search, and is no estimate of performance."""
    history: pd.DataFrame
    """A row per iteration: iteration, best, mean, diversity, and of the best subset its three
    weighted parts (source, target, mmd) and its size (n_features)."""
    ended_by: str
    """One of "patience", "max_iterations" and "stopped"."""
    candidates: list[str]
    """The features that the swarm chose among: all that are not constant."""
    replay_iterations: Ints
    """The iterations whose particles are kept: at most 100, at growing gaps, and the last."""
    replay_bits: NDArray[np.uint8]
    """Per kept iteration, the packed subsets of each particle and then of the best so far."""
    replay_values: Floats
    outcome: str = "class"

    @property
    def summary(self) -> str:
        title = fitness_kind(self.settings["fitness"], self.outcome).title
        found = int(self.history["iteration"].iloc[self.history["best"].argmin()])
        ending = _ENDINGS[self.ended_by].format(
            counted(len(self.history), "iteration"), found=found
        )
        keep = self.settings.get("keep", [])
        among = f", among them {listing(keep, 4)} as you asked" if keep else ""
        return (
            f"With {title} fitness the swarm keeps {len(self.features):,} of "
            f"{counted(len({*self.candidates, *keep}), 'feature')}{among}. {ending} "
            f"{self._terms_in_words}"
        )

    @property
    def terms(self) -> dict[str, float]:
        """The weight of each term that the fitness used, among source, target and mmd."""
        weights = zip(_TERMS, self.settings["weights"], strict=True)
        return {term: weight for term, weight in weights if weight}

    @property
    def _terms_in_words(self) -> str:
        added = " + ".join(f"{weight:g} × {_TERMS[term]}" for term, weight in self.terms.items())
        blind = "" if "mmd" in self.terms else ", and no MMD: it may keep a shifted feature"
        return f"It weighed {added}{blind}."

    @property
    def table(self) -> pd.DataFrame:
        """Per candidate: whether it is selected, and the share of the last particles with it."""
        return pd.DataFrame(
            {
                "feature": self.candidates,
                "selected": self.best_at(-1),
                "share_of_particles": self.particles_at(-1).mean(axis=0),
            }
        )

    def particles_at(self, frame: int) -> Bools:
        """The particles (particles, candidates) at `replay_iterations[frame]`."""
        return self._bits(frame)[:-1]

    def best_at(self, frame: int) -> Bools:
        """The best subset up to `replay_iterations[frame]`."""
        return self._bits(frame)[-1]

    def features_at(self, frame: int) -> list[str]:
        return [self.candidates[index] for index in np.flatnonzero(self.best_at(frame))]

    def _bits(self, frame: int) -> Bools:
        bits = np.unpackbits(self.replay_bits[frame], axis=1, count=len(self.candidates))
        return bits.astype(bool)

    @property
    def chosen_features(self) -> list[str]:
        return self.features

    def tables(self, d: Domains) -> Tables:
        usable = np.sort(d.problem.source.positions)
        return {
            "features": lambda: pd.DataFrame({"feature": self.features}),
            "training_table": lambda: training_table(d, self.features, usable),
            "history": self.history.copy,
        }

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {"terms": self.terms}
