"""The layout that printed results share. They are ASCII, so any terminal or log shows them."""


def line(label: str, text: str) -> str:
    return f"{label:<20}{text}"


def printable(text: str) -> str:
    """A user's name for something, with any control characters escaped."""
    return text if text.isprintable() else repr(text)
