"""`validate` as a test."""

from typing import Any

from empirical.validation.report import Validation
from empirical.validation.validate import validate


def assert_valid(
    generator: Any, data: Any, *, accept_inconclusive: bool = False, **options: Any
) -> Validation:
    """Raise AssertionError, with the diagnosis, unless the generator passes.

    Args:
        generator, data, options: As for `validate`. The seed is fixed unless given, so that the
            test is repeatable.
        accept_inconclusive: Raise only on a failure, for data that is too small for a pass.

    Returns:
        The `Validation`.

    Example:
        >>> assert_valid([0.2, 1.4, 2.1], [0.0, 1.0, 2.0], accept_inconclusive=True).verdict
        'inconclusive'
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    report = validate(generator, data, **{"rng": 0, "progress": False, **options})
    if report.verdict == "fail" or (report.verdict != "pass" and not accept_inconclusive):
        raise AssertionError(f"{report.diagnosis[0]}\n\n{report}")
    return report
