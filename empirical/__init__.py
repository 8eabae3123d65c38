"""Training and validation. Only training, and sampling from a model, need PyTorch."""

from typing import TYPE_CHECKING

from analytic.exports import on_first_use

if TYPE_CHECKING:
    from empirical.experiments import reproduce
    from empirical.features.scores import score
    from empirical.images import read_images
    from empirical.models import draw, examine_critic, generator_slope, load_model
    from empirical.models.relu import relu_module
    from empirical.neighbours import density_coverage, nearest_neighbours
    from empirical.samples import write_samples
    from empirical.training import load_runs, train
    from empirical.two_sample import two_sample_test
    from empirical.validation import PROBLEMS, Validation, assert_valid, compare, validate

_MODULES = {
    "train": "training",
    "load_runs": "training",
    "write_samples": "samples",
    "reproduce": "experiments",
    "validate": "validation",
    "assert_valid": "validation",
    "compare": "validation",
    "PROBLEMS": "validation",
    "Validation": "validation",
    "density_coverage": "neighbours",
    "nearest_neighbours": "neighbours",
    "two_sample_test": "two_sample",
    "read_images": "images",
    "score": "features.scores",
    "draw": "models",
    "examine_critic": "models",
    "load_model": "models",
    "generator_slope": "models",
    "relu_module": "models.relu",
}
__all__ = [
    "PROBLEMS",
    "Validation",
    "assert_valid",
    "compare",
    "density_coverage",
    "draw",
    "examine_critic",
    "generator_slope",
    "load_model",
    "load_runs",
    "nearest_neighbours",
    "read_images",
    "relu_module",
    "reproduce",
    "score",
    "train",
    "two_sample_test",
    "validate",
    "write_samples",
]
__getattr__ = on_first_use(__name__, _MODULES)
