"""A sample that is never held whole. All work on it is a fold with a mergeable result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from analytic.arrays import Numbers, Result, chunks, map_on_threads
from analytic.progress import progress_bar
from analytic.streams.census import Block, Census, take_census
from analytic.streams.mapped import visit

BLOCK = 2**19
# A file, a memory map or a Dask array with no more values than this is read into memory.
STREAMED_ABOVE = 2**22
_LEAST_PILOT, _MOST_PILOT = 2**15, 2**22

Work = Callable[[Iterator[Block]], Result]
Merge = Callable[[list[Result]], Result]


class Stream(ABC):
    """`rows` counts missing cells too, and the length does not."""

    rows: int
    _bar: Any = None

    @abstractmethod
    def _fold(self, work: Work[Result], merge: Merge[Result]) -> Result: ...

    def fold(self, work: Work[Result], merge: Merge[Result]) -> Result:
        """One pass: `work` on shares of the blocks, and `merge` on their results, in row order.

        Both may run twice or in another process, so they must pickle and leave their inputs alone.
        """
        if self._bar is not None:
            self._bar.total += self.rows
        return self._fold(work, merge)

    @cached_property
    def census(self) -> Census:
        size = min(max(self.rows // 4096, _LEAST_PILOT), _MOST_PILOT)
        return self.fold(partial(take_census, size / max(self.rows, size)), Census.joined)

    def __len__(self) -> int:
        return self.census.n

    def is_small(self) -> bool:
        return self.rows <= STREAMED_ABOVE or len(self) <= STREAMED_ABOVE

    def gathered(self) -> tuple[Numbers, Numbers | None]:
        """The values and the weights, for a stream that is small."""
        return self.fold(_copied, joined)[:2]

    @contextmanager
    def watched(self, shown: bool) -> Iterator[None]:
        """One progress bar for all the passes that are made meanwhile."""
        if self._bar is not None or not shown:
            yield
            return
        with progress_bar(0, "rows read") as self._bar:
            self._bar.unit, self._bar.unit_scale = "", True
            try:
                yield
            finally:
                self._bar = None

    def _advance(self, rows: int) -> None:
        if self._bar is not None:
            self._bar.update(rows)


class Part(NamedTuple):
    """A file or an array, of which `read` gives any range of rows, and how many each block took."""

    rows: int
    read: Callable[[slice], Iterator[tuple[Block, int]]]

    @staticmethod
    def of(values: Numbers, weights: Numbers | None, name: str = "data") -> "Part":
        def read(rows: slice) -> Iterator[tuple[Block, int]]:
            for part in visit([values] if weights is None else [values, weights], rows, BLOCK):
                held = None if weights is None else weights[part]
                yield Block(values[part], held, part.start, name), part.stop - part.start

        return Part(len(values), read)


class LocalStream(Stream):
    """Parts one after another, in a fixed number of shares so that no machine rounds otherwise."""

    def __init__(self, parts: Sequence[Part], shares: int = 2) -> None:
        self._parts, self._shares = parts, shares
        self.rows = sum(part.rows for part in parts)

    def _fold(self, work: Work[Result], merge: Merge[Result]) -> Result:
        shares = list(chunks(self.rows, -(-self.rows // self._shares) or 1))
        return merge(map_on_threads(lambda share: work(self._blocks(share)), shares))

    def _blocks(self, share: slice) -> Iterator[Block]:
        before = 0
        for part in self._parts:
            start, stop = max(share.start - before, 0), min(share.stop - before, part.rows)
            for block, rows in part.read(slice(start, stop)) if start < stop else ():
                if len(block.values):
                    yield block
                self._advance(rows)
            before += part.rows


def joined(blocks: list[Block]) -> Block:
    blocks = [block for block in blocks if len(block.values)] or [Block(np.zeros(0), None)]
    values, weights, *_ = zip(*blocks, strict=True)
    return Block(np.concatenate(values), None if weights[0] is None else np.concatenate(weights))


def _copied(blocks: Iterator[Block]) -> Block:
    copies = []
    for block in blocks:
        block.require_finite()
        copies.append(joined([block]))
    return joined(copies)
