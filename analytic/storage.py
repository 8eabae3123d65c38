"""The one writer of every output, and versioned JSON files."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

Location = str | os.PathLike[str]

MAX_BYTES = 2**28
# Enough to need a block of the disk, which an empty file does not.
_TRIAL_BYTES = 4096


@dataclass(frozen=True)
class Output:
    """One kind of file that is written. It replaces only an empty file or an earlier one of its
    kind, keeps that file's mode, and appears whole or not at all."""

    noun: str  # what messages call it
    suffixes: tuple[str, ...] = ()  # any, if none is given
    recognises: Callable[[Path], bool] = lambda existing: False

    def check_target(self, path: Location) -> None:
        """Raise now what writing would raise after the work."""
        self._check_rule(path)
        with _as_refusal(path):
            try_writing(Path(os.path.realpath(path)).parent)

    @contextmanager
    def writing(self, path: Location) -> Iterator[BinaryIO]:
        """A draft to write to, which takes the place of `path` once it is on the disk."""
        import tempfile

        self._check_rule(path)
        target = Path(os.path.realpath(path))
        # A temporary file would be private; one in a temporary folder has the usual mode.
        with _as_refusal(path), tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)

    def _check_rule(self, path: Location) -> None:
        target, name = Path(path), repr(str(path))
        if self.suffixes and target.suffix.lower() not in self.suffixes:
            raise ValueError(
                f"cannot save a {self.noun} as {name}; end the name in {', '.join(self.suffixes)}"
            )
        with _as_refusal(path):
            if not target.parent.is_dir():
                raise ValueError(f"cannot write {name}: its folder does not exist")
            if not target.exists():
                return
            if not target.is_file() or (target.stat().st_size and not self.recognises(target)):
                raise ValueError(
                    f"{name} exists and is not a {self.noun} that this may replace; "
                    "choose another name, or delete it"
                )
        if not os.access(target, os.W_OK):
            raise ValueError(f"cannot write {name}: it is read-only")


def try_writing(folder: Path) -> None:
    """Raise OSError if the folder is read-only or its disk is full."""
    import tempfile

    with tempfile.TemporaryFile(dir=folder) as trial:
        trial.write(bytes(_TRIAL_BYTES))


@contextmanager
def _as_refusal(path: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"cannot write {str(path)!r}: {error.strerror or error}") from None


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
        except (TypeError, ValueError, AttributeError, ArithmeticError, IndexError) as error:
            raise ValueError(f"{damaged}: {error}") from None

    @property
    def output(self) -> Output:
        return Output(f"saved {self.noun}", recognises=self._is_in)

    def check_target(self, path: Location) -> None:
        self.output.check_target(path)

    def write(self, stored: dict[str, Any], path: Location) -> None:
        text = json.dumps(stored, allow_nan=False) + "\n"
        if len(text) > MAX_BYTES:
            raise ValueError(f"the {self.noun} is larger than the limit of {MAX_BYTES >> 20} MiB")
        with self.output.writing(path) as file:
            file.write(text.encode())

    def read(self, path: Location) -> Any:
        try:
            if Path(path).stat().st_size > MAX_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
            return json.loads(Path(path).read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise ValueError(f"cannot read {str(path)!r} as a saved {self.noun}: {error}") from None

    def _matches(self, stored: Any) -> bool:
        return isinstance(stored, dict) and stored.get("format") == self.name

    def _is_in(self, existing: Path) -> bool:
        try:
            return self._matches(self.read(existing))
        except ValueError:
            return False
