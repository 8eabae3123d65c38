"""What the readers share: checking the options, and naming the file in every error."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from analytic.files.table import Options, quoted
from analytic.text import printable

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def checked_options(
    columns: Sequence[str],
    na: Sequence[str],
    sheet: str | None,
    delimiter: str | None,
    decimal: str | None,
    keep_invalid: bool = False,
) -> Options:
    delimiter = _DELIMITER_NAMES.get(delimiter or "", delimiter)
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise ValueError(
            f"--delimiter must be one ASCII character, 'tab' or 'space', not {quoted(delimiter)}"
        )
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal must be '.' or ',', not {decimal!r}")
    codes = tuple(str(code).strip() for code in ([na] if isinstance(na, str) else na))
    return Options(tuple(columns), codes, sheet, delimiter, decimal, keep_invalid)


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
