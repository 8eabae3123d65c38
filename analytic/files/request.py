"""What the readers share: checking the options, and naming the file in every error."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from analytic.files.names import entries_of
from analytic.text import printable

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass
class Options:
    """The user's choices, as `read_table` documents them."""

    columns: Sequence[str | int] = ()
    na: Sequence[str] = ()
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    keep_gaps: bool = False  # whether a row of empty cells is data, as pandas writes a row of NaN
    any_kind: bool = False  # whether a table without numbers will do

    def __post_init__(self) -> None:
        self.columns = entries_of(self.columns)
        self.na = [code.strip() for code in entries_of(self.na)]
        self.delimiter = mark = _DELIMITER_NAMES.get(self.delimiter or "", self.delimiter)
        if mark is not None and (len(mark.encode()) != 1 or mark in '"\r\n'):
            raise ValueError(f"--delimiter must be one ASCII character, tab or space, not {mark!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}")


@contextmanager
def naming_source(path: str) -> Iterator[str]:
    """Give the source's name, and put it before the message of any refusal."""
    name = "standard input" if path == "-" else path
    prefix = printable(name)
    try:
        yield name
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{prefix}: {error}") from error
    except MemoryError as error:
        raise ValueError(f"{prefix}: too large for memory; save the numbers as .npy") from error
    except OSError as error:
        raise ValueError(f"{prefix}: cannot be read ({error.strerror}); check the path") from error


@contextmanager
def reporting_damage(kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a broken file into one ValueError."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in a Rust reader is not an Exception.
        raise ValueError(f"the {kind} is cut off or damaged; copy or save it again") from error
