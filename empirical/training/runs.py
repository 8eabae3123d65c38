"""The results of training."""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import torch

from analytic.arrays import Numbers, Result, Seed
from analytic.inputs import whole_number
from analytic.storage import JsonFormat
from empirical.randomness import seeded
from empirical.training.blueprint import Blueprint
from empirical.training.networks.conditional import Conditional, ConditionalCritic
from empirical.training.networks.exported import Critic, Generator
from empirical.training.networks.parametric import Parametric
from empirical.training.report import describe_runs
from empirical.training.settings import MODULE, PARAMETRIC, Settings
from empirical.training.spectral import normalise_exactly
from empirical.training.state import State, section
from empirical.training.tables.modules import TableCritic, TableGenerator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REPORT = JsonFormat("wgan-theory/training", 1, "training report")
# For `still_moving`. The gap is in working units, which are about the data's spread.
_GOOD_SHARE, _SIZEABLE_GAP = 0.25, 0.25


def _cached(method: Callable[[Any], Result]) -> cached_property[Result]:
    """Without Python 3.11's lock, which one thread would hold while another holds `seeded`'s."""
    unlocked = cached_property(method)
    vars(unlocked)["lock"] = nullcontext()
    return unlocked


@dataclass(frozen=True, eq=False)
class Run:
    """One seed's result. Its networks are on the CPU, in evaluation mode and the data's units."""

    seed: int
    step: int
    diverged_at: int | None  # then the networks are those of the record before
    blueprint: Blueprint = field(repr=False)
    state: State = field(repr=False)

    @property
    def settings(self) -> Settings:
        return self.blueprint.settings

    @property
    def diverged(self) -> bool:
        return self.diverged_at is not None

    @_cached
    def generator(self) -> Generator | TableGenerator:
        plan, latent_dim = self.blueprint, self.settings.latent_dim
        net = plan.restore("generator", self.seed, self.state)
        if plan.components:
            net = Conditional(net, plan.components)
            if plan.encoding:
                with torch.autocast("cpu", enabled=False):
                    return TableGenerator(net, plan.encoding, latent_dim)
        return Generator(net, plan.units, plan.shape, latent_dim)

    @_cached
    def critic(self) -> Critic | TableCritic | None:
        """A Wasserstein potential, or for f-GANs an estimate of log(data/generator) density."""
        plan, settings = self.blueprint, self.settings
        if (game := settings.game) is None:
            return None
        if settings.critic == MODULE and "critic" not in plan.supplied:
            raise ValueError("this run had your own critic; pass it to load_runs as critic=")
        net = plan.restore("critic", self.seed, self.state)
        if game.is_normalised:
            normalise_exactly(net)
        net = ConditionalCritic(net, plan.components) if plan.components else net
        gain = game.gain(settings, self.step) * (plan.units.length if game.is_potential else 1)
        if plan.encoding:
            return TableCritic(net, plan.encoding, gain)
        return Critic(net, plan.units, plan.shape, gain, flat=settings.critic == "mlp")

    @_cached
    def history(self) -> Mapping[str, Numbers]:
        """Arrays with an entry for each recorded "step". They are NaN once a run has diverged."""
        steps = [step for step in self.settings.recorded_steps if step <= self.step]
        series = sorted(section(self.state, "history").items())
        return _frozen({"step": steps} | {name: rows[: len(steps)] for name, rows in series})

    @_cached
    def parameters(self) -> Mapping[str, Numbers]:
        """The thetas with h; mean and theta if linear; centres and sigma of a mixture."""
        if self.settings.generator not in PARAMETRIC:
            return _frozen({})
        return _frozen(cast(Parametric, self.generator.net).describe(self.blueprint.units))

    @property
    def theta1(self) -> float | None:
        return float(self.parameters["theta1"]) if self.settings.h else None

    @property
    def theta2(self) -> float | None:
        return float(self.parameters["theta2"]) if self.settings.h else None

    @property
    def distance(self) -> float:
        """The last measured (sliced) Wasserstein distance to the data, or NaN after diverging."""
        return float(self.history["distance"][-1])

    @property
    def still_moving(self) -> bool:
        """Whether only the end of the steps stopped it, so that more of them would come nearer.

        Late in the run its distance fell at every record. At that pace for each unit of learning
        rate, a second run would gain a good share of the first's gain, or close a sizeable gap.
        """
        # The last distance is measured on other samples.
        steps, distances = self.history["step"][:-1], self.history["distance"][:-1]
        late = max(len(steps) // 4, 3)
        if self.diverged or len(steps) < late or not (np.diff(distances[-late:]) < 0).all():
            return False
        rates = [self.settings.rate_share(step) for step in (steps[:-1] + steps[1:]) / 2]
        travel = np.diff(steps) * rates
        late_pace = (distances[-late] - distances[-1]) / travel[1 - late :].sum()
        gap = max(distances[-1], _SIZEABLE_GAP * self.blueprint.units.scale.max())
        gain = distances.max() - distances[-1]
        return bool(late_pace * travel.sum() > min(_GOOD_SHARE * gain, gap))

    def sample(self, n: int, rng: Seed = None) -> Any:
        """n samples in the data's own form.

        That is a frame with the data's columns and types if it had named columns: a pandas frame
        if it was one, and otherwise a polars frame. For any other data it is a NumPy array.
        """
        parts, schema = list(self.batches(n, rng)), self.blueprint.schema
        samples = np.concatenate(parts)
        return schema.frame(samples.T) if schema else samples

    def batches(self, n: int, rng: Seed = None) -> Iterator[Numbers]:
        """The same samples a few at a time, as arrays. A table's cells are a `Table`'s values."""
        n, source = whole_number(n, "n", 1), np.random.default_rng(rng)
        device = next(self.generator.buffers()).device
        # A user's module may add noise of its own.
        own = self.settings.generator == MODULE
        size = min(max(2**20 // math.prod(self.blueprint.shape), 1), 2**14)
        for first in range(0, n, size):
            shape = min(size, n - first), self.settings.latent_dim
            noise = torch.from_numpy(source.standard_normal(shape)).to(device)
            randomness = seeded(int(source.integers(2**63)), device) if own else nullcontext()
            with randomness, torch.no_grad(), torch.autocast(device.type, enabled=False):
                rows = self.generator(noise).numpy(force=True)
            yield rows

    def to_dict(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "step": self.step,
            "diverged": self.diverged,
            "diverged_at": self.diverged_at,
            "still_moving": self.still_moving,
            "distance": _plain(np.array(self.distance)),
            **{name: _plain(values) for name, values in self.parameters.items()},
            "history": {name: _plain(values) for name, values in self.history.items()},
        }

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        return Runs([self]).plot(path)

    def __str__(self) -> str:
        return describe_runs([self])

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the cached read-only mappings, which cannot be sent to another process."""
        return Run, (self.seed, self.step, self.diverged_at, self.blueprint, self.state)


class Runs(tuple[Run, ...]):
    """One run for each seed, in the order given."""

    summary = ""  # what was read, if the data was a file or a table
    notes: tuple[str, ...] = ()  # what was left out of it or interpreted

    def to_dict(self) -> dict[str, Any]:
        runs = [run.to_dict() for run in self]
        return _REPORT.stamped({"settings": asdict(self[0].settings), "runs": runs})

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw every series of the histories, with a line for each seed."""
        from empirical.training.plot import plot_histories

        return plot_histories(self, path)

    def __str__(self) -> str:
        return describe_runs(self)


def _frozen(entries: Mapping[str, Any]) -> Mapping[str, Numbers]:
    arrays = {name: np.asarray(values).copy() for name, values in entries.items()}
    for array in arrays.values():
        array.flags.writeable = False
    return MappingProxyType(arrays)


def _plain(values: Numbers) -> Any:
    """Lists for strict JSON, with None for what is not finite."""
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
