"""What a paper or the theory says should happen, and whether it did."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analytic.arrays import Numbers
from analytic.text import printable


@dataclass(frozen=True)
class Claim:
    statement: str
    holds: bool
    evidence: str

    def __str__(self) -> str:
        verdict = "holds" if self.holds else "FAILS"
        return f"{verdict}  {printable(self.statement)}\n       {printable(self.evidence)}"


def out_of(successes: Numbers) -> str:
    return f"{np.count_nonzero(successes)} of {len(successes)}"


def in_most_seeds(statement: str, successes: Mapping[str, Numbers]) -> Claim:
    """It holds if each case succeeds in at least nine seeds out of ten."""
    seeds = len(next(iter(successes.values())))
    needed = seeds - seeds // 10
    misses = {case: each for case, each in successes.items() if each.sum() < needed}
    if misses or len(successes) <= 3:
        shown = misses if len(successes) > 3 else successes
        evidence = "; ".join(f"{case}: {out_of(each)}" for case, each in shown.items())
    else:
        evidence = f"worst of {len(successes)} cases: {out_of(min(successes.values(), key=sum))}"
    return Claim(statement, not misses, f"{evidence} seeds ({needed} needed)")
