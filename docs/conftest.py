"""Pages whose examples train a GAN run only where PyTorch is installed."""

from importlib.util import find_spec

collect_ignore = [] if find_spec("torch") else ["training.md", "reproduce.md", "walkthrough.md"]
