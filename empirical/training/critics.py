"""A critic's gradients: by autograd for any module, and in closed form for the built-in MLP."""

from collections.abc import Callable

import torch
from torch import Tensor

from empirical.training.networks.mlp import LEAK
from empirical.training.stack import Stack

# A loss, given as its derivative. Scores are (members, n) and slopes are (members, n, size).
Derivative = Callable[[Tensor], Tensor]
_through_leak = torch.ops.aten.leaky_relu_backward.default


class AnyCritic:
    def __init__(self, stack: Stack, shape: tuple[int, ...]) -> None:
        self.stack, self._shape = stack, shape

    def probe(self, points: Tensor, by_score: Derivative) -> tuple[Tensor, Tensor]:
        """The scores, and the loss's gradient with respect to the points."""
        points = points.detach().requires_grad_()
        with torch.enable_grad():
            scores = self._scores(points)
        return scores.detach(), torch.autograd.grad(scores, points, by_score(scores.detach()))[0]

    def differentiate(
        self, points: Tensor, scored: int, by_score: Derivative, by_slope: Derivative
    ) -> None:
        """Set the gradients of a loss on the first points' scores and the others' slopes."""
        with torch.enable_grad():
            scores = self._scores(points[:, :scored])
            total = (scores * by_score(scores.detach())).sum()
            if scored < points.shape[1]:
                between = points[:, scored:].detach().requires_grad_()
                heights = self._scores(between).sum()
                (slopes,) = torch.autograd.grad(heights, between, create_graph=True)
                total = total + (slopes * by_slope(slopes.detach())).sum()
        self.stack.differentiate(total)

    def _scores(self, points: Tensor) -> Tensor:
        return self.stack(points, self._shape).squeeze(-1)


class MlpCritic(AnyCritic):
    """The same gradients with a quarter of the operations.

    The network is piecewise linear. So u·∇D(x) is the output of its linear part at x, applied to
    u, and the gradient of that has the usual form, with u's images in place of the activations.
    One pass down the layers therefore serves the scores and the slopes together.
    """

    def __init__(self, stack: Stack, shape: tuple[int, ...]) -> None:
        super().__init__(stack, shape)
        bound = [parameter.data for parameter in stack.nets[0].parameters()]
        self._matrices, self._biases = bound[::2], [bias.unsqueeze(-1) for bias in bound[1::2]]
        self._transposes = [matrix.mT for matrix in self._matrices]
        gradients = list(stack.gradients.values())
        self._gradients = list(zip(gradients[::2], gradients[1::2], strict=True))

    def probe(self, points: Tensor, by_score: Derivative) -> tuple[Tensor, Tensor]:
        inputs, scores = self._up(points)
        first = self._down(inputs, by_score(scores))[0]
        return scores, torch.bmm(self._transposes[0], first).mT

    def differentiate(
        self, points: Tensor, scored: int, by_score: Derivative, by_slope: Derivative
    ) -> None:
        inputs, scores = self._up(points)
        weights = torch.ones_like(scores)
        weights[:, :scored] = by_score(scores[:, :scored])
        errors = self._down(inputs, weights)
        if scored < points.shape[1]:
            slopes = torch.bmm(self._transposes[0], errors[0][..., scored:])
            image = inputs[0][..., scored:].copy_(by_slope(slopes.mT).mT)
            for matrix, above in zip(self._matrices, inputs[1:], strict=False):
                part = above[..., scored:]
                image = part.copy_(_through_leak(torch.bmm(matrix, image), part, LEAK, True))
        for error, below, (of_matrix, of_bias) in zip(errors, inputs, self._gradients, strict=True):
            torch.bmm(error, below.mT, out=of_matrix)
            torch.sum(error[..., :scored], -1, out=of_bias)

    def _up(self, points: Tensor) -> tuple[list[Tensor], Tensor]:
        """Each layer's input, with the samples along the last axis, and the scores."""
        inputs = [points.mT.clone(memory_format=torch.contiguous_format)]
        for matrix, bias in zip(self._matrices[:-1], self._biases, strict=False):
            linear = torch.baddbmm(bias, matrix, inputs[-1])
            inputs.append(torch.nn.functional.leaky_relu_(linear, LEAK))
        return inputs, torch.baddbmm(self._biases[-1], self._matrices[-1], inputs[-1]).squeeze(1)

    def _down(self, inputs: list[Tensor], weights: Tensor) -> list[Tensor]:
        """The gradient of Σ weights·scores with respect to each layer's linear output."""
        errors = [weights.unsqueeze(1)]
        for transpose, below in zip(self._transposes[:0:-1], inputs[:0:-1], strict=True):
            errors.append(_through_leak(torch.bmm(transpose, errors[-1]), below, LEAK, True))
        return errors[::-1]
