"""Each class of a conditional generator alone, since swapped labels leave every column right."""

import numpy as np

from analytic.arrays import Indices, Numbers
from empirical.validation.findings import COLUMN_CAUSES, Finding, Rank
from empirical.validation.samples import Samples
from empirical.validation.variables import Variable
from empirical.validation.views.directions import describe
from empirical.validation.views.view import View, ViewKind, cell_scores, names_of

_MOST_JUDGED = 1000  # the commonest classes; the rest are reported as not judged
_LEAST_ROWS = 8  # in each half of each side


def class_views(samples: Samples, rng: np.random.Generator) -> list[View]:
    """For each class, its worst number, its worst category and the direction of its mean."""
    if samples.label is None:
        return []
    parts, views = (*samples.learn, *samples.held), []
    for code in range(min(samples.categories[samples.label].known, _MOST_JUDGED)):
        members = [np.flatnonzero(part.codes[:, samples.label] == code) for part in parts]
        if min(map(len, members)) >= _LEAST_ROWS:
            views += _Class(samples, samples.label, code, members).views()
    return views


class _Class:
    def __init__(self, samples: Samples, label: int, code: int, members: list[Indices]) -> None:
        parts = [*zip((*samples.learn, *samples.held), members, strict=True)]
        self.samples, self.label, self.code = samples, label, code
        # Each of these lists holds the real and generated rows to learn from, then the held-out.
        self.numbers = [part.numbers[own] for part, own in parts]
        self.codes = [part.codes[own] for part, own in parts]
        self.rows = [part.rows[own] for part, own in parts[2:]]

    def views(self) -> list[View]:
        return self._number_views() + self._category_views()

    def _number_views(self) -> list[View]:
        if not self.samples.numbers:
            return []
        real, fake, *held = self.numbers
        shift = fake.mean(axis=0) - real.mean(axis=0)
        worst = int(np.hypot(shift, fake.std(axis=0) - real.std(axis=0)).argmax())
        number, (x, y) = self.samples.numbers[worst], (rows[:, worst] for rows in held)
        wanted, found = (number.show(number.scale.restored(float(z.mean()))) for z in (x, y))
        text = f"{describe(x, y)} in {number.label} (its mean is {found}, and the data's {wanted})"
        views = [self._view("projection", number.label, (number,), text, x, y)]
        if len(shift) > 1 and shift.any():
            direction = shift / np.linalg.norm(shift)
            direction /= max(float((self.samples.learn[0].numbers @ direction).std()), 1.0)
            x, y = (rows @ direction for rows in held)
            text = f"the rows are off centre by {y.mean() - x.mean():.3g} standard deviations"
            views.append(self._view("projection", "the mean row", (), text, x, y))
        return views

    def _category_views(self) -> list[View]:
        best: tuple[float, int, Numbers] | None = None
        for index, category in enumerate(self.samples.categories):
            real, fake = (codes[:, index] for codes in self.codes[:2])
            scores = cell_scores(real, fake, len(category.levels))
            lead = float(scores[fake].mean() - scores[real].mean())
            if index != self.label and (best is None or lead > best[0]):
                best = lead, index, scores
        if best is None:
            return []
        _, index, scores = best
        category = self.samples.categories[index]
        real, fake = (codes[:, index] for codes in self.codes[2:])
        wanted, found = (np.bincount(x, minlength=len(scores)) / len(x) for x in (real, fake))
        code = int(np.abs(found - wanted).argmax())
        text = (
            f"{category.label} is {category.show(code)} in {found[code]:.0%} of the "
            f"rows, instead of {wanted[code]:.0%}"
        )
        return [self._view("score", category.label, (category,), text, scores[real], scores[fake])]

    def _view(
        self,
        kind: ViewKind,
        name: str,
        shown: tuple[Variable, ...],
        text: str,
        x: Numbers,
        y: Numbers,
    ) -> View:
        label = self.samples.categories[self.label]
        measure = self.samples.separation if kind == "score" else self.samples.transport
        where, variables = f"where {label.label} is {label.show(self.code)}", (label, *shown)
        finding = Finding(
            "labels",
            f"{where}, {text}",
            # The mean row is blamed only where no column is.
            rank=Rank.SPECIFIC if shown else Rank.DIVERSITY,
            columns=names_of(variables) if shown else (),
            symptom_of=COLUMN_CAUSES if shown else COLUMN_CAUSES | {"labels"},
        )
        difference, group = measure(x, y, self.rows), label.levels[self.code]
        return View(
            kind, f"{name}, {where}", variables, difference, (finding,), (x, y), group=group
        )
