"""The last step of a table's generator: each column is carried onto the data's own marginal.

For a score that is the monotone map, which is the optimal one and keeps the dependence. For a group
of levels it is one offset on each logit. Both are measured on the generator's own samples.
"""

import numpy as np
import torch
from scipy.special import ndtr

from analytic.arrays import Floats
from empirical.training.networks.conditional import Conditional
from empirical.training.tables.encoding import Encoding

_SAMPLES, _ROUNDS = 2**14, 12
_LEVELS = np.sin(np.linspace(0, np.pi / 2, 513)) ** 2  # closest in the tails
_FEWEST = 50  # With fewer samples than this, a score is taken to be normal, as the data's is.


class Calibration:
    """It changes the generator's logits in place, and is called to turn scores into levels."""

    @torch.no_grad()
    def __init__(self, net: Conditional, encoding: Encoding, latent_dim: int) -> None:
        source = torch.Generator().manual_seed(0)
        # Each column of noise is stratified, so that the components have their exact shares.
        ranks = torch.stack([torch.randperm(_SAMPLES, generator=source) for _ in range(latent_dim)])
        noise, conditioning = (
            torch.special.ndtri((ranks.T + 0.5) / _SAMPLES).float(),
            net.conditioning,
        )
        logits, wanted = (
            conditioning.heads(net.net, noise)[1],
            torch.tensor(encoding.shares).float(),
        )
        offsets = torch.zeros_like(wanted)
        for _ in range(_ROUNDS):
            found = conditioning.probabilities(logits + offsets[:, None]).mean(1)
            offsets += (wanted / found).log()
        conditioning.log_shares += offsets[:, None]
        self._quantiles = [
            np.quantile(scores, _LEVELS) if len(scores) >= _FEWEST else None
            for scores in encoding.used_scores(net(noise).numpy())
        ]

    def __call__(self, place: int, scores: Floats) -> Floats:
        quantiles = self._quantiles[place]
        return ndtr(scores) if quantiles is None else np.interp(scores, quantiles, _LEVELS)
