"""A table's networks as modules whose rows are a `Table`'s values. No gradient passes through them.

The generator's last step carries each column onto the data's own marginal. For a score that is the
monotone map, which is the optimal one and keeps the dependence. For a group of levels it is one
offset on each logit. Both are measured on the generator's own samples.
"""

import numpy as np
import torch
from scipy.special import ndtr, ndtri
from torch import Tensor, nn

from analytic.arrays import Floats, Numbers
from empirical.training.networks.conditional import Conditional
from empirical.training.tables.encoding import Encoding

_SAMPLES, _ROUNDS = 2**14, 12
_MOST_DRAWS, _TINY = 32, 1e-12
_LEVELS = np.sin(np.linspace(0, np.pi / 2, 513)) ** 2  # closest in the tails
_ERRORS = 4  # A count within so many standard errors of its share needs no correction.
_FEWEST = 50  # With fewer samples than this, a score is taken to be normal, as the data's is.


class TableGenerator(nn.Module):
    """Maps standard normal noise of shape (n, latent_dim) to n rows."""

    @torch.no_grad()
    def __init__(self, net: Conditional, encoding: Encoding, latent_dim: int) -> None:
        super().__init__()
        self.net, self.encoding, self.latent_dim = net.eval(), encoding, latent_dim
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
        if encoding.rules.exclusions:
            self._make_up_for_redraws(noise)

    def _make_up_for_redraws(self, noise: Tensor) -> None:
        """A level that often breaks a rule is drawn again, and would lose some of its share."""
        wanted = self.encoding.shares * len(noise)
        for _ in range(_ROUNDS):
            found = self._drawn(noise)[1].sum(axis=0)
            if (np.abs(found - wanted) <= _ERRORS * np.sqrt(wanted) + 1).all():
                break
            # Half steps, since levels that go together would each make up for the other's loss.
            offsets = np.log((wanted + _FEWEST) / (found + _FEWEST)) / 2
            self.net.conditioning.log_shares += torch.tensor(offsets).float()[:, None]

    @torch.no_grad()
    def forward(self, noise: Tensor) -> Tensor:
        """A row that breaks a rule is drawn again, from its own noise shifted round the circle."""
        return torch.from_numpy(self._drawn(noise)[0].T).to(noise.device)

    def _drawn(self, noise: Tensor) -> tuple[Floats, Numbers]:
        """Each column's values, and each row's one-hot groups."""
        columns = np.empty((len(self.encoding.coders), len(noise)))
        one_hot = np.empty((len(noise), self.encoding.groups.sum()), np.float32)
        left, shifts = np.arange(len(noise)), np.random.default_rng(0)
        for _ in range(_MOST_DRAWS):
            rows = self.net(noise.float()).numpy(force=True)
            columns[:, left] = drawn = np.array(self.encoding.decode(rows, self._levels))
            one_hot[left] = groups = rows[:, self.encoding.scores :]
            broken = self.encoding.rules.broken(drawn, groups)
            if not broken.any():
                break
            levels = ndtr(noise.double().numpy(force=True)[broken])
            levels = (levels + shifts.random(self.latent_dim)) % 1
            left, noise = left[broken], noise.new_tensor(ndtri(levels.clip(_TINY, 1 - _TINY)))
        return columns, one_hot

    def _levels(self, place: int, scores: Floats) -> Floats:
        quantiles = self._quantiles[place]
        return ndtr(scores) if quantiles is None else np.interp(scores, quantiles, _LEVELS)


class TableCritic(nn.Module):
    """Maps n rows to n scores."""

    def __init__(self, net: nn.Module, encoding: Encoding, gain: float) -> None:
        super().__init__()
        self.net, self.encoding, self.gain = net.eval(), encoding, gain

    def forward(self, rows: Tensor) -> Tensor:
        encoded = self.encoding.encode([*rows.double().numpy(force=True).T])
        return self.gain * self.net(torch.from_numpy(encoded).to(rows.device))[:, 0]
