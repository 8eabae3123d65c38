"""Turn the arguments of `train` into a checked plan."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import Tensor, nn

from analytic.arrays import Numbers
from analytic.one_d.free.family import checked_family
from analytic.storage import Location
from empirical.training.blueprint import Blueprint
from empirical.training.checkpoint import digest, holds_a_table, load_runs
from empirical.training.checks import check_modules, check_size
from empirical.training.components import find_components
from empirical.training.dataset import Dataset
from empirical.training.defaults import resolve, table_defaults, within_reach
from empirical.training.networks.parametric import Activation, normal_grid
from empirical.training.runs import Run
from empirical.training.settings import MODULE, checked_seeds
from empirical.training.state import section, tensors_of
from empirical.training.supplied import checked_supplied
from empirical.training.units import choose_units, tamed

_ROLES = ("generator", "critic")
Starts = Mapping[int, Run]


@dataclass(frozen=True, eq=False)
class Plan:
    data: Tensor  # in working units
    blueprint: Blueprint
    seeds: tuple[int, ...]
    starts: Starts
    carried: tuple[str, ...]  # the networks that continue from `starts`

    def network(self, role: str, seed: int) -> nn.Module:
        """A network as it is before the first step."""
        if role in self.carried:
            return self.blueprint.restore(role, seed, self.starts[seed].state)
        return self.blueprint.build(role, seed)

    def origin(self) -> dict[str, str]:
        """Digests of the inputs that the settings do not describe."""
        blueprint = self.blueprint
        units, supplied = blueprint.units, blueprint.supplied
        earlier = {
            f"{seed}/{role}/{name}": tensor
            for seed in self.seeds
            for role in self.carried
            for part in (role, f"{role}.attributes")
            for name, tensor in section(self.starts[seed].state, part).items()
        }
        meaning = [units.centre.tolist(), units.scale.tolist()]
        if blueprint.encoding and blueprint.schema:
            meaning = [blueprint.encoding.to_dict(), blueprint.schema.levels]
        origin = {"data": digest({"data": self.data}, meaning), "start": digest(earlier)}
        for role in supplied.keys() & _ROLES:
            net = self.network(role, self.seeds[0])
            layers = [(type(module).__name__, module.extra_repr()) for module in net.modules()]
            key = f"{role}'s layers or first weights (pass a function that builds it, to seed them)"
            origin[key] = digest(tensors_of(net), layers)
        if "h" in supplied:
            origin["values of h"] = digest({"h": Activation(supplied["h"])(normal_grid(99))})
        return origin


def checked_starts(start: Any, options: Mapping[str, Any]) -> Starts:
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


def should_encode(
    encode: Any, options: Mapping[str, Any], units: Any, starts: Starts, checkpoint: Location | None
) -> bool | None:
    """None leaves it to the data. A run that is continued or resumed goes on as it began."""
    if encode not in (None, True, False):
        raise ValueError(f"encode must be True, False or None, not {encode!r}")
    for run in starts.values():
        if encode not in (None, was_encoded := run.blueprint.encoding is not None):
            raise ValueError("a later phase sees the data as the start did; leave encode out")
        return was_encoded
    needs_numbers = [
        *(name for name in ("h", "centres") if options.get(name) is not None),
        *(role for role in _ROLES if options.get(role) not in (None, "mlp")),
        *(["objective"] if options["objective"] == "direct" else []),
        *([] if isinstance(units, str) and units == "auto" else ["units"]),
    ]
    if encode and needs_numbers:
        raise ValueError(f"an encoded table cannot have that {needs_numbers[0]}; leave it out")
    if encode is None and (needs_numbers or (checkpoint and holds_a_table(checkpoint) is False)):
        return False
    return encode


def make_plan(
    data: Dataset,
    options: dict[str, Any],
    seeds: Any,
    starts: Starts,
    keep_critic: bool,
    units: Any,
) -> Plan:
    supplied, plain = checked_supplied(options)
    matrix, shape, encoding = data.matrix, data.shape, data.encoding
    seeds = checked_seeds((starts or (0,)) if seeds is None else seeds)
    earlier = next((run.blueprint for run in starts.values()), None)
    if earlier:
        _check_later_phase(data, earlier, units)
    presets = table_defaults(encoding, len(matrix), plain) if encoding else {}
    settings = resolve(plain, shape, earlier.settings if earlier else None, presets)
    matrix = matrix if encoding else tamed(matrix, settings)
    if not earlier:
        chosen = choose_units("none" if encoding else units, matrix, shape, settings.generator)
        if plain.get("generator_rate") is None:
            settings = within_reach(settings, matrix, chosen)
        blueprint, carried = Blueprint(settings, shape, chosen, 1, supplied), list[str]()
    else:
        if missing := set(seeds) - starts.keys():
            raise ValueError(f"start has no run for seed {min(missing)}; leave seeds out")
        carried = ["generator"]
        critics = {(each.critic, each.critic_widths) for each in (settings, earlier.settings)}
        if keep_critic and settings.critic and len(critics) == 1:
            carried.append("critic")
        supplied = {**earlier.supplied, **supplied}
        if settings.critic != MODULE:
            supplied.pop("critic", None)
        elif "critic" not in supplied:
            raise ValueError("the start had your own critic; pass it again as critic=")
        blueprint = replace(earlier, settings=settings, phase=earlier.phase + 1, supplied=supplied)
    blueprint = replace(blueprint, schema=data.schema, encoding=encoding)
    if settings.h and settings.q:
        checked_family(supplied.get("h", settings.h), "normal", settings.q)
    check_size(blueprint, len(seeds))
    check_modules(blueprint, seeds[0])
    rows = blueprint.units.working(matrix)
    return Plan(rows, _with_components(blueprint, rows.numpy()), seeds, starts, tuple(carried))


def _check_later_phase(data: Dataset, earlier: Blueprint, units: Any) -> None:
    if data.encoding and earlier.encoding and data.schema and earlier.schema:
        same_levels = data.schema.levels == earlier.schema.levels
        if not (same_levels and data.encoding.outline == earlier.encoding.outline):
            raise ValueError(
                "this table's columns, levels, gaps or point masses differ from the start's, so "
                "its networks do not fit; train on it afresh"
            )
    if data.shape != earlier.shape:
        raise ValueError(f"the samples have shape {data.shape}, and the start's {earlier.shape}")
    if not (isinstance(units, str) and units == "auto"):
        raise ValueError("a later phase keeps the start's units; give units to the first")


def _with_components(blueprint: Blueprint, rows: Numbers) -> Blueprint:
    """A later phase keeps the components, with the weights that they have in its data."""
    if not (wanted := blueprint.settings.components):
        return blueprint
    if blueprint.components:
        components = blueprint.components.weighted_by(rows)
    else:
        groups = blueprint.encoding.groups if blueprint.encoding else np.zeros(0, np.intp)
        components = find_components(rows, groups, wanted, is_table=bool(blueprint.encoding))
    settings = replace(blueprint.settings, components=len(components.weights))
    return replace(blueprint, settings=settings, components=components)
