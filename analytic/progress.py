"""The progress bar of every long computation."""

from typing import Any

# Work that ends sooner than this many seconds shows nothing.
_DELAY = 1.0


def progress_bar(total: int | None, description: str, *, shown: bool = True) -> Any:
    """A tqdm bar on standard error, for use in a `with` block. Call its `update`."""
    from tqdm import tqdm

    return tqdm(
        total=total, desc=description, disable=not shown, delay=_DELAY, mininterval=0.5, leave=False
    )
