"""Other people's models: opened safely, run, and left as found. PyTorch loads only for its own."""

from empirical.models.critic import CriticReport, examine_critic
from empirical.models.kinds import model_kind
from empirical.models.loading import load_model
from empirical.models.sampling import draw, train_mode_note

__all__ = ["CriticReport", "draw", "examine_critic", "load_model", "model_kind", "train_mode_note"]
