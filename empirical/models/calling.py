"""Any model as a function from one NumPy matrix to another."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.inputs import real_array
from empirical.models.kinds import HOW_TO_EXPORT, STATE_DICT
from empirical.models.loading import load_model
from empirical.randomness import seeded

# Batches are multiples of the least, so that batch statistics never come from a few leftovers.
_LEAST_BATCH, _MOST_BATCH = 256, 8192
_NUMBERS_IN_A_BATCH = 2**18

Form = Callable[[Floats], Any]


@dataclass
class Caller:
    """Offers a model each form of input in turn, and keeps to the first that it takes."""

    model: Any
    role: str
    forms: Iterable[Form]
    width: int | None = None  # of its input, as far as that can be told
    width_is_certain: bool = False
    batch_sizes: tuple[int, int | None] = (1, None)
    shape: tuple[int, ...] = (-1,)  # of one output, once a batch has shown it
    _form: Form | None = None

    def batches(self, n: int, rows: Callable[[int, int], Floats], hint: str) -> Iterator[Numbers]:
        """n rows of output in all. `rows(start, size)` must supply the input, even beyond n."""
        done, size = 0, _LEAST_BATCH
        least, most = self.batch_sizes
        while done < n:
            size = min(size, math.ceil((n - done) / _LEAST_BATCH) * _LEAST_BATCH)
            size = max(min(size, most or size), least)
            output = self._matrix(self._call(rows(done, size), hint), size)
            yield output[: n - done]
            done += size
            fitting = min(_NUMBERS_IN_A_BATCH // output.shape[1], _MOST_BATCH)
            size = max(fitting // _LEAST_BATCH, 1) * _LEAST_BATCH

    def _call(self, rows: Floats, hint: str) -> Any:
        if self._form:
            return self.model(self._form(rows))
        failures: dict[str, Exception] = {}
        for form in self.forms:
            given = form(rows.copy())
            try:
                output = self.model(given)
            except Exception as error:
                failures.setdefault(f"a {given.dtype} {type(given).__name__}", error)
            else:
                self._form = form
                return output
        said = [f"given {kind}, {error!r}" for kind, error in failures.items()]
        raise ValueError(
            f"the {self.role} failed on input of shape {rows.shape}: {'; '.join(said[:2])}. {hint}"
        ) from next(iter(failures.values()))

    def _matrix(self, output: Any, size: int) -> Numbers:
        if isinstance(output, tuple | list | Mapping) and len(output) == 1:
            (output,) = output.values() if isinstance(output, Mapping) else output
        if isinstance(output, tuple | Mapping):
            raise TypeError(
                f"the {self.role} returns a {type(output).__name__} of {len(output)}; "
                "wrap it so that it returns one array"
            )
        array = real_array(output, f"the {self.role}'s output")
        if size > 1 and array.shape[:1] != (size,):
            raise ValueError(
                f"the {self.role} returned shape {array.shape} for {size} inputs; "
                "it must return one row for each"
            )
        self.shape = array.shape[1:] if array.shape[:1] == (size,) else array.shape
        # A model may write its next batch into the same memory.
        return array.reshape(size, -1).copy()


@contextmanager
def borrowed(model: Any, role: str, seed: int) -> Iterator[Caller]:
    """Seeds every global source of randomness, and on leaving restores those and the model.

    Threads take turns, so several may borrow one model.
    """
    if isinstance(model, str | PathLike):
        model = load_model(model)
    if isinstance(model, Mapping):
        raise TypeError(f"the {role} is {STATE_DICT}. {HOW_TO_EXPORT}")
    if isinstance(model, type) or not callable(model):
        what = "a class" if isinstance(model, type) else f"of type {type(model).__name__}"
        raise TypeError(f"the {role} is {what}; pass a module, an exported program or a function")
    with ExitStack() as stack:
        caller = Caller(model, role, [np.asarray])
        # Nothing can be a torch model unless PyTorch has been imported.
        if sys.modules.get("torch"):
            _prepare_for_torch(caller, seed, stack)
        else:
            stack.enter_context(seeded(seed))
        declared = getattr(getattr(model, "__self__", model), "latent_dim", None)
        if isinstance(declared, int | np.integer) and not caller.width_is_certain:
            caller.width = int(declared)
        yield caller


def _prepare_for_torch(caller: Caller, seed: int, stack: ExitStack) -> None:
    import torch

    from empirical.models import preserving, tensors

    # This also takes the turn, which must come before the model is looked at.
    stack.enter_context(seeded(seed))
    if isinstance(caller.model, torch.export.ExportedProgram):
        caller.model = caller.model.module()
    stack.enter_context(torch.no_grad())
    module = tensors.module_of(caller.model)
    if module is None:
        called = stack.enter_context(preserving.restoring_whatever_runs())
        caller.forms = chain(caller.forms, tensors.guessed_forms(called))
        return
    stack.enter_context(preserving.in_eval_mode(module))
    stack.enter_context(seeded(seed, tensors.example_of(module).device))
    caller.forms, caller.width = tensors.tensor_forms(module), tensors.first_width(module)
    if signature := tensors.signature_of(module):
        caller.width, caller.width_is_certain = math.prod(signature.shape), True
        caller.batch_sizes = signature.batch_sizes
    if tensors.is_exported_module(module):
        caller.model = partial(tensors.call_exported, module)
