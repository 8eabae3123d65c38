"""Names of columns and sheets: finding them from what the user typed, and writing them back."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

MAX_RANGE = 10**6

_RANGE = re.compile(r"([0-9]{1,9}) *[-–] *([0-9]{1,9})")


def quoted(text: str) -> str:
    """The user's text for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(labels: Sequence[str], most: int = 30) -> str:
    rest = f" and {len(labels) - most} more" if len(labels) > most else ""
    return ", ".join(labels[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def name_key(name: str) -> str:
    """Names with the same key match, whatever their case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_name(names: Sequence[str], wanted: str, kind: str) -> int:
    """The position of the column or sheet that has this name, or else this number from 1."""
    return _find_each(names, [wanted], kind)[0]


def find_columns(names: Sequence[str], entries: Sequence[str]) -> list[int]:
    """The positions that the entries ask for, in their order. X stands for X:1, X:2, ..."""
    parts = defaultdict(list)
    for name in names:
        parts[name_key(re.sub(r":\d+$", "", name))].append(name)
    wanted = spelled_out(entries, names)
    keys = set(map(name_key, names))
    wanted = [n for w in wanted for n in (name_key(w) not in keys and parts[name_key(w)]) or [w]]
    positions = _find_each(names, wanted, "column")
    position, count = Counter(positions).most_common(1)[0]
    if count > 1:
        label = quoted(names[position]) if names[position] else position + 1
        raise ValueError(f"--column asks for column {label} more than once; name each once")
    return positions


def entries_of(columns: Sequence[str | int] | str | int) -> list[str]:
    return [*map(str, [columns] if isinstance(columns, str | int) else columns)]


def spelled_out(entries: Iterable[str], names: Iterable[str] = ()) -> list[str]:
    """The entries, with each list or range written out unless it is one of `names`."""
    keys = set(map(name_key, names))

    def parts(entry: str) -> list[str]:
        if name_key(entry) in keys:
            return [entry]
        if "," in entry and (items := [item for item in map(str.strip, entry.split(",")) if item]):
            return [part for item in items for part in parts(item)]
        ends = _RANGE.fullmatch(entry.strip())
        if ends and 0 <= int(ends[2]) - int(ends[1]) < MAX_RANGE:
            return [*map(str, range(int(ends[1]), int(ends[2]) + 1))]
        return [entry]

    return [part for entry in entries for part in parts(entry)]


def has_names(names: Sequence[str], wanted: Iterable[str]) -> bool:
    """Whether something is wanted, and all of it is among the names."""
    keys = set(map(name_key, wanted))
    return bool(keys) and keys <= set(map(name_key, names))


def _find_each(names: Sequence[str], wanted: Iterable[str], kind: str) -> list[int]:
    by_key = defaultdict(list)
    for position, name in enumerate(names):
        by_key[name_key(name)].append(position)

    def find(name: str) -> int:
        key = name_key(name)
        alike = by_key.get(key, [])
        matches = [i for i in alike if names[i] == name] or alike
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ValueError(
                f"{kind}s {listed([str(i + 1) for i in matches])} are all named {quoted(name)}; "
                "choose one by its number"
            )
        if key.isdecimal() and len(key) < 10 and 1 <= int(key) <= len(names):
            return int(key) - 1
        from difflib import get_close_matches

        nearest = get_close_matches(key, by_key, n=1)
        hint = f" (did you mean {quoted(names[by_key[nearest[0]][0]])}?)" if nearest else ""
        choices = f"one of {listed([quoted(other) for other in names if other])}, or " * any(names)
        raise ValueError(
            f"there is no {kind} {quoted(name)}{hint}; choose {choices}a number from 1 to "
            f"{len(names)}"
        )

    return [*map(find, wanted)]
