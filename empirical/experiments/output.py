"""Where a report's files go: under new names, so that an earlier report is kept."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from analytic.storage import Location, try_writing


def writable_folder(location: Location) -> Path:
    folder = Path(location)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try_writing(folder)
    except OSError as error:
        raise ValueError(
            f"cannot write in the folder {str(location)!r}: {error.strerror}; choose another"
        ) from None
    return folder


@contextmanager
def reserved(folder: Path, stem: str, suffixes: Sequence[str]) -> Iterator[tuple[Path, ...]]:
    """New files named `stem`, or else stem-2, stem-3, ... Any that stays empty is removed."""
    for number in count(1):
        name, made = stem if number == 1 else f"{stem}-{number}", []
        try:
            for path in (folder / f"{name}{suffix}" for suffix in suffixes):
                path.touch(exist_ok=False)
                made.append(path)
        except FileExistsError:
            continue
        else:
            yield tuple(made)
            return
        finally:
            for path in made:
                if not path.stat().st_size:
                    path.unlink()
