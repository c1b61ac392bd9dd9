"""How many source rows a method takes, and the seeded sample that stands in for more."""

from typing import Any

from tfs_core.problem.folds import sample_rows
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream

# An SVM's time grows with the square of its rows. The others take any source in a single fit.
_FOR_ONE_FIT = {"svm": 10_000, "svm_linear": 10_000}
_FOR_MANY_FITS = {"nb": 20_000, "c45": 5_000}
_FOR_MANY_FITS_OTHERWISE = 3_000


def source_limit(classifier: Any, many_fits: bool) -> int | None:
    name = classifier if isinstance(classifier, str) else ""
    if many_fits:
        return _FOR_MANY_FITS.get(name, _FOR_MANY_FITS_OTHERWISE)
    return _FOR_ONE_FIT.get(name)


def limit_source(problem: Problem, limit: int | None, seed: int) -> tuple[Problem, list[str]]:
    """The problem with at most `limit` source rows, and a note if that took a sample."""
    if limit is None or len(problem.source) <= limit:
        return problem, []
    note = (
        f"A seeded sample of {limit:,} of the {len(problem.source):,} source rows was used; "
        "pooled and pass with nb take them all."
    )
    rows = sample_rows(
        problem.outcome.strata(problem.source.y), limit, stream(seed, "source sample")
    )
    return problem.with_source(rows), [note]
