"""A network from `analytic.solve_relu` as a PyTorch module."""

import torch
from torch import nn

from analytic import ReluFit


def relu_module(network: ReluFit) -> nn.Sequential:
    """Linear, ReLU and Linear layers with the network's weights. It maps (n, 1) noise to (n, 1).

    It computes in float64, and converts its input: the two large weights of a steep ramp nearly
    cancel. Where there is no such ramp, `.float()` loses nothing.

    Example:
        >>> from analytic import solve_relu
        >>> module = relu_module(solve_relu([-1, 1], units=2))
        >>> round(module(torch.tensor([[0.5]])).item(), 5)
        1.0
    """
    if not isinstance(network, ReluFit):
        raise TypeError(f"network must come from solve_relu, not be a {type(network).__name__}")
    hidden = _layer(network.hidden_weights[:, None].tolist(), network.hidden_biases.tolist())
    output = _layer([network.output_weights.tolist()], [network.output_bias])
    return _Converting(hidden, nn.ReLU(), output)


class _Converting(nn.Sequential):
    def forward(self, noise: torch.Tensor) -> torch.Tensor:
        return super().forward(noise.to(next(self.parameters()).dtype))  # type: ignore[no-untyped-call]


def _layer(weight: list[list[float]], bias: list[float]) -> nn.Linear:
    # On the meta device its own start draws no random numbers.
    layer = nn.Linear(len(weight[0]), len(bias), device="meta")
    layer.weight, layer.bias = (
        nn.Parameter(torch.tensor(x, dtype=torch.float64)) for x in (weight, bias)
    )
    return layer
