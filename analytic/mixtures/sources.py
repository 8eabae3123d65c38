"""Centres as a user gives them to a command: a file, a named layout or numbers in line."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.files import FileMatrix, read_matrix
from analytic.files.names import listed, name_key, quoted
from analytic.mixtures.centres import MAX_CENTRES, points
from analytic.mixtures.layouts import cross, grid, ring

MAX_DIMENSION = 100_000
_LAYOUTS: dict[str, tuple[Callable[..., Floats], tuple[type, ...], int]] = {
    # Each with its arguments' types, and the limit on the first of them.
    "ring": (ring, (int, float), MAX_CENTRES),
    "grid": (grid, (int, float), int(MAX_CENTRES**0.5)),
    "cross": (cross, (float,), 10**150),
}
_FORMS = "a file, a layout (cross, ring:8, ring:8,2 or grid:5) or numbers such as '0,0; 1,0; 0,1'"
_NAMED = re.compile(r"(ring|grid|cross)(?:\s*[:(]([^()]*)\)?)?", re.IGNORECASE)
_NEXT_ROW = re.compile(r"[;\n]|[)\]][\s,]*[(\[]")
_INLINE = re.compile(r"[-+\d.eE,;()\[\]\s]+")
_WEIGHT_OR_WIDTH = re.compile(
    r"((mix(ing|ture)?|mode|component)[ _]?)?(weight|prob(ability|abilities)?|proportion|share"
    r"|prior|fraction|count|sigma|σ|std|stdev|stddev|sd|variance|radius|radii|width)s?"
    r"([ _]?[xyz\d])?"
)
# These may also be coordinates, so they are weights only if they add up to 1.
_SHORT_FOR_WEIGHT = ("w", "wt", "p", "pi", "π", "alpha", "mass")
_EQUAL_MODES = "the theorems need modes of equal weights and widths"


def read_centres(
    source: str, *, dimension: int | None = None, **reading: Any
) -> tuple[Floats, tuple[str, ...]]:
    """The centres (n, m) that the text stands for, and any notes on how a file was read.

    A single row of numbers is that many centres on a line. `dimension` pads the centres with
    zeros, and `reading` goes to `analytic.files.read_matrix`.

    Example:
        >>> read_centres("0,0; 4,1", dimension=3)[0].tolist()
        [[0.0, 0.0, 0.0], [4.0, 1.0, 0.0]]
    """
    notes: tuple[str, ...] = ()
    if source == "-" or os.path.exists(source):
        matrix = read_centre_file(source, **reading)
        values, note = _coordinates(matrix, chosen=bool(reading.get("columns")))
        centres, notes = points(values, repr(source)), (*matrix.notes, note)
    elif named := _NAMED.fullmatch(source.strip()):
        return _padded(_layout(named[1].lower(), named[2] or "", source), dimension), notes
    elif _INLINE.fullmatch(source):
        centres = points(_inline(source), "the list of centres")
    else:
        raise ValueError(f"there is no file named {source!r}; give {_FORMS}")
    return _padded(centres.T if len(centres) == 1 else centres, dimension), notes


def read_centre_file(source: str, **reading: Any) -> FileMatrix:
    """A missing cell stays as NaN, to be refused, since dropping its row would lose a mode."""
    matrix = read_matrix(source, keep_invalid=True, **reading)
    spacers = np.isnan(matrix.values).all(axis=1) & (matrix.values.shape[1] > 1)
    notes = [f"skipped {spacers.sum()} row(s) with no numbers"] if spacers.any() else []
    return replace(matrix, values=matrix.values[~spacers], notes=(*matrix.notes, *notes))


def _coordinates(matrix: FileMatrix, *, chosen: bool) -> tuple[Floats, str]:
    """The columns that are not weights or widths, and a note that names them."""
    columns = list(zip(matrix.names, matrix.values.T, strict=True))
    is_coordinate = [chosen or not _is_weight_or_width(*column) for column in columns]
    used = listed([*map(quoted, compress(matrix.names, is_coordinate))], most=6)
    for (name, values), kept in zip(columns, is_coordinate, strict=True):
        if not kept and (len(np.unique(values)) > 1 or not used):
            raise ValueError(
                f"column {quoted(name)} of {matrix.source} seems to give each mode its own weight "
                f"or width, and {_EQUAL_MODES}. To take them as equal, or that column as a "
                f"coordinate, name the columns to use; the others are {used or 'none'}"
            )
    return matrix.values[:, is_coordinate], f"the coordinates are columns {used}; {_EQUAL_MODES}"


def _is_weight_or_width(name: str, values: Floats) -> bool:
    if name_key(name) in _SHORT_FOR_WEIGHT:
        # Rounded to two decimals, three thirds add up to 0.99.
        return bool(values.min() > 0 and abs(values.sum() - 1) < 0.05)
    return bool(_WEIGHT_OR_WIDTH.fullmatch(name_key(name)))


def _layout(name: str, arguments: str, source: str) -> Floats:
    layout, kinds, limit = _LAYOUTS[name]
    words = arguments.replace(",", " ").split()
    try:
        values = [kind(word) for kind, word in zip(kinds[: len(words)], words, strict=True)]
    except ValueError:
        raise ValueError(f"cannot read the layout {source!r}; give {_FORMS}") from None
    if kinds[0] is int and not values:
        raise ValueError(f"the {name} needs a size, as in {name}:5")
    if values and values[0] > limit:
        raise ValueError(f"{source!r} is too large; the limit is {MAX_CENTRES} centres")
    return layout(*values)


def _inline(text: str) -> list[list[float]]:
    rows = [re.findall(r"[^\s,()\[\]]+", row) for row in _NEXT_ROW.split(text)]
    try:
        numbers = [[float(word) for word in row] for row in rows if row]
    except ValueError:
        raise ValueError(f"cannot read {text!r} as centres; give {_FORMS}") from None
    if len({len(row) for row in numbers}) > 1:
        raise ValueError(f"the centres in {text!r} differ in length; give each every coordinate")
    return numbers


def _padded(centres: Floats, dimension: int | None) -> Floats:
    if dimension is None:
        return centres
    if not centres.shape[1] <= dimension <= MAX_DIMENSION:
        raise ValueError(
            f"centres with {centres.shape[1]} coordinates cannot be padded to dimension "
            f"{dimension}; it must be from {centres.shape[1]} to {MAX_DIMENSION:,}"
        )
    return np.pad(centres, ((0, 0), (0, dimension - centres.shape[1])))
