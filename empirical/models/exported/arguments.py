"""The arguments of an exported graph: literals, and references to earlier values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from empirical.models.exported.operators import UnsupportedError

DTYPES = {
    1: torch.uint8,
    2: torch.int8,
    3: torch.int16,
    4: torch.int32,
    5: torch.int64,
    6: torch.float16,
    7: torch.float32,
    8: torch.float64,
    10: torch.complex64,
    11: torch.complex128,
    12: torch.bool,
    13: torch.bfloat16,
}
_LAYOUTS = {7: torch.strided}
_MEMORY_FORMATS = {
    1: torch.contiguous_format,
    2: torch.channels_last,
    3: torch.channels_last_3d,
    4: torch.preserve_format,
}


@dataclass(frozen=True)
class Reference:
    name: str | None


# Every device in a graph stands for the one that the model is on now.
DEVICE = Reference(None)
Values = dict[Reference, Any]


def parse(argument: dict[str, Any]) -> Any:
    """A stored argument is one tag with its value. A plural tag holds a list of the singular."""
    ((tag, value),) = argument.items()
    if tag in _READERS:
        return _READERS[tag](value)
    if tag[:-1] in _READERS:
        return [_READERS[tag[:-1]](each) for each in value]
    raise UnsupportedError(f"it has an argument of kind {tag[:40]!r}, which is not plain data")


def listed(table: dict[int, Any], what: str, code: int) -> Any:
    if code not in table:
        raise UnsupportedError(f"it uses an unusual {what} (number {int(code)})")
    return table[code]


_READERS: dict[str, Callable[[Any], Any]] = {
    "as_none": lambda _: None,
    "as_bool": bool,
    "as_int": int,
    "as_float": float,
    "as_string": str,
    "as_complex": lambda parts: complex(float(parts["real"]), float(parts["imag"])),
    "as_name": lambda name: Reference(str(name)),
    "as_tensor": lambda tensor: Reference(str(tensor["name"])),
    "as_optional_tensor": parse,
    "as_sym_bool": parse,
    "as_sym_int": parse,
    "as_sym_float": parse,
    "as_device": lambda _: DEVICE,
    "as_scalar_type": lambda code: listed(DTYPES, "dtype", code),
    "as_layout": lambda code: listed(_LAYOUTS, "tensor layout", code),
    "as_memory_format": lambda code: listed(_MEMORY_FORMATS, "memory format", code),
}


def references(argument: Any) -> Iterator[Reference]:
    if isinstance(argument, Reference):
        yield argument
    elif isinstance(argument, list):
        for each in argument:
            yield from references(each)


def fill(argument: Any, values: Values) -> Any:
    if isinstance(argument, list):
        return [fill(each, values) for each in argument]
    return values[argument] if isinstance(argument, Reference) else argument


def bind(pattern: Any, result: Any, values: Values) -> None:
    """The reverse of `fill`: store each part of a result under its name."""
    if isinstance(pattern, Reference):
        values[pattern] = result
    elif isinstance(pattern, list):
        for each, part in zip(pattern, result, strict=True):
            bind(each, part, values)
