"""Measurements during training, on samples that stay the same from one record to the next."""

from collections.abc import Iterable

import torch
from torch import Tensor

from empirical.training.engine import Engine
from empirical.training.networks.parametric import Affine, Shaped, normal_grid
from empirical.training.objectives.sliced import ascending
from empirical.training.state import State

_POINTS, _IMAGES, _DIRECTIONS = 512, 128, 16
# The last distance picks the sign of θ2 and is the one reported, so it has more points.
_LAST_ON_A_LINE, _LAST = 32, 8


class Monitor:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        blueprint, columns = engine.blueprint, engine.data.shape[1]
        self._count = _POINTS if len(blueprint.shape) == 1 else _IMAGES
        self._real, self._noise = self._sample(self._count)
        source = torch.Generator().manual_seed(1)
        directions = torch.randn(1 if columns == 1 else _DIRECTIONS, columns, generator=source)
        # Distances are in the data's own metric, even where the columns were scaled separately.
        self._unit = float(blueprint.units.scale.max())
        stretch = torch.from_numpy(blueprint.units.scale / self._unit)
        self._directions = self._for_each(torch.nn.functional.normalize(directions) * stretch)

    @torch.no_grad()
    def measure(self, step: int) -> State:
        """One float64 for each member under each name, in the data's units."""
        engine, units = self._engine, self._engine.blueprint.units
        engine.prepare(step)
        for stack in engine.stacks:
            stack.train(False)
        real, fake = self._real, engine.generate(self._noise)
        measured = engine.game.measure(real, fake, units.length) if engine.game else {}
        fakes: Iterable[Tensor] = [fake]
        if step == engine.blueprint.settings.steps:
            times = _LAST_ON_A_LINE if engine.data.shape[1] == 1 else _LAST
            real, noise = self._sample(times * self._count)
            fakes = map(engine.generate, torch.split(noise, self._count, 1))
        measured["distance"] = self._distance(real, fakes)
        if isinstance(net := engine.generator.nets[0], Affine | Shaped):
            measured |= {name: torch.tensor(value) for name, value in net.describe(units).items()}
        for stack in engine.stacks:
            stack.train(True)
        return {name: values.to("cpu", torch.float64) for name, values in measured.items()}

    def _distance(self, real: Tensor, fakes: Iterable[Tensor]) -> Tensor:
        q = self._engine.blueprint.settings.q or 1
        working = self._engine.working
        generated = torch.cat([self._directions @ working(fake).mT for fake in fakes], -1)
        gaps = ascending(generated).sub_(ascending(self._directions[0] @ working(real[0]).mT))
        return self._unit * gaps.double().abs_().pow_(q).mean((1, 2)) ** (1 / q)

    def _sample(self, count: int) -> tuple[Tensor, Tensor]:
        """Data and noise. A single column of data is sorted, so it gives its quantiles."""
        data, source = self._engine.rows, torch.Generator().manual_seed(0)
        noise = torch.randn(count, self._engine.blueprint.settings.latent_dim, generator=source)
        if self._engine.data.shape[1] == 1:
            noise[:, 0] = normal_grid(count)
            rows = (2 * torch.arange(count) + 1) * len(data) // (2 * count)
        else:
            rows = torch.randint(len(data), (count,), generator=source)
        return self._for_each(data[rows.to(data.device)]), self._for_each(noise)

    def _for_each(self, matrix: Tensor) -> Tensor:
        return matrix.to(self._engine.data).expand(len(self._engine.seeds), -1, -1)
