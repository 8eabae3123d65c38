"""Versioned JSON files, and writes that an interruption cannot spoil."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MAX_BYTES = 2**28


def require_folder(path: str | os.PathLike[str]) -> None:
    if not os.path.isdir(Path(path).parent):
        raise ValueError(f"cannot write {str(path)!r}: its folder does not exist")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft to write to. It takes the place of `path` only once it is whole."""
    import tempfile

    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise ValueError(f"cannot write {str(path)!r}: {error.strerror}") from None


@dataclass(frozen=True)
class JsonFormat:
    """One kind of stored result. Reading one never executes anything."""

    name: str
    version: int
    noun: str  # what messages call it

    def stamped(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"format": self.name, "version": self.version, **fields}

    @contextmanager
    def decoding(self, stored: Any) -> Iterator[None]:
        """Check the format and version, and report what goes wrong inside as damage."""
        if not self._matches(stored):
            raise ValueError(
                f"this is not a saved {self.noun}: its format field should be {self.name!r}"
            )
        if stored.get("version") != self.version:
            raise ValueError(
                f"the {self.noun} has format version {stored.get('version')!r}, and this release "
                f"reads version {self.version}; upgrade wgan-theory"
            )
        damaged = f"the saved {self.noun} is damaged"
        try:
            yield
        except KeyError as error:
            raise ValueError(f"{damaged}: it lacks the field {error}") from None
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise ValueError(f"{damaged}: {error}") from None

    def check_target(self, path: str | os.PathLike[str]) -> None:
        """Of existing files, only an empty one or an earlier result of this kind is replaced."""
        target = Path(path)
        require_folder(path)
        if os.path.exists(target) and not self._holds_nothing_else(target):
            raise ValueError(
                f"{str(path)!r} exists and is not a saved {self.noun}; choose another name"
            )

    def write(self, stored: dict[str, Any], path: str | os.PathLike[str]) -> None:
        text = json.dumps(stored, allow_nan=False) + "\n"
        if len(text) > MAX_BYTES:
            raise ValueError(f"the {self.noun} is larger than the limit of {MAX_BYTES >> 20} MiB")
        self.check_target(path)
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")

    def read(self, path: str | os.PathLike[str]) -> Any:
        try:
            if Path(path).stat().st_size > MAX_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
            return json.loads(Path(path).read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise ValueError(f"cannot read {str(path)!r} as a saved {self.noun}: {error}") from None

    def _matches(self, stored: Any) -> bool:
        return isinstance(stored, dict) and stored.get("format") == self.name

    def _holds_nothing_else(self, target: Path) -> bool:
        try:
            return target.is_file() and (
                target.stat().st_size == 0 or self._matches(self.read(target))
            )
        except ValueError:
            return False
