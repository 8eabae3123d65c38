"""One data set, ready to judge any number of generators: views, then checks, then a report."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from analytic.arrays import Floats, Numbers, one_blas_thread
from analytic.files import Column
from analytic.files.names import listed
from empirical.models import examine_critic, train_mode_note
from empirical.validation import arguments, limits, scores, summary
from empirical.validation.arguments import Settings
from empirical.validation.checks import run_checks
from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import Finding, Rank, diagnose
from empirical.validation.gap import Gap
from empirical.validation.inputs import Data, Generated
from empirical.validation.limits import SlopeLimit
from empirical.validation.pictures import Pictures
from empirical.validation.references.data import against_data
from empirical.validation.references.family import gap_to_optimum, narrow_columns
from empirical.validation.references.line import against_line
from empirical.validation.references.linear import against_linear
from empirical.validation.references.lipschitz import against_lipschitz
from empirical.validation.references.reference import Matrices, Reference
from empirical.validation.report import Check, Validation
from empirical.validation.samples import NOTABLE_DESIGN_EFFECT, Samples, named_stream
from empirical.validation.variables import Number, Variable, real_variables
from empirical.validation.views import all_views
from empirical.validation.views.view import View


@dataclass(frozen=True)
class Validator:
    """The fields are the arguments of `validate`, once they are checked."""

    data: Data
    settings: Settings
    centres: Floats | None
    holdout: Generated | None
    standardise: bool
    with_scores: bool
    seed: int
    progress: bool
    layout: Mapping[str, Any]
    # The baseline depends on a generator only through the number of its samples.
    _baselines: dict[tuple[int, int], dict[str, Any]] = field(default_factory=dict)

    def __call__(
        self,
        generator: Any,
        *,
        latent_dim: int | None = None,
        n_samples: int | None = None,
        critic: Any = None,
        generated_columns: Sequence[str | int] = (),
        generated_labels: Any = None,
    ) -> Validation:
        data, settings, d = self.data, self.settings, len(self.data.columns)
        settings.check_width(d, critic)
        generator, count = arguments.opened(generator), settings.draws(n_samples, data.n, d)
        width, rng = 1 if settings.h is not None else settings.rank, self._stream("draws")
        rows, labels = arguments.drawn(
            generator, data, count, latent_dim, width, rng, self.progress
        )
        generated = Generated.of(
            rows,
            data,
            "the generator's samples",
            self.layout,
            columns=generated_columns,
            labels=generated_labels if labels is None else labels,
        )
        findings = [*generated.findings]
        if note := train_mode_note(arguments.model_of(generator)):
            findings.append(Finding("export", note, "explanation", rank=Rank.KNOWN_MISTAKE))
        pairs = zip(data.columns, generated.columns, strict=True)
        has_numbers = all(own for real, own in pairs if real.kind in ("number", "date"))
        needs_numbers = self._has_family or self.centres is not None
        if not len(generated.kept) or (needs_numbers and not has_numbers):
            return self._report(generated, findings, diagnose(findings), "fail")
        slope = None
        if settings.h is None and not settings.rank and len(self._variables) == d:
            is_plain = labels is None and all(c.kind == "number" for c in data.columns)
            model = arguments.model_of(generator) if is_plain else None
            slope = SlopeLimit.of(
                model,
                settings.lipschitz,
                latent_dim=latent_dim,
                likely_dim=width,
                rng=self._stream("slope"),
            )
        with one_blas_thread():
            return self._judge(generated, findings, slope, critic)

    @property
    def _has_family(self) -> bool:
        settings, d = self.settings, len(self.data.columns)
        return settings.h is not None or bool(settings.rank or (settings.lipschitz and d == 1))

    def _stream(self, name: str) -> np.random.Generator:
        return named_stream(self.seed, name)

    @cached_property
    def _variables(self) -> list[Variable]:
        """The data's share of the work on single columns. A label comes last."""
        data = self.data
        variables = real_variables(data.columns, data.table.named)
        if not any(v.scale.unit if isinstance(v, Number) else v.known > 1 for v in variables):
            raise ValueError(
                "the data is a single point, so it has no standard deviation to measure a gap in; "
                "pass data that varies"
            )
        if data.classes:
            (label,) = real_variables([data.classes.column], named=True)
            variables.append(replace(label, position=len(data.columns)))
        return variables

    def _beside(self, generated: Generated, like: Generated) -> Samples:
        """The variables that both tables have."""
        settings = self.settings
        own, wanted = ((*table.columns, table.label) for table in (generated, like))
        variables = [
            variable.beside(column, settings.tolerance)
            for variable in self._variables
            if wanted[variable.position] and (column := own[variable.position])
        ]
        label = variables[-1].column if generated.label and like.label else None
        groups = self.data.groups, generated.groups
        return Samples(variables, settings.tolerance, settings.q, self.seed, groups, label)

    def _judge(
        self,
        generated: Generated,
        findings: list[Finding],
        slope: SlopeLimit | None,
        critic: Any,
        views: Callable[[Samples], list[View]] = all_views,
        checks: Callable[[Evidence], list[Finding]] = run_checks,
    ) -> Validation:
        samples = self._beside(generated, generated)
        matrices = Matrices.of(*self._numeric_columns(samples, generated), self.standardise)
        evidence = self._evidence(generated, samples, matrices, slope, views)
        judged, reference, gap = evidence.judged, evidence.reference, evidence.gap
        findings += [*checks(evidence), *self._remarks(evidence, matrices)]
        diagnosis = diagnose(findings)
        verdict, reason, fields = self._verdict(evidence, matrices, findings, bool(diagnosis))
        for finding in (*reversed(findings), *reversed(diagnosis)):
            fields |= finding.details
        q, rng = self.settings.q, self._stream("limits")
        if slope:
            diagnosis, fields["slope"] = limits.with_slope_floor(
                diagnosis, slope, matrices, reference, q, rng
            )
        if self.settings.units:
            fields["attainable"] = reached = limits.attainable(
                matrices, self.settings.units, q, rng
            )
            if verdict == "fail":
                findings.append(limits.width_remark(reached, matrices.unit * reference.distance))
        if critic is not None:
            number = samples.numbers[0]
            fields["critic"] = examine_critic(critic, number.real, number.given).to_dict()
        kinds = {column.name: column.kind for column in self.data.columns}
        return self._report(
            generated,
            findings,
            diagnosis,
            verdict,
            Check(gap.verdict != "fail", reason),
            distance=matrices.unit * reference.distance,
            floor=matrices.unit * reference.floor,
            floor_kind=reference.kind,
            floor_description=reference.description,
            optimum=reference.optimum,
            gap=gap.size,
            noise=gap.views[0].noise if gap.views else 0.0,
            interval=gap.interval if gap.views else None,
            worst_view=gap.views[0].view.name if gap.views else "",
            resolution=gap.resolution(),
            pvalue=scores.same_law_pvalue(judged),
            columns=summary.column_lines(samples, gap, kinds, diagnosis),
            classes=summary.class_lines(judged, gap),
            pictures=Pictures.of(evidence, diagnosis, fields, self.data.table),
            **fields,
        )

    def _evidence(
        self,
        generated: Generated,
        samples: Samples,
        matrices: Matrices,
        slope: SlopeLimit | None,
        views: Callable[[Samples], list[View]],
    ) -> Evidence:
        reference = self._reference(matrices)
        if reference.rows is None:
            judged, gap = samples, Gap.of(views(samples), self.settings.tolerance)
        else:
            judged, gap = gap_to_optimum(samples, matrices, reference, progress=self.progress)
        return Evidence(
            generated,
            samples,
            judged,
            reference,
            gap,
            holdout=self._beside(self.holdout, generated) if self.holdout else None,
            centres=None if self.centres is None else self.centres.tolist(),
            classes=self.data.classes,
            slope=slope,
            unjudged=[c for c in self.data.table.columns if c.kind in ("key", "text")],
        )

    def _remarks(self, evidence: Evidence, matrices: Matrices) -> list[Finding]:
        """What the verdict assumed about the rows and the columns."""
        samples, remarks = evidence.samples, []
        if samples.real.groups and (effect := samples.design_effects[0]) > NOTABLE_DESIGN_EFFECT:
            remarks.append(
                f"the real rows are not independent ({samples.real.groups.reason}), so "
                f"{samples.real.size} of them count as about {samples.real.size / effect:.0f}"
            )
        if self.data.groups and not samples.fake.groups and evidence.gap.verdict == "fail":
            remarks.append(
                "the generated rows were taken as independent; give any groups as a column"
            )
        if evidence.has_family and (
            narrow := narrow_columns(samples, matrices, evidence.reference)
        ):
            remarks.append(
                f"the family's distance hardly sees {listed([n.label for n in narrow], most=6)}, "
                "so their spreads were judged coarsely; train and validate with standardise"
            )
        return [Finding("assumptions", remark, "remark") for remark in remarks]

    def _verdict(
        self, evidence: Evidence, matrices: Matrices, findings: list[Finding], has_fault: bool
    ) -> tuple[str, str, dict[str, Any]]:
        """The verdict, the gap's reason, and the report's fields that bear on them."""
        samples, gap = evidence.samples, evidence.gap
        doubts = [finding.message for finding in findings if finding.role == "doubt"]
        verdict = "fail" if has_fault else "inconclusive" if doubts else gap.verdict
        fields = (
            self._scores(samples, evidence.judged, matrices, verdict) if self.with_scores else {}
        )
        if (
            verdict == "pass"
            and fields.get("scores")
            and scores.contradict_a_pass(fields["scores"])
        ):
            verdict = "inconclusive"
            doubts.append("no view fails, but density and coverage are far from a perfect sample's")
        if verdict == "inconclusive":
            size = 2 / (1 / samples.real.size + 1 / samples.fake.size)
            fields["samples_needed"] = _rounded_up(size * max(gap.growth, 4 if doubts else 2))
        return verdict, doubts[0] if doubts and verdict != "fail" else gap.reason, fields

    def _numeric_columns(
        self, samples: Samples, generated: Generated
    ) -> tuple[list[Numbers], list[Numbers]]:
        """What `distance` is measured on. A table without numbers has its rows as points."""
        pairs: list[tuple[Column, Column]] = [
            (real, fake)
            for real, fake in zip(self.data.columns, generated.columns, strict=True)
            if fake and real.kind in ("number", "boolean") and not np.isnan(real.values).all()
        ]
        if not pairs:
            x, y = (
                samples.points(side.numbers, side.codes) for side in (samples.real, samples.fake)
            )
            return [*x.T], [*y.T]
        filled = [_filled(real.values, fake.values) for real, fake in pairs]
        return [x for x, _ in filled], [y for _, y in filled]

    def _reference(self, matrices: Matrices) -> Reference:
        settings, rng = self.settings, self._stream("reference")
        q, tolerance = settings.q, settings.tolerance
        if settings.h is not None:
            reference = against_line(matrices, settings.h, q, tolerance, rng)
        elif settings.rank:
            reference = against_linear(
                matrices, settings.rank, q, tolerance, rng, progress=self.progress
            )
        elif settings.lipschitz:
            reference = against_lipschitz(matrices, settings.lipschitz, q, rng)
        else:
            return against_data(matrices, q, rng)
        if reference.distance < reference.floor - tolerance / 2:
            reference.lookalikes["family"] = (
                "the generator is nearer to the data than any in this family can be, so it is not "
                "in the family: validate it without one"
            )
        return reference

    def _scores(
        self, samples: Samples, judged: Samples, matrices: Matrices, verdict: str
    ) -> dict[str, Any]:
        """Scores that see what the tolerance forgives are taken again on blurred rows."""
        rng, found = self._stream("scores"), None
        is_plain = len(samples.variables) == matrices.d
        if is_plain:
            found = scores.neighbour_scores(matrices.real, matrices.fake, rng, self.progress)
        if not is_plain or (verdict == "pass" and found and scores.contradict_a_pass(found)):
            found = scores.blurred_scores(judged, rng, self.progress)
        if self._has_family or not is_plain:
            return {"scores": found}
        if (key := matrices.fake.shape) not in self._baselines:
            rng = self._stream("baseline")
            self._baselines[key] = scores.baseline(matrices, self.settings.q, rng, self.progress)
        return {"scores": found, "baseline": self._baselines[key]}

    def _report(
        self,
        generated: Generated,
        findings: list[Finding],
        diagnosis: list[Finding],
        verdict: str,
        gap_check: Check | None = None,
        **fields: Any,
    ) -> Validation:
        checks, causes = summary.checks_and_causes(findings, diagnosis)
        remarks = [finding.message for finding in findings if finding.role == "remark"]
        aside = dict(self.data.set_aside)
        if generated.label and self.data.classes:
            aside.pop(self.data.classes.column.name, None)
        return Validation(
            verdict,
            checks if gap_check is None else checks | {"gap": gap_check},
            q=self.settings.q,
            tolerance=self.settings.tolerance,
            n_real=self.data.n,
            n_generated=generated.table.n,
            d=len(self.data.columns),
            findings=causes,
            remarks=tuple(dict.fromkeys([*self.data.remarks, *remarks])),
            set_aside=aside,
            **fields,
        )


def _filled(real: Floats, fake: Floats) -> tuple[Floats, Floats]:
    """With the data's median in each gap."""
    if not (np.isnan(real).any() or np.isnan(fake).any()):
        return real, fake
    median = np.nanmedian(real)
    return np.where(np.isnan(real), median, real), np.where(np.isnan(fake), median, fake)


def _rounded_up(count: float) -> int:
    step = 10 ** max(int(math.log10(count)) - 1, 0)
    return int(step * math.ceil(count / step))
