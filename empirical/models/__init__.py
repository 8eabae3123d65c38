"""Other people's models: opened safely, run, and left as found. PyTorch loads only for its own."""

from empirical.models.critic import CriticReport, examine_critic
from empirical.models.kinds import model_kind
from empirical.models.loading import load_model
from empirical.models.sampling import draw, train_mode_note
from empirical.models.slope import Slope, generator_slope

__all__ = [
    "CriticReport",
    "Slope",
    "draw",
    "examine_critic",
    "generator_slope",
    "load_model",
    "model_kind",
    "train_mode_note",
]
