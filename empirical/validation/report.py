"""The validator's result, as text and JSON."""

import math
import os
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from types import MappingProxyType, NoneType, UnionType
from typing import TYPE_CHECKING, Any, get_args, get_origin, get_type_hints

from analytic.files.names import listed
from analytic.storage import JsonFormat
from analytic.text import line, printable, table
from empirical.features.scores import TITLES, Score

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = JsonFormat("wgan-theory/validation", 2, "validation")
EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}
_SHOWN_REMARKS, _SHOWN_CLASSES = 6, 20


@dataclass(frozen=True)
class Check:
    """`passed` is False only for a fault that is both beyond noise and large enough to matter."""

    passed: bool
    message: str

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class Cause:
    """One sentence of the diagnosis, with the check that it is from and the columns it names."""

    check: str
    message: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Mode:
    name: str
    centre: tuple[float, ...]
    real_share: float
    generated_share: float
    state: str  # "covered", "underweight" or "missing"


@dataclass(frozen=True)
class ColumnLine:
    """A column's own gap, the causes that name it, and each side's values in brief."""

    name: str
    kind: str
    gap: float
    causes: tuple[str, ...]
    real: str
    generated: str


@dataclass(frozen=True)
class ClassLine:
    """One class of a conditional generator. With too few rows to judge, it has no gap or result."""

    name: str
    n_real: int
    n_generated: int
    gap: float | None
    worst_view: str
    passed: bool | None


@dataclass(frozen=True)
class Validation:
    """A verdict of "pass", "fail" or "inconclusive", with the figures behind it.

    Attributes:
        checks: By name, whether each holds and what it found.
        distance: W_q from the generator to the data over the numeric columns, sliced if there are
            several. Like the other figures, it is None if no generated sample could be judged.
        floor: With `floor_kind` "family" or "lipschitz", the least distance that theory allows.
            With "noise", the distance between two real samples of these sizes.
        gap: The difference in `worst_view` from the nearest optimal generator, or from the data if
            no family is given, with `noise` taken out. It is in standard deviations, or for
            categories and critics a share of the rows.
        noise: What sampling alone could give in that view, allowing for how many views there are.
        interval: For the true difference in the worst view, at 95%.
        resolution: The least fault that would have failed 95 times in 100: in a "column", in
            standard deviations, and "joint", as a share of the rows.
        pvalue: Of `two_sample_test` against the data or the optimum. It allows no tolerance.
        samples_needed: For "inconclusive", about how many real and generated samples would decide.
        findings: The diagnosis, worst first, with the columns that each sentence is about.
        remarks: Advice that does not affect the verdict, and how the inputs were read.
        set_aside: Columns that were not judged, each with the reason.
        copies: If any were found, their "share", the share by "chance", and the indices of the
            generated "rows" and of their real "sources".
        optimum: The nearest optimal generator of a solved family.
        baseline: Otherwise, the rank and the distance of the best linear generator.
        slope: The generator's "lipschitz" constant, its "source", and the "floor" that it forces.
        attainable: The "distance" that a ReLU network of so many "units" reaches.
        scores: Precision, recall, density and coverage. With "blur", they are of blurred rows.
        images: For images, how each side was read, and any encoder with its preprocessing. Their
            `scores` also have "intervals": for each, its value, low, high and perfect.
        sources: Where each input came from, if from a file.
    """

    verdict: str
    checks: Mapping[str, Check] = field(repr=False)
    q: int
    tolerance: float
    n_real: int
    n_generated: int
    d: int
    distance: float | None = None
    floor: float | None = None
    floor_kind: str | None = None
    floor_description: str = field(default="", repr=False)
    gap: float | None = None
    noise: float | None = None
    interval: tuple[float, ...] | None = None
    worst_view: str = ""
    resolution: Mapping[str, float] | None = field(default=None, repr=False)
    pvalue: float | None = None
    samples_needed: int | None = None
    findings: tuple[Cause, ...] = field(default=(), repr=False)
    remarks: tuple[str, ...] = field(default=(), repr=False)
    columns: tuple[ColumnLine, ...] = field(default=(), repr=False)
    set_aside: Mapping[str, str] = field(default_factory=dict, repr=False)
    classes: tuple[ClassLine, ...] = field(default=(), repr=False)
    modes: tuple[Mode, ...] = field(default=(), repr=False)
    copies: Mapping[str, Any] | None = field(default=None, repr=False)
    optimum: Mapping[str, Any] | None = field(default=None, repr=False)
    baseline: Mapping[str, Any] | None = field(default=None, repr=False)
    slope: Mapping[str, Any] | None = field(default=None, repr=False)
    attainable: Mapping[str, Any] | None = field(default=None, repr=False)
    scores: Mapping[str, Any] | None = field(default=None, repr=False)
    critic: Mapping[str, Any] | None = field(default=None, repr=False)
    images: Mapping[str, str] | None = field(default=None, repr=False)
    sources: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The little of the samples that the plots need. A loaded report has none.
    pictures: Any = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, Mapping):
                object.__setattr__(self, name, MappingProxyType(dict(value)))

    @property
    def missing_modes(self) -> list[int]:
        """Indices into the centres given, the sorted labels, or else `modes`."""
        return [index for index, mode in enumerate(self.modes) if mode.state == "missing"]

    @property
    def underweight_modes(self) -> list[int]:
        return [index for index, mode in enumerate(self.modes) if mode.state == "underweight"]

    @property
    def causes(self) -> list[str]:
        """The checks that failed, worst first. The gap is left out, since others say why it did."""
        return [name for name, check in self.checks.items() if not check and name != "gap"]

    @property
    def diagnosis(self) -> list[str]:
        """What went wrong or what is lacking, in sentences. It is empty for a pass."""
        if self.verdict == "inconclusive":
            needed = (
                f"about {self.samples_needed:,} real and as many generated samples would decide"
            )
            return [f"{self.checks['gap'].message}; {needed}"]
        return [f"{cause.check}: {cause.message}" for cause in self.findings]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def figures(self) -> dict[str, str]:
        """The labelled lines that the terminal and the page share."""
        width = f"{self.d} {'value' if self.images else 'column'}{'s' if self.d > 1 else ''}"
        rows = {"samples": f"{self.n_generated} generated, {self.n_real} real, {width}"}
        rows |= {name: printable(text) for name, text in (self.images or {}).items()}
        if self.set_aside:
            aside = [f"{printable(name)} ({why})" for name, why in self.set_aside.items()]
            rows["set aside"] = listed(aside)
        if self.distance is not None:
            rows |= self._gap_figures()
            rows[f"distance {'SW' if self.d > 1 else 'W'}{self.q}"] = f"{self.distance:.4g}"
            rows["floor"] = f"{self.floor:.4g}: {self.floor_description}"
        if self.slope and self.floor_kind != "lipschitz":
            rows["slope's floor"] = (
                "{floor:.4g}: for any generator of slope {lipschitz:.4g} ({source})".format(
                    **self.slope
                )
            )
        if self.attainable:
            rows["attainable"] = "{distance:.4g}: by a ReLU network of {units} units".format(
                **self.attainable
            )
        if self.baseline:
            rank, distance = self.baseline["rank"], self.baseline["distance"]
            rows["baseline"] = f"{distance:.4g}: the best linear generator of rank {rank}"
        if self.scores and "intervals" in self.scores:
            rows["scores of"] = self.scores["of"]
            rows |= {TITLES[k]: str(Score(**v)) for k, v in self.scores["intervals"].items()}
        elif self.scores:
            names = "precision", "recall", "density", "coverage"
            shown = ", ".join(f"{name} {self.scores[name]:.3f}" for name in names)
            rows["neighbours"] = f"{shown}, at the tolerance" if "blur" in self.scores else shown
        return {**self.sources, **rows, **self._critic_figures()}

    def _gap_figures(self) -> dict[str, str]:
        where = f" in {self.worst_view}," if self.worst_view and self.gap else ""
        rows = {
            "gap": f"{self.gap:.3g}{where} beyond a noise of {self.noise:.2g} "
            f"(tolerance {self.tolerance:g})"
        }
        if self.interval:
            low, high = self.interval
            rows["gap's 95% interval"] = f"{low:.3g} to {high:.3g}"
        if self.resolution and self.verdict != "fail":
            sizes = [f"a column off by {self.resolution['column']:.2g}"]
            if joint := self.resolution.get("joint"):
                sizes.append(f"a joint fault in {min(joint, 1):.0%} of the rows")
            rows["could resolve"] = ", or ".join(sizes)
        if self.pvalue is not None:
            within = ", but by less than the tolerance" if self.verdict == "pass" else ""
            differs = f": the laws differ{within}" if self.pvalue <= 0.05 else ""
            rows["same law"] = f"p = {self.pvalue:.3g}{differs}"
        return rows

    def _critic_figures(self) -> dict[str, str]:
        if not (critic := self.critic):
            return {}
        rows = {
            "critic": f"Lipschitz constant {critic['lipschitz']:.3g}; estimates W1 as "
            f"{critic['estimate']:.4g}, against the exact {critic['w1']:.4g}"
        }
        if critic["agreement"] is not None:
            flipped = "; it is higher on generated samples" if critic["opposite_sign"] else ""
            rows["critic's slope"] = (
                f"has the optimal sign over {critic['agreement']:.0%} of W1{flipped}"
            )
        return rows

    def class_table(self) -> list[dict[str, str]]:
        """One row of text for each class, failed ones first."""
        return [
            {
                "class": one.name,
                "real": str(one.n_real),
                "generated": str(one.n_generated),
                "gap": "too few" if one.gap is None else f"{one.gap:.3f}",
                "worst view": one.worst_view,
                "result": "" if one.gap is None else "ok" if one.passed else "FAIL",
            }
            for one in sorted(self.classes, key=lambda one: one.passed is not False)
        ]

    def __str__(self) -> str:
        lines = [line("verdict", self.verdict.upper())]
        for sentence in self.diagnosis:
            lines += textwrap.wrap(sentence, 100, initial_indent="  - ", subsequent_indent="    ")
        lines += [line(*row) for row in self.figures().items()]
        held = ", ".join(name for name, check in self.checks.items() if check and name != "gap")
        lines.append(line("no other cause in" if self.causes else "no fault found in", held or "-"))
        remarks = [*self.remarks[:_SHOWN_REMARKS]]
        remarks += [f"and {more} more"] if (more := len(self.remarks) - len(remarks)) else []
        for remark in remarks:
            lines += textwrap.wrap(line("remark", remark), 100, subsequent_indent=line("", ""))
        if self.classes:
            lines += ["", table(self.class_table()[:_SHOWN_CLASSES])]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        derived = "missing_modes", "underweight_modes", "causes", "diagnosis"
        return FORMAT.stamped(_plain(self) | {name: getattr(self, name) for name in derived})

    @classmethod
    def from_dict(cls, stored: Any) -> "Validation":
        """The inverse of `to_dict`. It reads version 1 too."""
        is_first = isinstance(stored, dict) and stored.get("version") == 1
        with replace(FORMAT, version=1 if is_first else FORMAT.version).decoding(stored):
            report = _built(cls, _from_version_1(stored) if is_first else stored, "the report")
            if report.verdict not in EXIT_CODES or bool(report.causes) != (
                report.verdict == "fail"
            ):
                raise ValueError(
                    f"its verdict, {report.verdict!r}, does not follow from its checks"
                )
            str(report)  # Figures that cannot be shown are damage too.
            return report

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as JSON. Of existing files, only an earlier report is replaced."""
        FORMAT.write(self.to_dict(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Validation":
        """Read what `save` wrote, or what `wgan validate --json` printed."""
        return cls.from_dict(FORMAT.read(path))

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The samples, the view at fault, the worst views, and any modes and critic."""
        from empirical.validation.plots import plot_validation

        return plot_validation(self, path)

    def html(self, path: str | os.PathLike[str]) -> None:
        """Write one page that holds everything. Of existing files, only such a page is replaced."""
        from empirical.validation.page import write_page

        write_page(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Validation.from_dict, (self.to_dict(),), {"pictures": self.pictures}


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It had one sentence for each failed check, and none of the other figures."""
    findings = [
        {"check": name, "message": check["message"], "columns": []}
        for name, check in stored["checks"].items()
        if not check["passed"] and name != "gap"
    ]
    unknown = dict.fromkeys(["interval", "resolution", "pvalue", "copies", "slope", "attainable"])
    unknown["images"] = None
    empty = {"worst_view": "", "remarks": [], "columns": [], "classes": [], "set_aside": {}}
    return {**stored, **unknown, **empty, "findings": findings}


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {one.name: _plain(getattr(value, one.name)) for one in fields(value) if one.compare}
    if isinstance(value, Mapping):
        return {name: _plain(entry) for name, entry in value.items()}
    return [*map(_plain, value)] if isinstance(value, tuple | list) else value


def _built(kind: Any, value: Any, name: str) -> Any:
    """The inverse of `_plain`, for a value that must be of this type."""
    if kind is Any:
        return value
    if get_origin(kind) is UnionType:
        return (
            None
            if value is None and NoneType in get_args(kind)
            else _built(get_args(kind)[0], value, name)
        )
    if is_dataclass(kind):
        hints, own = get_type_hints(kind), (one.name for one in fields(kind) if one.compare)
        return kind(**{key: _built(hints[key], value[key], key) for key in own})  # type: ignore[operator]
    if get_origin(kind) is tuple and isinstance(value, list):
        return tuple(_built(get_args(kind)[0], entry, name) for entry in value)
    if get_origin(kind) is Mapping and isinstance(value, dict):
        return {key: _built(get_args(kind)[1], entry, key) for key, entry in value.items()}
    if type(value) is kind is not float or (
        kind is float and type(value) in (int, float) and math.isfinite(value)
    ):
        return value
    raise ValueError(f"{name} has a value of the wrong type")
