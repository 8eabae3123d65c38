"""Measurements during training, on samples that stay the same from one record to the next."""

import torch

from empirical.training.blueprint import State
from empirical.training.engine import Engine
from empirical.training.networks.parametric import Affine, normal_grid
from empirical.training.objectives.direct import sorted_gaps

_POINTS, _IMAGES, _DIRECTIONS = 512, 128, 16


class Monitor:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        data, blueprint = engine.data, engine.blueprint
        count = _POINTS if len(blueprint.shape) == 1 else _IMAGES
        source = torch.Generator().manual_seed(0)
        noise = torch.randn(count, blueprint.settings.latent_dim, generator=source)
        if data.shape[1] == 1:
            noise[:, 0] = normal_grid(count)
            rows = (2 * torch.arange(count) + 1) * len(data) // (2 * count)
            directions = torch.ones(1, 1)
        else:
            rows = torch.randint(len(data), (count,), generator=source)
            directions = torch.randn(_DIRECTIONS, data.shape[1], generator=source)
        # Distances are in the data's own metric, even where the columns were scaled separately.
        self._unit = float(blueprint.units.scale.max())
        stretch = torch.from_numpy(blueprint.units.scale / self._unit).float()
        directions = torch.nn.functional.normalize(directions, dim=1) * stretch
        self._real, self._noise, self._directions = (
            tensor.to(data).expand(len(engine.seeds), -1, -1)
            for tensor in (data[rows.to(data.device)], noise, directions)
        )

    @torch.no_grad()
    def measure(self, step: int) -> State:
        """One float64 for each member under each name, in the data's units."""
        engine, q = self._engine, self._engine.blueprint.settings.q or 1
        engine.prepare(step)
        for stack in engine.stacks:
            stack.train(False)
        fake = engine.generate(self._noise)
        gaps, _ = sorted_gaps(self._real, fake, self._directions)
        measured = {"distance": self._unit * gaps.double().abs().pow(q).mean((1, 2)) ** (1 / q)}
        measured |= engine.objective.measure(self._real, fake, engine.blueprint.units.length)
        if isinstance(net := engine.generator.nets[0], Affine):
            measured |= {
                k: torch.tensor(v) for k, v in net.describe(engine.blueprint.units).items()
            }
        for stack in engine.stacks:
            stack.train(True)
        return {name: values.to("cpu", torch.float64) for name, values in measured.items()}
