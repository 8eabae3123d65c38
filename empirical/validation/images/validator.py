"""A `Validator` whose table is the images' pixels, and whose views and checks know images."""

import math
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analytic.arrays import Indices, Numbers, one_blas_thread
from analytic.inputs import whole_number
from analytic.sliced.frechet import Normal
from empirical.features.encoders import Encoder, open_encoder
from empirical.features.scores import LEAST_ROWS, MOST_FEATURES, NEIGHBOUR_ROWS, score_features
from empirical.images import Images, holds_images, open_images
from empirical.models import train_mode_note
from empirical.validation import arguments, summary
from empirical.validation.arguments import Settings
from empirical.validation.checks.diversity import check_diversity
from empirical.validation.checks.evidence import Evidence
from empirical.validation.checks.gap import check_gap
from empirical.validation.checks.modes import check_modes
from empirical.validation.checks.shares import check_shares
from empirical.validation.findings import Finding, Rank, diagnose
from empirical.validation.gap import Gap
from empirical.validation.groups import repeated_rows, row_hashes
from empirical.validation.images import regions, sources, views
from empirical.validation.images.copies import Originals, check_image_copies
from empirical.validation.images.gallery import gallery
from empirical.validation.images.survey import MOST_JUDGED, Frame, Survey
from empirical.validation.inputs import Data, Generated
from empirical.validation.pictures import Histogram
from empirical.validation.report import Validation
from empirical.validation.samples import Samples
from empirical.validation.scores import same_law_pvalue
from empirical.validation.validator import Validator
from empirical.validation.variables import Number, Variable
from empirical.validation.views.view import View

_LEAST_DRAWS, _MOST_DRAWS = 5000, 10**6
# Without an encoder, density and coverage take this many images a side.
_PIXEL_NEIGHBOURS = 2000


def are_images(
    data: Any, images: bool | None, for_images: Mapping[str, Any], for_tables: Mapping[str, Any]
) -> bool:
    """Whether to judge the data as images. The mappings hold the options that suit one kind."""
    given = [name for name, value in for_tables.items() if value is not None]
    asked = [name for name, value in for_images.items() if value is not None]
    if images is False and asked:
        raise ValueError(f"{asked[0]} is for images; leave out either it or images=False")
    is_asked = bool(images or asked)
    if given and (is_asked or (isinstance(data, str | os.PathLike) and os.path.isdir(data))):
        raise ValueError(f"{given[0]} is for tables, and the data is images; leave it out")
    return is_asked or (images is None and not given and holds_images(data))


@dataclass(frozen=True, kw_only=True)
class ImageValidator(Validator):
    """`data` is the table of the judged images' pixels, in grey levels."""

    frame: Frame
    real: Survey
    held: Survey | None
    encoder: Encoder | None
    generated_range: tuple[float, float] | None
    with_image_scores: bool

    @classmethod
    def of(
        cls,
        source: Any,
        settings: Settings,
        seed: int,
        scores: bool,
        progress: bool,
        *,
        labels: Any,
        groups: Any,
        holdout: Any,
        encoder: Any,
        generated_range: Any,
    ) -> "ImageValidator":
        stated, images = sources.checked_range(generated_range), open_images(source)
        if isinstance(labels, str) or isinstance(groups, str):
            raise ValueError("images have no columns; pass labels and groups as one for each image")
        encoder = None if encoder is None else open_encoder(encoder)
        frame, rng = Frame.of(images), np.random.default_rng(seed)

        def surveyed(images: Images, most: int, title: str) -> Survey:
            survey = Survey.of(images, frame, rng, most, title if progress else "")
            for row in np.setdiff1d(np.arange(images.n), survey.finite)[:1]:
                images.require_finite(next(images.batches(np.array([row]))), [row])
            return survey

        real, held = surveyed(images, MOST_JUDGED, "real images"), None
        if (real.hashes == real.hashes[0]).all():
            raise ValueError("the real images are all the same; pass data that varies")
        if holdout is not None:
            held = surveyed(sources.beside(holdout, images)[0], 0, "holdout")
        data = Data.of(
            real.pixel_table(),
            columns=(),
            ignore=(),
            types={},
            names=real.pixel_names(),
            labels=_judged(labels, "labels", real),
            groups=_judged(groups, "groups", real),
            numbers_only=False,
            layout={},
        )
        return cls(
            data,
            settings,
            centres=None,
            holdout=None,
            standardise=False,
            with_scores=False,
            seed=seed,
            progress=progress,
            layout={},
            frame=frame,
            real=real,
            held=held,
            encoder=encoder,
            generated_range=stated,
            with_image_scores=scores,
        )

    def __call__(
        self,
        generator: Any,
        *,
        latent_dim: int | None = None,
        n_samples: int | None = None,
        critic: Any = None,
        generated_columns: Any = (),
        generated_labels: Any = None,
    ) -> Validation:
        if critic is not None or generated_columns:
            raise ValueError("critic and generated_columns are for tables; leave them out")
        generator, real = arguments.opened(generator), self.real.images
        with ExitStack() as stack:
            source, labels = self._drawn(generator, latent_dim, n_samples, stack)
            images, findings = sources.beside(source, real, self.generated_range)
            if note := train_mode_note(arguments.model_of(generator)):
                findings.append(Finding("export", note, "explanation", rank=Rank.KNOWN_MISTAKE))
            title = "generated images" if self.progress else ""
            fake = Survey.of(images, self.frame, self._stream("judged"), MOST_JUDGED, title)
            labels = generated_labels if labels is None else labels
            report = self._judge_images(fake, _judged(labels, "generated_labels", fake), findings)
            about = {"real images": real.describe(), "generated images": images.describe()}
        if self.encoder:
            about |= self.encoder.about
        size = math.prod(self.frame.shape)
        return replace(report, n_real=real.n, n_generated=images.n, d=size, images=about)

    def _drawn(
        self, generator: Any, latent_dim: int | None, n_samples: int | None, stack: ExitStack
    ) -> tuple[Any, Any]:
        rng = self._stream("draws")

        def draw(count: int) -> tuple[Any, Any]:
            return arguments.drawn(generator, self.data, count, latent_dim, None, rng, False, False)

        # A frame has a method `sample` too.
        is_fit = hasattr(type(generator), "sample") and not hasattr(type(generator), "dtypes")
        if arguments.model_of(generator) is None and not is_fit:
            return draw(1)
        count = max(self.data.n, _LEAST_DRAWS) if n_samples is None else n_samples
        count = whole_number(count, "n_samples", 1, _MOST_DRAWS)
        return sources.drawn_images(draw, count, self.frame.shape, stack, self.progress)

    @cached_property
    def _variables(self) -> list[Variable]:
        """Pixels share one unit, so that a corner that is nearly always black does not count."""
        least, own = 255 * self.frame.unit, super()._variables
        return [views.in_unit(v, least) if isinstance(v, Number) else v for v in own]

    def _beside(self, generated: Generated, like: Generated) -> Samples:
        settings, own = self.settings, (*generated.columns, generated.label)
        pairs = zip(self._variables, own, strict=False)
        variables = [v.beside(column, settings.tolerance) for v, column in pairs if column]
        real, fake = (row_hashes(c.values for c in t.columns if c) for t in (self.data, generated))
        # A generator that repeats itself where the data does not is at fault.
        groups = self.data.groups or repeated_rows(real, fake)
        both = groups, groups and repeated_rows(fake, real)
        return views.ImageSamples(variables, settings.tolerance, settings.q, self.seed, both)

    @cached_property
    def originals(self) -> Originals:
        return Originals(self.real, self._stream("originals"))

    @cached_property
    def _real_features(self) -> Numbers:
        assert self.encoder
        return self.encoder.features(self.real.images, progress=self.progress)

    def _judge_images(self, fake: Survey, labels: Any, findings: list[Finding]) -> Validation:
        count, broken = fake.images.n, fake.images.n - len(fake.finite)
        message = f"{broken} of {count} images hold NaN or infinity"
        findings.append(Finding("finite", message, "fault" if broken else "clear", Rank.INVALID))
        if count < 2:
            raise ValueError("there is one generated image; pass thousands")
        if len(fake.judged) < 2:
            table = Generated(self.data.table, (), None, None, fake.judged, ())
            return self._report(table, findings, diagnose(findings), "fail")
        if (
            max(len(self.real.judged), len(fake.judged))
            == MOST_JUDGED
            < max(count, self.real.images.n)
        ):
            message = f"all images were read, and {MOST_JUDGED:,} a side were judged for their law"
            findings.append(Finding("reading", message, "remark"))
        generated = Generated.of(fake.pixel_table(), self.data, "the images", {}, labels=labels)
        features = None
        if self.encoder:
            own = self.encoder.features(fake.images, fake.finite, progress=self.progress)
            features = self._real_features, own
        trial = _Trial(self, fake, features)
        with one_blas_thread():
            report = self._judge(generated, findings, None, None, trial.views, trial.checks)
            statistics = trial.statistics
            # The table of pixels is too coarse to show fine texture, so there are two tests.
            if report.pvalue and (second := same_law_pvalue(statistics)):
                report = replace(report, pvalue=min(2 * report.pvalue, 2 * second, 1.0))
            copies = trial.copies if "copies" in report.causes else None
            tables = trial.judged_on, statistics
            sheets = gallery(self.real, fake, tables, trial.lost, trial.invented, copies)
        kinds = {number.column: "statistic" for number in statistics.numbers}
        columns = {v.column: Histogram.of(v) for v in statistics.variables}
        return replace(
            report,
            copies=copies,
            scores=self._image_scores(fake, features) if self.with_image_scores else None,
            columns=summary.column_lines(statistics, trial.gap, kinds, []),
            pictures=replace(report.pictures, columns=columns, binned_labels=(), sheets=sheets),
        )

    def _image_scores(
        self, fake: Survey, features: tuple[Numbers, Numbers] | None
    ) -> dict[str, Any] | None:
        x, y = features or (self.real.pixels, fake.pixels)
        if min(len(x), len(y)) < LEAST_ROWS or x[0].size > MOST_FEATURES:
            return None
        sides = Normal.of(x, "the data"), Normal.of(y, "the generated images")
        rows = NEIGHBOUR_ROWS if features else _PIXEL_NEIGHBOURS
        found = score_features(*sides, self._stream("scores"), {}, rows)
        pixels = "pixels from 0 to 1, at {} x {}".format(*fake.pixels.shape[2:])
        return {
            "of": "the encoder's features" if features else pixels,
            "precision": found.precision,
            "recall": found.recall,
            **{name: one.value for name, one in found.found().items()},
            "intervals": {name: asdict(one) for name, one in found.found().items()},
        }


class _Trial:
    """One generator's views and checks, and what they leave for the report and its pictures."""

    statistics: Samples
    judged_on: Samples  # the features if there are any, and else the pixels
    gap: Gap
    lost: dict[str, Indices]  # the real rows of each missing mode
    invented: regions.Region | None
    copies: Mapping[str, Any] | None

    def __init__(
        self, validator: ImageValidator, fake: Survey, features: tuple[Numbers, Numbers] | None
    ) -> None:
        self.validator, self.real, self.fake = validator, validator.real, fake
        self.features, self.unit = features, validator.frame.unit

    def views(self, pixels: Samples) -> list[View]:
        real, fake = self.real, self.fake
        self.statistics, self.judged_on = (
            views.statistic_samples(pixels, real, fake, self.unit),
            pixels,
        )
        by_content = regions.shifts_by_content(pixels, self.statistics)
        found = views.statistic_views(self.statistics, [*real.statistics], by_content)
        if self.features:
            x, y = (
                self.features[0][real.judged],
                self.features[1][fake.finite.searchsorted(fake.judged)],
            )
            self.judged_on = views.feature_samples(pixels, x, y)
            found += views.plain_views(self.judged_on, "features")
        return found + views.plain_views(pixels, "pixels")

    def checks(self, evidence: Evidence) -> list[Finding]:
        pixels, validator, self.gap = evidence.samples, self.validator, evidence.gap
        rng = pixels.stream("images")
        copies = check_image_copies(evidence, validator.originals, self.fake, validator.held, rng)
        self.copies = _all_copies([f.details["copies"] for f in copies if f.details])
        findings = [replace(finding, details={}) for finding in copies]
        kinds, (lost, self.invented) = regions.check_kinds(evidence, self.judged_on)
        if self.features and not (lost or self.invented):
            kinds, (lost, self.invented) = regions.check_kinds(evidence, pixels)
        self.lost = regions.by_kind(self.judged_on, lost) if lost else {}
        if classes := evidence.classes:
            by_class = check_modes(replace(evidence, judged=self.judged_on), rng)
            kinds = [*(f if f.cause == "modes" else _as_symptom(f) for f in by_class), *kinds]
            missing = {
                f"class {mode.name}": np.flatnonzero(classes.of_row == index)
                for index, mode in enumerate(by_class[0].details["modes"])
                if mode.state != "covered"
            }
            self.lost = missing or self.lost
        findings += kinds + regions.check_frame(evidence, self.real, self.fake, self.unit)
        findings += check_diversity(evidence, rng)
        if pixels.categories:
            findings += check_shares(evidence, rng)
        of_views = [f for f in check_gap(evidence, rng) if f.role != "clear" or f.cause == "labels"]
        causes = sorted(
            views.NAMED_FAULTS | {"pixels"} | ({"features"} if self.features else set())
        )
        clear = [Finding(cause, "no view shows this as a cause", "clear") for cause in causes]
        return _texture_first(findings + _worst_of_each(of_views)) + clear


def _as_symptom(finding: Finding) -> Finding:
    return replace(finding, rank=Rank.HOLE, symptom_of=views.IMAGE_CAUSES)


def _texture_first(findings: list[Finding]) -> list[Finding]:
    """A named fault that no lost kind of image accounts for may be why that kind is lost."""
    named = (f for f in findings if f.cause in views.NAMED_FAULTS and f.rank == Rank.SPECIFIC)
    if all("modes" in finding.symptom_of or finding.role != "fault" for finding in named):
        return findings
    return [replace(f, rank=Rank.DIVERSITY) if f.rank == Rank.MODES else f for f in findings]


def _worst_of_each(findings: list[Finding]) -> list[Finding]:
    """Of each cause and rank, since hundreds of pixels may all say the same."""
    kept: dict[Any, Finding] = {}
    for finding in sorted(findings, key=lambda f: (f.role != "fault", -f.size)):
        if finding.role == "explanation":
            finding = replace(finding, symptom_of=finding.symptom_of | {"modes"})
        is_class = finding.cause == "labels"
        key = finding.cause, finding.rank, "modes" in finding.symptom_of
        kept.setdefault(finding.message if is_class else key, finding)
    return [*kept.values()]


def _all_copies(found: list[Mapping[str, Any]]) -> dict[str, Any] | None:
    """Exact and near copies together. The near are a share of the images that are not exact."""
    if not found:
        return None
    return {
        "share": 1 - math.prod(1 - one["share"] for one in found),
        "chance": sum(one["chance"] for one in found),
        **{name: [row for one in found for row in one[name]] for name in ("rows", "sources")},
    }


def _judged(values: Any, name: str, survey: Survey) -> Indices | None:
    """Of one value for each image, those of the judged ones."""
    if values is None:
        return None
    array = np.asarray(values.cpu() if hasattr(type(values), "cpu") else values).squeeze()
    if array.shape != (n := survey.images.n,):
        raise ValueError(f"{name} has shape {array.shape}; pass one for each of the {n} images")
    return array[survey.judged]
