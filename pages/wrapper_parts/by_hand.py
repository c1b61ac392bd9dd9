"""A subset of features that the visitor chose, scored as the search scores its own."""

from dataclasses import dataclass

from tfs_core.conformal import WrapperResult, search_score
from tfs_core.domains import Domains
from tfs_core.result import Result, traced
from tfs_core.wording import counted


@dataclass(frozen=True, kw_only=True, eq=False)
class Subset(Result):
    features: list[str]
    score: float
    kept: int

    @property
    def summary(self) -> str:
        return (
            f"Chosen by hand: {counted(len(self.features), 'feature')}, with "
            f"{counted(self.kept, 'source row')} kept and a search score of {self.score:.3f}."
        )


@traced
def score_by_hand(d: Domains, search: WrapperResult, features: list[str]) -> Subset:
    score, kept = search_score(d, features, **search.settings)
    return Subset(settings=search.settings, features=features, score=score, kept=kept)
