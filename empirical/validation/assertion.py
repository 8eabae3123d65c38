"""`validate` as a test."""

from typing import Any

from empirical.validation.report import Validation
from empirical.validation.validate import validate


def assert_valid(generator: Any, data: Any, **options: Any) -> Validation:
    """Raise AssertionError, with the diagnosis, unless the verdict is "pass".

    The options are those of `validate`. The seed is fixed unless given, so the test is repeatable.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    report = validate(generator, data, **{"rng": 0, "progress": False, **options})
    if report.verdict != "pass":
        raise AssertionError(f"{report.diagnosis[0]}\n\n{report}")
    return report
