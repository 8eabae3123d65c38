"""LaTeX that needs only amsmath. A user's text is always escaped."""

from collections.abc import Iterable
from typing import NamedTuple

_ESCAPES = {
    **{ord(c): rf"\{c}" for c in "_%&#${}"},
    **{ord(c): rf"\{c}{{}}" for c in "^~"},
    ord("\\"): r"\textbackslash{}",
    ord("<"): r"\textless{}",
    ord(">"): r"\textgreater{}",
    ord("|"): r"\textbar{}",
}


class Phrase(NamedTuple):
    """Something that is written one way as text, and another as mathematics."""

    text: str
    latex: str


def escaped(text: str) -> str:
    """A user's name as LaTeX prints it, whatever commands it spells."""
    return text.translate(_ESCAPES)


def words(text: str) -> str:
    """Text in math mode. LaTeX's own fonts have only ASCII."""
    return rf"\text{{{escaped(text.encode('ascii', 'backslashreplace').decode())}}}"


def number(text: str) -> str:
    """A printed number, with any exponent as a power of ten."""
    digits, _, exponent = text.replace("inf", r"\infty").partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def aligned(lines: Iterable[str]) -> str:
    """Lines that each hold one &, for use inside an equation."""
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
