"""How many source rows a method takes, and the seeded sample that stands in for more."""

from typing import Any

from tfs_core.learners.registry import learner_kind
from tfs_core.problem.problem import Problem


def source_limit(classifier: Any, many_fits: bool, outcome: str = "class") -> int | None:
    kind = learner_kind(classifier, outcome)
    return kind.source_for_many_fits if many_fits else kind.source_for_one_fit


def limit_source(problem: Problem, limit: int | None, seed: int) -> tuple[Problem, list[str]]:
    """The problem with at most `limit` source rows, and a note if that took a sample."""
    if limit is None or len(problem.source) <= limit:
        return problem, []
    note = (
        f"A seeded sample of {limit:,} of the {len(problem.source):,} source rows was used; "
        "pooling and PASS take them all with naive Bayes or a linear model."
    )
    return problem.sampled(len(problem.target), limit, seed), [note]
