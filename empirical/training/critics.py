"""A critic's gradients: by autograd for any module, and in closed form for the built-in MLP."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from empirical.training import products
from empirical.training.networks.mlp import LEAK
from empirical.training.stack import Stack

# A loss, given as its derivative. Scores are (members, n) and slopes are (members, n, size).
Derivative = Callable[[Tensor], Tensor]
_through_leak = torch.ops.aten.leaky_relu_backward.grad_input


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


class _Workspace:
    """Each layer's input and error for n points, with the points along the last axis.

    Reusing them spares a step its page faults, and the making of their views.
    """

    def __init__(self, matrices: list[Tensor], count: int, scored: int) -> None:
        self.inputs, self.errors = (
            [matrix.new_empty(len(matrix), matrix.shape[axis], count) for matrix in matrices]
            for axis in (2, 1)
        )
        self.scores = torch.empty_like(self.errors[-1])
        self.errors[-1].fill_(1)
        self.transposed_inputs = [each.mT for each in self.inputs]
        self.penalised_inputs = [each[..., scored:] for each in self.inputs]
        self.scored_errors = [each[..., :scored] for each in self.errors]


class MlpCritic(AnyCritic):
    """The same gradients with a fraction of the operations.

    The network is piecewise linear. So u·∇D(x) is the output of its linear part at x, applied to
    u, and the gradient of that has the usual form, with u's images in place of the activations.
    One pass down the layers therefore serves the scores and the slopes together.
    """

    def __init__(self, stack: Stack, shape: tuple[int, ...]) -> None:
        super().__init__(stack, shape)
        bound = [parameter.data for parameter in stack.nets[0].parameters()]
        self._matrices, self._biases = bound[::2], [bias.unsqueeze(-1) for bias in bound[1::2]]
        self._transposes = [matrix.mT for matrix in self._matrices]
        self._gradients = list(stack.gradients.values())
        self._products: Any = products if products.suits_onednn(self._matrices) else torch
        self._workspace = cache(partial(_Workspace, self._matrices))

    def probe(self, points: Tensor, by_score: Derivative) -> tuple[Tensor, Tensor]:
        work = self._up_and_down(points, points.shape[1], by_score)
        return work.scores[:, 0].clone(), self._products.bmm(self._transposes[0], work.errors[0]).mT

    def differentiate(
        self, points: Tensor, scored: int, by_score: Derivative, by_slope: Derivative
    ) -> None:
        work = self._up_and_down(points, scored, by_score)
        if scored < points.shape[1]:
            slopes = self._products.bmm(self._transposes[0], work.errors[0][..., scored:])
            images = work.penalised_inputs
            images[0].copy_(by_slope(slopes.mT).mT)
            for layer, matrix in enumerate(self._matrices[:-1]):
                above = images[layer + 1]
                _through_leak(
                    self._products.bmm(matrix, images[layer]), above, LEAK, True, grad_input=above
                )
        for layer, error in enumerate(work.errors):
            gradient = self._gradients[2 * layer]
            if gradient.shape[2] > 1:
                self._products.bmm(error, work.transposed_inputs[layer], out=gradient)
            else:
                # As a column, this product would round differently for one member than for many.
                self._products.bmm(
                    work.inputs[layer], error.mT, out=gradient.view(len(gradient), 1, -1)
                )
            torch.sum(work.scored_errors[layer], -1, out=self._gradients[2 * layer + 1])

    def _up_and_down(self, points: Tensor, scored: int, by_score: Derivative) -> _Workspace:
        """An error is a gradient with respect to a layer's linear output.

        It is that of the loss at the scored points, and that of the score itself at the others.
        """
        work = self._workspace(points.shape[1], scored)
        inputs, errors = work.inputs, work.errors
        work.transposed_inputs[0].copy_(points)
        for layer, output in enumerate([*inputs[1:], work.scores]):
            self._products.baddbmm(
                self._biases[layer], self._matrices[layer], inputs[layer], out=output
            )
            if output is not work.scores:
                torch.nn.functional.leaky_relu_(output, LEAK)
        work.scored_errors[-1][:, 0] = by_score(work.scores[:, 0, :scored])
        for layer in range(len(errors) - 1, 0, -1):
            below = self._products.bmm(
                self._transposes[layer], errors[layer], out=errors[layer - 1]
            )
            _through_leak(below, inputs[layer], LEAK, True, grad_input=below)
        return work
