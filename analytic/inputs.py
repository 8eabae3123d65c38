"""Checks that turn a caller's data and weights into arrays, without copying or changing them."""

from typing import Any, NoReturn

import numpy as np

from analytic.arrays import CHUNK, Numbers, chunks

# Beyond this a squared distance overflows.
LARGEST_VALUE = 1e150


def real_array(data: Any, name: str) -> Numbers:
    """View a list, array, data frame or tensor as an array of real numbers."""
    if hasattr(type(data), "detach"):
        tensor = data.detach().cpu()
        # NumPy has no bfloat16 or float8.
        data = tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor
    elif hasattr(type(data), "filled") and data.mask.any():
        raise ValueError(f"{name} has masked entries; drop them first, with .compressed()")
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} has rows of unequal length; pass a flat list") from error
    if array.dtype.kind == "O" and hasattr(type(data), "columns"):
        # A data frame with nullable or mixed numeric columns converts only column by column.
        names = getattr(data, "column_names", data.columns)  # Arrow's, or else polars'
        pairs = data.items() if hasattr(type(data), "items") else ((n, data[n]) for n in names)
        array = np.column_stack([real_array(c, f"column {n!r} of {name}") for n, c in pairs])
    if array.dtype.kind == "c":
        raise TypeError(f"{name} is complex; pass its real part or its modulus")
    if array.dtype.kind not in "biuf":
        kind = {"O": "Python objects", "U": "text", "S": "text"}.get(array.dtype.kind, array.dtype)
        raise TypeError(f"{name} must hold real numbers, not {kind}; convert it to floats first")
    if array.size == 0:
        raise ValueError(f"{name} is empty; at least one value is needed")
    return array


def vector(data: Any, name: str, remedy: str) -> Numbers:
    """As `real_array`, for shapes (n,), (n, 1) and (1, n)."""
    return as_vector(real_array(data, name), name, remedy)


def as_vector(array: Numbers, name: str, remedy: str) -> Numbers:
    if array.ndim == 1:
        return array
    if array.ndim == 0:
        raise ValueError(f"{name} is a single number; pass a list or an array")
    if array.size != max(array.shape):
        raise ValueError(f"{name} has shape {array.shape}; {remedy}")
    return array.reshape(-1)


def sample_matrix(data: Any, name: str) -> Numbers:
    """As `real_array`, with one flattened sample in each row. A vector is n samples in 1-D."""
    return as_matrix(real_array(data, name), name)


def as_matrix(array: Numbers, name: str) -> Numbers:
    if array.ndim == 0:
        raise ValueError(f"{name} is a single number; pass a list or an array")
    return array.reshape(len(array), -1)


def matched(sample: Any, other: Any) -> Any:
    """A sample with its columns in the order of the other's, where both have the same names."""
    own, wanted = ([*getattr(side, "columns", ())] for side in (sample, other))
    if own != wanted and len(own) == len({*wanted}) == len(wanted) and {*own} == {*wanted}:
        return sample[wanted]
    shapes = [tuple(getattr(side, "shape", ()))[1:] for side in (sample, other)]
    first, second = ([length for length in shape if length != 1] for shape in shapes)
    if min(len(first), len(second)) > 1 and first != second:
        raise ValueError(
            f"the samples have shapes {shapes[0]} and {shapes[1]}; give both one layout, such as "
            "channels first"
        )
    return sample


def require_finite(matrix: Numbers, name: str, first: int = 0) -> None:
    """Refuse a vector or matrix with NaN, infinity or a value whose square overflows."""
    if not (float(matrix.min()) >= -LARGEST_VALUE and float(matrix.max()) <= LARGEST_VALUE):
        refuse_values(matrix, name, first)


def whole_number(value: Any, name: str, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    if most is not None and value > most:
        raise ValueError(f"{name} is {value}; the limit is {most}")
    return int(value)


def checked_weights(weights: Any, length: int) -> Numbers | None:
    """One finite, non-negative weight for each value, not all of them zero."""
    if weights is None:
        return None
    array = paired_weights(real_array(weights, "weights"), length)
    require_some_weight(weight_range(array)[1])
    return array


def paired_weights(weights: Numbers, length: int) -> Numbers:
    """The weights as a vector of this length. Their values are not looked at."""
    array = as_vector(weights, "weights", "pass one weight for each value")
    if len(array) != length:
        raise ValueError(f"there are {len(array)} weights for {length} values; pass one for each")
    return array


def weight_range(weights: Numbers, first: int = 0) -> tuple[float, float]:
    """The least and the greatest weight. A message counts the rows from the index `first`."""
    smallest, largest = weights.min(), weights.max()
    if not (smallest >= 0 and largest < np.inf):
        index = int(np.argmin((weights >= 0) & (weights < np.inf)))
        raise ValueError(
            f"the weight in {_row(first + index)} is {weights[index]}; weights must be finite "
            "and 0 or more"
        )
    return float(smallest), float(largest)


def require_some_weight(largest: float) -> None:
    if largest == 0:
        raise ValueError("all weights are zero; at least one must be positive")


def checked_order(q: Any) -> int:
    if isinstance(q, bool | np.ndarray) or q not in (1, 2):
        raise ValueError(f"q must be 1 or 2, not {q!r}")
    return int(q)


def refuse_values(values: Numbers, name: str = "data", first: int = 0) -> NoReturn:
    """Name the first value that is NaN, infinite or too large. Call it once one has been seen."""
    rows = values.reshape(len(values), -1)
    for part in chunks(len(rows), max(CHUNK // rows.shape[1], 1)):
        bad = ~(np.abs(rows[part].astype(np.float64)) <= LARGEST_VALUE)
        if bad.any():
            row, column = divmod(int(bad.argmax()), rows.shape[1])
            break
    value = rows[part][row, column]
    where = _row(first + part.start + row) + f", column {column + 1}" * (rows.shape[1] > 1)
    if np.isfinite(value):
        raise ValueError(
            f"{name} has {value:g} in {where}, beyond the limit of {LARGEST_VALUE:g}; "
            "remove it or rescale the data"
        )
    kind = "NaN" if np.isnan(value) else "infinity"
    raise ValueError(f"{name} has {kind} in {where}; remove or replace such values")


def _row(index: int) -> str:
    return f"row {index + 1} (index {index})"
