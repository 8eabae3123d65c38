"""Names of columns and sheets: finding them from what the user typed, and writing them back."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

MAX_RANGE = 10**6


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
    # An apostrophe keeps =A1 text in a spreadsheet, and `wgan sample` writes it so.
    name = name[1:] if name.startswith(("'=", "'+", "'-", "'@")) else name
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def has_names(names: Iterable[str], wanted: Sequence[str]) -> bool:
    """Whether something is wanted, and all of it is among the names."""
    return bool(wanted) and {*map(name_key, wanted)} <= {*map(name_key, names)}


def entries_of(columns: Sequence[str | int] | str | int) -> list[str]:
    return [*map(str, [columns] if isinstance(columns, str | int) else columns)]


def spelled_out(entries: Iterable[str | int], names: Iterable[str] = ()) -> list[str]:
    """The entries, with each list or range written out unless it is one of `names`."""
    keys, written = {*map(name_key, names)}, []
    for entry in map(str, entries):
        items = [item.strip() for item in entry.split(",") if item.strip()]
        for item in [entry] if name_key(entry) in keys or not items else items:
            ends = re.fullmatch(r"([0-9]{1,9}) *[-–] *([0-9]{1,9})", item)
            if ends and name_key(item) not in keys and 0 <= int(ends[2]) - int(ends[1]) < MAX_RANGE:
                written += [*map(str, range(int(ends[1]), int(ends[2]) + 1))]
            else:
                written.append(item)
    return written


def find_name(names: Sequence[str], wanted: str | int, kind: str = "column") -> int:
    """The position of the column or sheet that has this name, or else this number from 1."""
    return _find(names, _by_key(names), str(wanted), kind)


def find_columns(names: Sequence[str], entries: Sequence[str | int]) -> list[int]:
    """The positions that the entries ask for, in their order. X stands for X:1, X:2, ..."""
    by_key, by_stem = _by_key(names), _by_key(re.sub(r":\d+$", "", name) for name in names)
    positions = []
    for name in spelled_out(entries, names):
        parts = name_key(name) not in by_key and by_stem.get(name_key(name))
        positions += parts or [_find(names, by_key, name, "column")]
    position, count = Counter(positions).most_common(1)[0]
    if count > 1:
        label = quoted(names[position]) if names[position] else position + 1
        raise ValueError(f"column {label} is asked for more than once; name each once")
    return positions


def _by_key(names: Iterable[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name_key(name)].append(position)
    return positions


def _find(names: Sequence[str], by_key: dict[str, list[int]], name: str, kind: str) -> int:
    key = name_key(name)
    if matches := [i for i in by_key.get(key, []) if names[i] == name] or by_key.get(key):
        if len(matches) == 1:
            return matches[0]
        numbers = listed([str(i + 1) for i in matches])
        raise ValueError(f"{kind}s {numbers} are all named {quoted(name)}; choose one by number")
    if key.isdecimal() and len(key) < 10 and 1 <= int(key) <= len(names):
        return int(key) - 1
    nearest = get_close_matches(key, by_key, n=1)
    hint = f" (did you mean {quoted(names[by_key[nearest[0]][0]])}?)" if nearest else ""
    choices = f"one of {listed([*map(quoted, filter(None, names))])}, or " if any(names) else ""
    raise ValueError(
        f"there is no {kind} {quoted(name)}{hint}; choose {choices}a number from 1 to {len(names)}"
    )
