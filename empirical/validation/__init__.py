"""A verdict on a trained generator. Samples alone need no PyTorch.

Tables (`inputs`) become variables in robust units (`samples`). Their `views` give the `gap`, the
`checks` give `findings`, and `validator` turns those into a `report`.
"""

from empirical.validation.assertion import assert_valid
from empirical.validation.comparison import Comparison, compare
from empirical.validation.problems import PROBLEMS, Problem
from empirical.validation.report import Validation
from empirical.validation.validate import validate

__all__ = ["PROBLEMS", "Comparison", "Problem", "Validation", "assert_valid", "compare", "validate"]
