"""The `wgan` and `solve1d` commands: parse options, call the library, print its result."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import analytic
from analytic.figures import check_plot_path
from analytic.files import read_samples
from analytic.one_d.ranking import usable_families
from analytic.one_d.survey import survey

_HELP = {"max_content_width": 100}
_READING = ("column", "weights", "na", "sheet", "delimiter", "decimal")
_SIGNS = {"positive": 1, "negative": -1}
_NAMES = ", ".join(analytic.ACTIVATIONS)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


class BadInput(click.ClickException):
    exit_code = 2


@contextmanager
def _refusals() -> Iterator[None]:
    """The library refuses bad input with these two exceptions, and its message says it all."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise BadInput(str(error)) from None


def _print_json(result: Any) -> None:
    click.echo(json.dumps(result.to_dict(), allow_nan=False))


@click.group(context_settings=_HELP)
@click.version_option(package_name="wgan-theory")
def wgan() -> None:
    """The best generator that Wasserstein GAN theory allows, computed exactly."""


@wgan.command(context_settings=_HELP)
@click.option("--data", metavar="FILE", help="A .npy, .npz, text, Parquet or xlsx file, or -.")
@click.option("--dist", metavar="LAW", help="Instead of data, a SciPy law such as 'gamma(2)'.")
@click.option(
    "--h",
    multiple=True,
    default=["identity"],
    metavar="NAME|FORMULA",
    help=f"{_NAMES}, or a formula such as 'z**3'. Repeat it, or say all, to rank them.",
)
@click.option("--q", type=click.Choice([1, 2]), default=2, show_default=True, help="The order.")
@click.option(
    "--latent",
    default="normal",
    metavar="LAW",
    help="The law of Z: normal (the default), uniform, or a SciPy law such as 't(5)'.",
)
@click.option("--theta1", type=float, help="Hold theta1 at this value.")
@click.option("--sign", type=click.Choice(list(_SIGNS)), help="Fix theta2's sign.")
@click.option("--column", metavar="NAME", help="The data's column, by name or by number from 1.")
@click.option("--all-columns", "by_column", is_flag=True, help="Fit every column of numbers.")
@click.option("--weights", metavar="NAME", help="A column of weights.")
@click.option("--counts", is_flag=True, help="The weights are numbers of observations.")
@click.option("--na", multiple=True, metavar="CODE", help="A code for missing cells. Repeatable.")
@click.option("--sheet", metavar="NAME", help="The workbook's sheet, by name or by number from 1.")
@click.option("--delimiter", metavar="CHAR", help="What separates fields; also tab or space.")
@click.option("--decimal", metavar="CHAR", help="The decimal mark, where the file leaves doubt.")
@click.option(
    "--confidence",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    is_flag=False,
    flag_value=0.95,
    metavar="[LEVEL]",
    help="Add standard errors and confidence intervals, at 0.95 unless given.",
)
@click.option("--test", is_flag=True, help="Test whether the data could come from the family.")
@click.option("--seed", "rng", type=click.IntRange(0), default=0, help="Seeds those two.")
@click.option("--plot", metavar="FILE", help="Draw the (best) fit to a .png, .pdf or .svg file.")
@click.option("--save", metavar="FILE", help="Save the (best) fit as JSON.")
@_json_option
def solve1d(
    data: str | None,
    dist: str | None,
    sign: str | None,
    plot: str | None,
    save: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the generator theta1 + theta2*h(Z) nearest to the data in Wasserstein distance."""
    reading, every = {name: options.pop(name) for name in _READING}, options["by_column"]
    if (data is None) == (dist is None):
        raise click.UsageError("Give either --data or --dist.")
    if dist is not None and (every or any(reading.values())):
        raise click.UsageError("--dist reads no file; leave out the options that choose columns.")
    if every and (reading["column"] or plot or save):
        raise click.UsageError("--column, --plot and --save are for one column, not --all-columns.")
    with _refusals():
        # A mistake in these should not wait for a large file to be read.
        usable_families(options["h"], options["latent"], options["q"])
        if plot:
            check_plot_path(plot)
        sources: Any = [dist] if data is None else read_samples(data, every=every, **reading)
        result = survey(sources, sign=_SIGNS.get(sign or ""), **options)
        if save:
            result.entries[0].fit.save(save)
        if plot:
            result.entries[0].fit.plot(plot)
    for note in result.notes:
        click.echo(f"Note: {note}", err=True)
    _print_json(result) if as_json else click.echo(result)


@wgan.command(context_settings=_HELP)
@click.option("--h", default="identity", metavar="NAME|FORMULA", help=f"{_NAMES}, or a formula.")
@click.option("--dist", metavar="LAW", help="The data's law, such as 'normal(mu, sigma)'.")
@click.option("--digits", type=click.IntRange(1), help="Evaluate to this many digits.")
@click.option("--steps", is_flag=True, help="Show the steps of the derivation.")
@click.option("--latex", is_flag=True, help="Print LaTeX.")
@_json_option
def derive(
    h: str, dist: str | None, digits: int | None, steps: bool, latex: bool, as_json: bool
) -> None:
    """Derive the optimum symbolically, in general or for one law of the data."""
    from analytic.symbolic import parse_random_variable

    with _refusals():
        derivation = analytic.derive(h, None if dist is None else parse_random_variable(dist))
        result = derivation if digits is None else derivation.evalf(digits)
        if as_json:
            _print_json(result)
        else:
            click.echo(result.latex(steps=steps) if latex else result.text(steps=steps))
