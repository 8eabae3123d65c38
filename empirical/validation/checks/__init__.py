"""The questions that a verdict rests on. To add one, write its function and list it here."""

from collections.abc import Callable

import numpy as np

from empirical.validation.checks.copies import check_copies
from empirical.validation.checks.diversity import check_diversity
from empirical.validation.checks.evenness import check_evenness
from empirical.validation.checks.evidence import Evidence
from empirical.validation.checks.gap import check_gap
from empirical.validation.checks.keys import check_keys
from empirical.validation.checks.modes import check_modes
from empirical.validation.checks.near_copies import check_near_copies
from empirical.validation.checks.point_masses import check_point_masses
from empirical.validation.checks.rules import check_orders, check_rules
from empirical.validation.checks.shares import check_shares
from empirical.validation.checks.steps import check_steps
from empirical.validation.checks.support import check_support
from empirical.validation.findings import Finding

CHECKS: tuple[Callable[[Evidence, np.random.Generator], list[Finding]], ...] = (
    check_copies,
    check_near_copies,
    check_evenness,
    check_modes,
    check_diversity,
    check_support,
    check_point_masses,
    check_shares,
    check_rules,
    check_orders,
    check_steps,
    check_keys,
    check_gap,
)


def run_checks(evidence: Evidence) -> list[Finding]:
    """Each has its own random stream, so that adding one changes no other's answer."""
    streams = (evidence.samples.stream(check.__name__) for check in CHECKS)
    return [f for check, rng in zip(CHECKS, streams, strict=True) for f in check(evidence, rng)]
