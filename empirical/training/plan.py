"""Turn the arguments of `train` into a checked plan."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from analytic.laws.family import resolve_family
from empirical.training.blueprint import Blueprint
from empirical.training.checkpoint import digest, load_runs
from empirical.training.checks import check_modules, check_size
from empirical.training.defaults import resolve, within_reach
from empirical.training.networks.parametric import Activation, normal_grid
from empirical.training.runs import Run
from empirical.training.settings import MODULE, checked_seeds
from empirical.training.state import section, tensors_of
from empirical.training.supplied import checked_supplied
from empirical.training.units import checked_data, choose_units, tamed

_ROLES = ("generator", "critic")


@dataclass(frozen=True, eq=False)
class Plan:
    data: Tensor  # in working units
    blueprint: Blueprint
    seeds: tuple[int, ...]
    starts: dict[int, Run]
    carried: tuple[str, ...]  # the networks that continue from `starts`

    def network(self, role: str, seed: int) -> nn.Module:
        """A network as it is before the first step."""
        if role in self.carried:
            return self.blueprint.restore(role, seed, self.starts[seed].state)
        return self.blueprint.build(role, seed)

    def origin(self) -> dict[str, str]:
        """Digests of the inputs that the settings do not describe."""
        units, supplied = self.blueprint.units, self.blueprint.supplied
        earlier = {
            f"{seed}/{role}/{name}": tensor
            for seed in self.seeds
            for role in self.carried
            for part in (role, f"{role}.attributes")
            for name, tensor in section(self.starts[seed].state, part).items()
        }
        origin = {
            "data": digest({"data": self.data}, [units.centre.tolist(), units.scale.tolist()]),
            "start": digest(earlier),
        }
        for role in supplied.keys() & _ROLES:
            net = self.network(role, self.seeds[0])
            layers = [(type(module).__name__, module.extra_repr()) for module in net.modules()]
            key = f"{role}'s layers or first weights (pass a function that builds it, to seed them)"
            origin[key] = digest(tensors_of(net), layers)
        if "h" in supplied:
            origin["values of h"] = digest({"h": Activation(supplied["h"])(normal_grid(99))})
        return origin


def make_plan(
    data: Any, options: dict[str, Any], seeds: Any, start: Any, keep_critic: bool, units: Any
) -> Plan:
    supplied, plain = checked_supplied(options)
    matrix, shape = checked_data(data, "data")
    starts = _starts(start, options)
    seeds = checked_seeds((starts or (0,)) if seeds is None else seeds)
    if not starts:
        settings, carried = resolve(plain, shape, None), list[str]()
        matrix = tamed(matrix, settings)
        chosen = choose_units(units, matrix, shape, settings.generator)
        if plain.get("generator_rate") is None:
            settings = within_reach(settings, matrix, chosen)
        blueprint = Blueprint(settings, shape, chosen, 1, supplied)
    else:
        earlier = next(iter(starts.values())).blueprint
        if missing := set(seeds) - starts.keys():
            raise ValueError(f"start has no run for seed {min(missing)}; leave seeds out")
        if shape != earlier.shape:
            raise ValueError(f"the samples have shape {shape}, and the start's {earlier.shape}")
        if not (isinstance(units, str) and units == "auto"):
            raise ValueError("a later phase keeps the start's units; give units to the first")
        settings, carried = resolve(plain, shape, earlier.settings), ["generator"]
        critics = {(each.critic, each.critic_widths) for each in (settings, earlier.settings)}
        if keep_critic and settings.critic and len(critics) == 1:
            carried.append("critic")
        supplied = {**earlier.supplied, **supplied}
        if settings.critic != MODULE:
            supplied.pop("critic", None)
        elif "critic" not in supplied:
            raise ValueError("the start had your own critic; pass it again as critic=")
        blueprint = Blueprint(settings, shape, earlier.units, earlier.phase + 1, supplied)
        matrix = tamed(matrix, settings)
    if settings.h and settings.q:
        resolve_family(supplied.get("h", settings.h), "normal").require_moment(settings.q)
    check_size(blueprint, len(seeds))
    check_modules(blueprint, seeds[0])
    return Plan(blueprint.units.working(matrix), blueprint, seeds, starts, tuple(carried))


def _starts(start: Any, options: dict[str, Any]) -> dict[int, Run]:
    if start is None:
        return {}
    if isinstance(start, str | os.PathLike):
        start = load_runs(start, **{name: options.get(name) for name in (*_ROLES, "h")})
    runs = list(start) if isinstance(start, Iterable) else [start]
    if not runs or not all(isinstance(run, Run) for run in runs):
        raise TypeError("start must be what train returned, some of its runs, or a checkpoint")
    if any(run.blueprint is not runs[0].blueprint for run in runs):
        raise ValueError("the runs in start must come from one call of train")
    return {run.seed: run for run in runs}
