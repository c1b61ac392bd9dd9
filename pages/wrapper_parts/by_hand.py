"""A subset of features that the visitor chose, scored as the search scores its own."""

from dataclasses import dataclass

from plotly.graph_objects import Figure

from pages.server.cache import cached
from tfs_core.conformal import WrapperResult, mean_p_curve, search_score
from tfs_core.domains import Domains
from tfs_core.plots import conformal as plots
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


def cuts(d: Domains, search: WrapperResult, features: list[str]) -> Figure:
    """The cut on these features, beside that on all."""
    before = cached(mean_p_curve, d, search.all_features, **search.settings)
    after = mean_p_curve(d, features, **search.settings)
    return plots.mean_p_before_and_after(before, after, len(features), search.settings, d.outcome)
