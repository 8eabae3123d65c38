"""Train real GANs and set them against what theory predicts."""

from empirical.experiments.report import Report, load_report, redraw
from empirical.experiments.runner import reproduce

__all__ = ["Report", "load_report", "redraw", "reproduce"]
