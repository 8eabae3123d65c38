"""A verdict on a trained generator. Samples alone need no PyTorch."""

from empirical.validation.assertion import assert_valid
from empirical.validation.problems import PROBLEMS, Problem
from empirical.validation.report import Validation
from empirical.validation.validate import validate

__all__ = ["PROBLEMS", "Problem", "Validation", "assert_valid", "validate"]
