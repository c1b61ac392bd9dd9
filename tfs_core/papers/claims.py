"""A paper's claim, with our judgement of it."""

from dataclasses import dataclass

HOLDS, FAILS, UNTOLD = "holds", "does not hold", "cannot be told"


@dataclass(frozen=True)
class Claim:
    statement: str
    verdict: str
    """`HOLDS`, `FAILS` or `UNTOLD`."""
    evidence: str
    """The figures that decided it, in a sentence or two."""
    rule: str
    """What would make it hold or fail."""
