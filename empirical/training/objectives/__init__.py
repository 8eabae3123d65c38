"""What a generator minimises. To add an objective, write its file and list it here."""

from empirical.training.objectives.direct import Direct
from empirical.training.objectives.f_gan import FGan
from empirical.training.objectives.hybrid import Hybrid
from empirical.training.objectives.protocol import Objective
from empirical.training.objectives.sliced import Sliced
from empirical.training.objectives.wgan_clip import WganClip
from empirical.training.objectives.wgan_gp import WganGp

OBJECTIVES: dict[str, type[Objective]] = {
    "wgan-gp": WganGp,
    "wgan-clip": WganClip,
    "f-gan": FGan,
    "hybrid": Hybrid,
    "sliced": Sliced,
    "direct": Direct,
}
