"""The f-GAN losses of any f-divergence, tabulated from its formula.

The critic's score v stands for log(P/Q). With t = exp(v), it maximises
E_P[f'(t)] − E_Q[t·f'(t) − f(t)], whose largest value is the divergence. In v those two terms
have the slopes t·f''(t) and t²·f''(t), which are all that training needs. Their logarithms are
nearly straight lines, so a table of them is accurate and extends to any score without overflow.
"""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from analytic.formulas.divergences import parse_divergence
from analytic.text import printable
from empirical.training.backend import evaluate
from empirical.training.objectives.protocol import Adversarial, Options

if TYPE_CHECKING:
    from empirical.training.settings import Settings

REAL, FAKE = 0, 1  # the first term and the second
_REACH, _CELLS = 12.0, 2047  # an odd count keeps t = 1, where f may have a kink, off the grid
_WIDTH = 2 * _REACH / _CELLS
# A steeper slope would swamp Adam's averages for thousands of steps.
_LEAST_LOG, _MOST_LOG = -60.0, 10.0


class FGan(Adversarial):
    is_potential = False

    def __init__(self, settings: "Settings", device: torch.device) -> None:
        super().__init__(settings, device)
        terms, slopes = _tabulate(str(settings.f))
        self._terms = _segments(terms, device)
        self._log_slopes = _segments(slopes.log().clamp(min=_LEAST_LOG), device)
        self._generator_side = FAKE if settings.loss == "minimax" else REAL

    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        return super().defaults(known, size) | {"f": "js", "loss": "non-saturating"}

    @classmethod
    def details(cls, settings: "Settings") -> list[str]:
        return [f"f = {printable(str(settings.f))}", str(settings.loss)]

    def divergence(self, real: Tensor, fake: Tensor) -> Tensor:
        return self.term(real, REAL).mean(1) - self.term(fake, FAKE).mean(1)

    def generator_loss(self, fake: Tensor) -> Tensor:
        return -self.term(fake, self._generator_side).mean(1)

    # Beyond the table, the terms' own derivatives would be those of straight lines.
    def critic_derivative(self, scores: Tensor) -> Tensor:
        real, fake = scores.chunk(2, 1)
        slopes = torch.cat([self.slope(real, REAL).neg_(), self.slope(fake, FAKE)], 1)
        return slopes.mul_(1 / real.shape[1])

    def generator_derivative(self, fake: Tensor) -> Tensor:
        return self.slope(fake, self._generator_side).mul_(-1 / fake.shape[1])

    def term(self, scores: Tensor, side: int) -> Tensor:
        return _look_up(self._terms[side], scores)

    def slope(self, scores: Tensor, side: int) -> Tensor:
        return _look_up(self._log_slopes[side], scores).clamp_(_LEAST_LOG, _MOST_LOG).exp_()


def _tabulate(f: str) -> tuple[Tensor, Tensor]:
    formula = parse_divergence(f)[1]
    v = torch.linspace(-_REACH, _REACH, _CELLS + 1, dtype=torch.float64)
    with torch.enable_grad():
        t = v.exp().requires_grad_()
        # The zero term keeps both derivatives defined where f is piecewise linear.
        value = evaluate(formula, t) + 0 * t**3
        (first,) = torch.autograd.grad(value.sum(), t, create_graph=True)
        (second,) = torch.autograd.grad(first.sum(), t)
    t, value, first = t.detach(), value.detach(), first.detach()
    terms = torch.stack([first, t * first - value])
    slopes = torch.stack([t * second, t * t * second])

    smooth = _WIDTH * (slopes[REAL, 1:] + slopes[REAL, :-1]) / 2
    jumps, noise = first.diff() - smooth, 1e-9 * first[1:].abs().clamp(min=1)
    convex = terms.isfinite().all() and (first.diff() >= -noise).all() and first[-1] > first[0]
    if not convex or not abs(float(evaluate(formula, t.new_ones(1)))) < 1e-9:
        raise ValueError(
            f"f = {f} must be convex, finite and not linear for t from 1e-6 to 1e6, and 0 at t = 1"
        )
    # At a kink f' jumps, and a critic would get no gradient. A logistic step in its place still
    # gives a lower bound on the divergence. For total variation it is the usual tanh(v)/2.
    kinks = jumps > torch.maximum(smooth, noise)
    for jump, at in zip(jumps[kinks], v[:-1][kinks] + _WIDTH / 2, strict=True):
        sizes = torch.stack([jump, jump * at.exp()]).unsqueeze(1)
        rising, falling = torch.sigmoid(2 * (v - at)), torch.sigmoid(2 * (at - v))
        terms += sizes * (rising - (v > at).double())
        slopes += sizes * 2 * rising * falling
    return terms, slopes.clamp(min=0)


def _segments(values: Tensor, device: torch.device) -> list[tuple[Tensor, Tensor]]:
    """For each side, every cell's value at its left end and its rise."""
    return [(row[:-1].float().to(device), row.diff().float().to(device)) for row in values]


def _look_up(segments: tuple[Tensor, Tensor], scores: Tensor) -> Tensor:
    """Linear interpolation. The end cells continue in straight lines."""
    position = (scores + _REACH).div_(_WIDTH)
    cell = position.nan_to_num().clamp_(0, _CELLS - 1).long()
    return position.sub_(cell).mul_(segments[1].take(cell)).add_(segments[0].take(cell))
