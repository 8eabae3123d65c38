"""Calling a user's h: checked, and recognised again for as long as it stays the same function."""

import sys
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from analytic.arrays import Floats

Function = Callable[[Floats], Any]


def apply(function: Function, z: Floats) -> Floats:
    """One float for each z. The function may overwrite z."""
    if str(getattr(function, "__module__", "")).partition(".")[0] == "torch":
        function = partial(_on_tensor, function)
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(z))
    except Exception as error:
        raise TypeError(
            f"h failed on a NumPy vector ({type(error).__name__}: {error}); it must be vectorised, "
            "as np.tanh is"
        ) from error
    if values.dtype.kind not in "biuf" or values.shape not in ((), z.shape):
        raise TypeError(
            f"h must return one real number for each z; it gave {values.dtype} of shape "
            f"{values.shape} for shape {z.shape}"
        )
    return values.astype(np.float64, copy=False) if values.ndim else np.full(z.shape, values, float)


def _on_tensor(function: Function, z: Floats) -> Any:
    # PyTorch is loaded already, since the caller has passed one of its functions.
    return function(sys.modules["torch"].from_numpy(z)).detach()


def require_elementwise(function: Function, z: Floats) -> None:
    """Refuse a function whose value at one z depends on the others, or on chance."""
    part = slice(None, len(z) // 3, -1)
    together, apart = apply(function, z.copy())[part], apply(function, z[part].copy())
    scale = np.abs(together[np.isfinite(together)]).max(initial=0)
    if not np.allclose(together, apart, rtol=0, atol=1e-5 * scale, equal_nan=True):
        raise TypeError(
            "h gave two different values for the same z; it must act on each z alone and without "
            "randomness (with np.vectorize, pass otypes=[float])"
        )


def identity_of(function: Any) -> Hashable:
    """A function's code and the settings that it can see. A lambda made anew still matches."""
    if isinstance(function, partial):
        settings = [*function.args, *function.keywords.values()]
        return identity_of(function.func), *map(_setting, settings)
    code = getattr(function, "__code__", None)
    owner = getattr(function, "__self__", function)
    settings = [*getattr(owner, "__dict__", {}).values()]
    if code:
        settings += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        settings += [cell.cell_contents for cell in function.__closure__ or ()]
        settings += map(function.__globals__.get, code.co_names)
    return id(code or function), *map(_setting, settings)


def _setting(value: Any) -> Hashable:
    return value if isinstance(value, int | float | str | np.number) else id(value)
