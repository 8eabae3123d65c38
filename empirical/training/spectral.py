"""Spectral normalisation (Miyato et al., 2018) of every weight matrix in a critic."""

import torch
from torch import Tensor, nn

from empirical.training.stack import Stack
from empirical.training.state import State, prefixed

_TINY = 1e-12


class SpectralNorm:
    """Makes a stack compute with W/σ(W), where one power iteration a step tracks σ."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        raw = {name: weight for name, weight in stack.weights.items() if weight.ndim > 2}
        self._raw = {name: weight.flatten(2) for name, weight in raw.items()}
        self._unit = {name: matrix.clone() for name, matrix in self._raw.items()}
        # Starting from the exact vectors makes the norm 1 from the first step.
        self._left = {name: _top_vectors(matrix) for name, matrix in self._raw.items()}
        self._right: State = {}
        self._norms: State = {}
        stack.bind({name: unit.view_as(raw[name]) for name, unit in self._unit.items()})

    def state(self) -> State:
        return prefixed("critic.left", self._left)

    def normalise(self, *, iterate: bool) -> None:
        for name, matrix in self._raw.items():
            left = self._left[name]
            right = torch.bmm(left, matrix)
            if iterate:
                image = torch.bmm(right, matrix.mT)
                length = _lengths(image)
                # A zero matrix must not erase the vector, which could then never recover.
                torch.where(length > _TINY, image / length, left, out=left)
                right = torch.bmm(left, matrix)
            self._norms[name] = norm = _lengths(right).clamp_(min=_TINY)
            self._right[name] = right.div_(norm)
            torch.div(matrix, norm, out=self._unit[name])

    def pull_back(self) -> None:
        """Turn gradients with respect to W/σ into gradients with respect to W."""
        for name, unit in self._unit.items():
            gradient = self._stack.gradients[name].flatten(2)
            along = (gradient * unit).sum((1, 2), keepdim=True)
            gradient.addcmul_(along * self._left[name].mT, self._right[name], value=-1)
            gradient.div_(self._norms[name])


def normalise_exactly(net: nn.Module) -> None:
    """Give each trained weight matrix the norm 1."""
    for weight in net.parameters():
        if weight.requires_grad and weight.ndim > 1:
            weight.data /= torch.linalg.matrix_norm(weight.data.flatten(1), 2).clamp(min=_TINY)


def _lengths(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=(1, 2), keepdim=True)


def _top_vectors(matrices: Tensor) -> Tensor:
    each = [torch.linalg.svd(matrix, full_matrices=False).U[:, 0] for matrix in matrices.cpu()]
    return torch.stack(each).unsqueeze(1).to(matrices.device)
