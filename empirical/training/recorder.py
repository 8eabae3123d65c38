"""Take a record: measure the members, notice those that diverge, and call the user's callback."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from analytic.formulas.parameters import PARAMETERS
from analytic.inputs import real_array
from empirical.training.engine import Engine
from empirical.training.monitor import Monitor
from empirical.training.runs import Run
from empirical.training.snapshot import DIVERGED, HEALTHY, Snapshot
from empirical.training.state import State, prefixed, section

Callback = Callable[[Run], Mapping[str, Any] | None]
_BUILT_IN = ("step", "distance", "divergence", "slope", "penalty", "theta1", "theta2", *PARAMETERS)
# A member has diverged once it is this many times further from the data than it began, or than
# the data's spread if that is more.
_RUNAWAY = 1e3


class Recorder:
    def __init__(self, engine: Engine, callback: Callback | None, latest: Snapshot | None) -> None:
        self._engine, self._callback, self._monitor = engine, callback, Monitor(engine)
        self._steps = engine.blueprint.settings.recorded_steps
        self._spread = float(engine.data.std()) * engine.blueprint.units.scale.max()
        healthy = torch.full((len(engine.seeds),), HEALTHY)
        self.latest = latest or Snapshot(-1, self._copy() | {DIVERGED: healthy})

    @property
    def all_diverged(self) -> bool:
        return bool((self.latest.tensors[DIVERGED] != HEALTHY).all())

    def record(self, step: int) -> None:
        if self.all_diverged:
            self.latest = Snapshot(step, self.latest.tensors)
            return
        # Measuring comes first, since a user's module may change as it runs.
        measured = self._monitor.measure(step)
        before, state = self.latest.tensors, self._copy()
        distance = measured["distance"]
        first = before["history/distance"][:, 0] if step else distance
        healthy = distance <= _RUNAWAY * first.clamp(min=self._spread)
        for stack in self._engine.stacks:
            healthy &= stack.finite().cpu()
        was_healthy = before[DIVERGED] == HEALTHY
        healthy &= was_healthy
        if not healthy.all():
            for name, rows in state.items():
                if name in before and before[name].shape == rows.shape:
                    rows[~healthy] = before[name][~healthy].to(rows.dtype)
        state[DIVERGED] = torch.where(was_healthy & ~healthy, step, before[DIVERGED])
        # The history is shared with earlier snapshots, which do not look this far along it.
        history = prefixed("history", section(before, "history"))
        snapshot, place = Snapshot(step, history | state), self._steps.index(step)
        for name, values in measured.items():
            self._series(snapshot.tensors, name, values[0])[healthy, place] = values[healthy]
        if self._callback:
            for member in healthy.nonzero().flatten().tolist():
                run = snapshot.run(self._engine.blueprint, self._engine.seeds[member], member)
                for name, value in _checked_metrics(self._callback(run)).items():
                    self._series(snapshot.tensors, name, value)[member, place] = value
        self.latest = snapshot

    def _copy(self) -> State:
        return {name: rows.to("cpu", copy=True) for name, rows in self._engine.state().items()}

    def _series(self, tensors: State, name: str, value: Tensor) -> Tensor:
        shape = (len(self._engine.seeds), len(self._steps), *value.shape)
        if (key := f"history/{name}") not in tensors:
            tensors[key] = torch.full(shape, torch.nan, dtype=torch.float64)
        if tensors[key].shape != shape:
            raise ValueError(f"the callback's {name!r} changed shape; keep it the same throughout")
        return tensors[key]


def _checked_metrics(metrics: Any) -> State:
    if metrics is None:
        return {}
    if not isinstance(metrics, Mapping) or not all(isinstance(name, str) for name in metrics):
        raise TypeError("the callback must return None, or a dict from names to numbers or arrays")
    for name in metrics.keys() & _BUILT_IN:
        raise ValueError(f"the history has its own {name!r}; give the callback's another name")
    return {
        name: torch.from_numpy(real_array(value, f"the callback's {name!r}").astype(np.float64))
        for name, value in metrics.items()
    }
