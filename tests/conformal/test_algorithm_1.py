import numpy as np
import pytest

from tfs_core import p_values
from tfs_core.conformal.cut import CutRule, algorithm_1, conforming


def as_printed(target, source, ties):
    """The paper's bisection, over every size from none to all."""
    p = p_values(target, np.sort(source), ties)
    left, right = 1, len(source)
    while left <= right:
        n = (left + right) // 2
        left, right = (n + 1, right) if p[:n].mean() >= 0.5 - 1e-12 else (left, n - 1)
    return right


@pytest.mark.parametrize("ties", ["mid", "paper"])
def test_the_plain_form_the_kernel_and_the_papers_bisection_agree(ties):
    rng, sizes = np.random.default_rng(0), set()
    for seed in range(40):
        target, source = rng.integers(8, size=40) * 1.0, rng.integers(8, size=12) + seed % 8.0
        question = (target, source, rng.permutation(12), CutRule(ties=ties), seed)
        kept = algorithm_1(*question).kept
        assert kept.tolist() == np.flatnonzero(conforming(*question)).tolist()
        assert len(kept) == as_printed(target, source, ties)
        sizes.add(len(kept))
    assert {0, 12} < sizes
