"""Training and validation. Only training, and sampling from a model, need PyTorch."""

from analytic.exports import on_first_use

_MODULES = {
    "train": "training",
    "reproduce": "experiments",
    "validate": "validation",
    "assert_valid": "validation",
    "PROBLEMS": "validation",
    "Validation": "validation",
    "density_coverage": "neighbours",
}
__getattr__ = on_first_use(__name__, _MODULES)
