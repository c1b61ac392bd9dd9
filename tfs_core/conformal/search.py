"""A wrapper search on arrays, and its options."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property, partial
from typing import Any

import numpy as np

from tfs_core.arrays import Ints
from tfs_core.conformal.cut import CutRule
from tfs_core.conformal.scoring import scoring_notes, without_offsets
from tfs_core.conformal.subsets import SCORED_ROWS, ScorerPool, SubsetScorer, Visit, best_first
from tfs_core.errors import InputError, check_choice, check_count, checked_names
from tfs_core.learners.protocol import Learner
from tfs_core.problem.problem import BothDomains, Prepared
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.shift.screening import Screening
from tfs_core.wording import counted

DIRECTIONS = ("backward", "forward")
WIDEST_BACKWARD = 1000
MOST_ROWS = 3000
"""A taller table is sampled: leave-one-out alone grows with the square of the target."""
MOST_FEATURES = 30
"""A wider table is screened first: the time grows with the cube of the features."""
_LEAST_SCREENED, _USUALLY_USEFUL = 5, 8


@dataclass(frozen=True)
class SearchOptions:
    patience: int = 5
    max_evaluations: int = 5000
    direction: str = "backward"
    use_source: bool = True
    score_on: str = "pooled"
    rule: CutRule = field(default_factory=CutRule)
    remove_offset: bool | None = None
    max_rows: int | None = None
    keep: Sequence[str] | None = None
    exact: bool = False

    def __post_init__(self) -> None:
        check_count("patience", self.patience)
        check_count("max_evaluations", self.max_evaluations)
        if self.max_rows is not None:
            check_count("max_rows", self.max_rows, least=100)
        object.__setattr__(self, "keep", checked_names("keep", self.keep))
        check_choice("direction", self.direction, DIRECTIONS)
        check_choice("score_on", self.score_on, SCORED_ROWS)

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> "SearchOptions":
        """From keyword arguments as `run_wrapper` takes them. Others are ignored."""
        own = {each.name: settings[each.name] for each in fields(cls) if each.name in settings}
        return cls(**own, rule=CutRule.of(settings))

    @property
    def row_limit(self) -> int | None:
        return self.max_rows or (None if self.exact else MOST_ROWS)

    def as_settings(self) -> dict[str, Any]:
        settings = asdict(self)
        rule = settings.pop("rule")
        return settings | rule

    def check_width(self, n_features: int) -> None:
        if self.direction == "backward" and min(n_features, self.max_evaluations) > WIDEST_BACKWARD:
            raise InputError(
                f"Backward search drops one feature a step, and each step would score "
                f"{n_features:,} subsets: above {WIDEST_BACKWARD:,} features use forward search "
                "or the swarm, or do not ask for the exact search."
            )


def sampled_sizes(problem: BothDomains, max_rows: int | None) -> tuple[int, int]:
    """The target and source rows that a search scores on. The target may claim a fifth."""
    target, source = len(problem.target), len(problem.source)
    most = max_rows or target + source
    target = min(target, max(most // 5, most - source))
    return target, min(source, most - target)


class Search:
    """A wrapper search on a prepared problem, in indices."""

    def __init__(
        self,
        prepared: Prepared,
        learner: Learner,
        options: SearchOptions,
        seed: int,
        n_jobs: int = 1,
    ) -> None:
        self.problem = prepared if options.use_source else prepared.without_source()
        self.keep = prepared.kept_features(options.keep)
        self.problem, self.offsets = without_offsets(
            self.problem, learner, seed, options.remove_offset
        )
        self.learner, self.options, self.seed = learner, options, seed
        self.sample = self.problem.sampled(*sampled_sizes(self.problem, options.row_limit), seed)
        how = learner, options.rule, options.score_on, seed
        self.scorers = ScorerPool(partial(SubsetScorer, self.sample, *how), n_jobs)
        self.on_all_rows = self.scorers
        if self.is_sampled:
            self.on_all_rows = ScorerPool(partial(SubsetScorer, self.problem, *how), 1)
        self.visits: list[Visit] = []
        self.kept_counts: list[int] = []
        self.ended_by = "stop"
        self._kept: dict[int, Ints] = {}

    def run(
        self, progress: ProgressCallback | None, snapshot: Callable[[], Any] | None = None
    ) -> None:
        options, n_features = self.options, len(self.problem.features)
        options.check_width(width := n_features - len(self.left_out))
        # Best-first search tends to change about a third of the features.
        usual = min(width * (width // 3 + options.patience), 2**width - 1)
        for visit in best_first(
            self._score_all,
            n_features,
            options.direction,
            options.patience,
            options.max_evaluations,
            self.keep.tolist(),
            self.left_out.tolist(),
        ):
            self.visits.append(visit)
            done = len(self.visits)
            total = min(max(usual, done + width), options.max_evaluations)
            if should_stop(progress, "Scoring subsets", done, total, snapshot):
                return
        exhausted = len(self.visits) >= options.max_evaluations
        self.ended_by = "max_evaluations" if exhausted else "patience"

    @cached_property
    def left_out(self) -> Ints:
        """The features of a wide table that have too little evidence, alone, to be searched."""
        if self.options.exact or len(self.problem.features) <= MOST_FEATURES:
            return np.arange(0)
        screening = Screening(self.problem, self.seed)
        evidence = screening.in_source + screening.in_target
        # Among many features, each needs more evidence to be likelier useful than not.
        likely = np.count_nonzero(evidence > np.log(len(evidence) / _USUALLY_USEFUL))
        count = np.clip(likely, _LEAST_SCREENED, MOST_FEATURES)
        return np.setdiff1d(np.argsort(-evidence, kind="stable")[count:], self.keep)

    @property
    def notes(self) -> list[str]:
        notes, width = scoring_notes(self.problem), len(self.problem.features)
        if len(self.left_out):
            notes.append(
                f"Only the {width - len(self.left_out):,} of {width:,} features that say most "
                "alone were searched. An exact search takes all."
            )
        if self.is_sampled:
            notes.append(
                f"Subsets were scored on a seeded sample of {len(self.sample.target):,} target and "
                f"{len(self.sample.source):,} source rows, and the history counts those. "
                "The rows kept were then found among all."
            )
        if self.ended_by == "max_evaluations":
            notes.append(
                f"The search ended at its limit of {counted(len(self.visits), 'subset')}, "
                "so a better one may lie beyond."
            )
        return notes

    @property
    def is_sampled(self) -> bool:
        rows = len(self.problem.target) + len(self.problem.source)
        return rows > (self.options.row_limit or rows)

    @property
    def best(self) -> Visit:
        return next(visit for visit in reversed(self.visits) if visit.is_best)

    @property
    def features(self) -> Ints:
        return self.best.features

    @property
    def kept(self) -> Ints:
        return self.kept_at(self.best)

    def kept_at(self, visit: Visit) -> Ints:
        # Found again for the few subsets that are shown, rather than stored for thousands.
        if visit.number not in self._kept:
            self._kept[visit.number] = self.on_all_rows.kept(visit.features)
        return self._kept[visit.number]

    def _score_all(self, subsets: list[Ints]) -> Iterator[float]:
        for score, kept in self.scorers.scores(subsets):
            self.kept_counts.append(kept)
            yield score


def search_features(
    prepared: Prepared,
    learner: Learner,
    options: SearchOptions,
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Search:
    search = Search(prepared, learner, options, seed)
    search.run(progress)
    return search
