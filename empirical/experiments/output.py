"""Where a report's files go. No existing file is ever replaced, not even an earlier report."""

import os
import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path

Location = str | os.PathLike[str]


def writable_folder(location: Location) -> Path:
    folder = Path(location)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(
            f"cannot write in the folder {str(location)!r}: {error.strerror}; choose another"
        ) from None
    return folder


def reserve(folder: Path, stem: str, suffixes: Sequence[str]) -> tuple[Path, ...]:
    """New empty files, named `stem` if all of those are free, or else stem-2, stem-3, ..."""
    for number in count(1):
        paths = [folder / f"{stem}{f'-{number}' * (number > 1)}{suffix}" for suffix in suffixes]
        made = []
        try:
            for path in paths:
                path.touch(exist_ok=False)
                made.append(path)
        except FileExistsError:
            for path in made:
                path.unlink()
        else:
            break
    return tuple(paths)
