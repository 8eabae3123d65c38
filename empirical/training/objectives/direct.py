"""The Wasserstein cost between two minibatches on a line, where one slice is the whole of it."""

from empirical.training.objectives.protocol import Options
from empirical.training.objectives.sliced import Sliced


class Direct(Sliced):
    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        if size != 1:
            raise ValueError(f"the direct loss is for 1-D data, not {size} columns; use 'sliced'")
        if "components" in known:
            raise ValueError("the direct loss cannot tell components apart; use 'sliced'")
        return super().defaults(known, size)
