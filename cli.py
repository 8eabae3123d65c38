"""The `wgan` and `solve1d` commands: parse options, call the library, print its result."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import analytic
from analytic.files import read_sample
from analytic.laws.family import resolve_family

_HELP = {"max_content_width": 100}


class BadInput(click.ClickException):
    exit_code = 2


@contextmanager
def _refusals() -> Iterator[None]:
    """The library refuses bad input with these two exceptions, and its message says it all."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise BadInput(str(error)) from None


@click.group(context_settings=_HELP)
@click.version_option(package_name="wgan-theory")
def wgan() -> None:
    """The best generator that Wasserstein GAN theory allows, computed exactly."""


@wgan.command(context_settings=_HELP)
@click.option(
    "--data",
    required=True,
    metavar="FILE",
    help="A .npy, .npz, CSV, TSV, text, Parquet or xlsx file; - reads standard input.",
)
@click.option(
    "--h",
    default="identity",
    show_default=True,
    metavar="NAME|FORMULA",
    help=f"{', '.join(analytic.ACTIVATIONS)}, or a formula such as 'z**3'.",
)
@click.option("--q", type=click.Choice([1, 2]), default=2, show_default=True, help="The order.")
@click.option(
    "--latent",
    default="normal",
    show_default=True,
    metavar="LAW",
    help="The law of Z: normal, uniform, or a SciPy distribution such as 't(5)'.",
)
@click.option("--theta1", type=float, help="Hold theta1 at this value.")
@click.option("--sign", type=click.Choice(["positive", "negative"]), help="Fix theta2's sign.")
@click.option("--column", metavar="NAME", help="The data's column, by name or by number from 1.")
@click.option("--weights", metavar="NAME", help="A column of weights.")
@click.option("--na", multiple=True, metavar="CODE", help="A code for missing cells. Repeatable.")
@click.option("--sheet", metavar="NAME", help="The workbook's sheet, by name or by number from 1.")
@click.option("--delimiter", metavar="CHAR", help="What separates fields; also tab or space.")
@click.option("--decimal", metavar="CHAR", help="The decimal mark, where the file leaves doubt.")
@click.option("--save", metavar="FILE", help="Save the fit as JSON.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def solve1d(
    data: str,
    h: str,
    q: int,
    latent: str,
    theta1: float | None,
    sign: str | None,
    save: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Find the generator theta1 + theta2*h(Z) nearest to a sample in Wasserstein distance."""
    with _refusals():
        # A mistake in h should not wait for a large file to be read.
        resolve_family(h, latent).require_moment(q)
        sample = read_sample(data, **reading)
        fit = analytic.solve1d(
            sample.values,
            h,
            q,
            weights=sample.weights,
            latent=latent,
            theta1=theta1,
            sign={None: None, "positive": 1, "negative": -1}[sign],
        )
        if save:
            fit.save(save)
    for note in sample.notes:
        click.echo(f"Note: {note}", err=True)
    if as_json:
        click.echo(json.dumps(fit.to_dict() | {"input": sample.to_dict()}, allow_nan=False))
    else:
        click.echo(f"{sample}\n{fit}")
