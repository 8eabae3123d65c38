"""The progress bar of every long computation."""

import sys
from typing import Any

# Work that ends sooner than this many seconds shows nothing.
_DELAY = 1.0


def progress_bar(total: int | None, description: str, *, shown: bool = True) -> Any:
    """A tqdm bar for use in a `with` block, shown only on a terminal or in a notebook."""
    from tqdm import tqdm

    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    shown = shown and sys.stderr is not None and (in_notebook or sys.stderr.isatty())
    return tqdm(
        total=total, desc=description, disable=not shown, delay=_DELAY, mininterval=0.5, leave=False
    )
