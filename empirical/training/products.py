"""Stacked matrix products on a CPU, by whichever of PyTorch's two libraries is faster."""

import torch
from torch import Tensor

# Below this many rows, columns or terms, oneDNN's set-up takes back what its kernels gain.
_LARGE = 128


def suits_onednn(matrices: list[Tensor]) -> bool:
    """`torch.bmm` calls MKL, which runs at half of oneDNN's speed on AMD's AVX-512 processors."""
    return (
        any(matrix.is_cpu and min(matrix.shape[1:]) >= _LARGE for matrix in matrices)
        and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
    )


def bmm(left: Tensor, right: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`torch.bmm`, through oneDNN where the matrices are large. No gradient passes through it."""
    if min(*left.shape[1:], right.shape[2]) < _LARGE:
        return torch.bmm(left, right, out=out)
    out = left.new_empty(*left.shape[:2], right.shape[2]) if out is None else out
    # The dense form of oneDNN's linear layer. It is slow on a matrix with gaps between its rows.
    linear = torch.ops.mkldnn._linear_pointwise
    weights = right.mT if right.mT.is_contiguous() else right.contiguous().mT
    for member, result in enumerate(out):
        result.copy_(linear(left[member], weights[member], None, "none", [], ""))
    return out


def baddbmm(bias: Tensor, left: Tensor, right: Tensor, *, out: Tensor) -> Tensor:
    return bmm(left, right, out=out).add_(bias)
