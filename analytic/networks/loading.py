"""One way to open whatever generator a solver saved."""

from analytic.networks.lipschitz.fit import LipschitzFit
from analytic.networks.relu.fit import ReluFit
from analytic.one_d.fit import Fit
from analytic.one_d.storage import FORMAT as FIT_FORMAT
from analytic.sliced.fit import FORMAT as SLICED_FORMAT
from analytic.sliced.fit import SlicedFit
from analytic.storage import JsonFormat, Location

SavedGenerator = Fit | SlicedFit | LipschitzFit | ReluFit

_KINDS: dict[str, type[SavedGenerator]] = {
    FIT_FORMAT.name: Fit,
    SLICED_FORMAT.name: SlicedFit,
    LipschitzFit.FORMAT.name: LipschitzFit,
    ReluFit.FORMAT.name: ReluFit,
}
# Every writer puts the format's name first.
_HEADER_BYTES = 256


def load_generator(path: Location) -> SavedGenerator:
    """The generator in a file that `save`, `--save` or `--json` wrote. Nothing is executed.

    Returns:
        A `Fit`, `SlicedFit`, `LipschitzFit` or `ReluFit`. Each has `sample(n, rng)`.

    Example:
        >>> import tempfile
        >>> from analytic import solve_lipschitz
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     solve_lipschitz([-1, 1], 5).save(f"{folder}/best.json")
        ...     load_generator(f"{folder}/best.json").lipschitz
        5.0
    """
    stored = JsonFormat("", 0, "generator").read(path)
    name = stored.get("format") if isinstance(stored, dict) else None
    if not isinstance(name, str) or name not in _KINDS:
        raise ValueError(
            f"{str(path)!r} is not a saved generator: its format field should be one of "
            f"{', '.join(_KINDS)}"
        )
    return _KINDS[name].from_dict(stored)


def is_saved_generator(path: Location) -> bool:
    """Whether the file begins as a saved generator does. Any other file may hold samples."""
    try:
        with open(path, "rb") as file:
            head = file.read(_HEADER_BYTES)
    except OSError:
        return False
    return any(f'"{name}"'.encode() in head for name in _KINDS)
