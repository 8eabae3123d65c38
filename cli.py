"""The `wgan` and `solve1d` commands: parse options, call the library, print its result."""

import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import TextIOWrapper
from typing import Any, NoReturn, TypeVar

import click
from click.core import ParameterSource

import analytic
from analytic import mixtures
from analytic.figures import PLOT
from analytic.files import open_samples, read_matrix
from analytic.networks.arguments import positive_number
from analytic.one_d.ranking import usable_families
from analytic.one_d.storage import FORMAT as FIT_FORMAT
from analytic.one_d.survey import survey
from analytic.storage import JsonFormat, Output

Command = TypeVar("Command", bound=Callable[..., Any])

# A verdict exits 0, 1 or 3. The last two are what a shell gives for SIGINT and SIGPIPE.
_REFUSED, _BROKE_DOWN, _INTERRUPTED, _PIPE_CLOSED = 2, 4, 130, 141
_HELP = {"max_content_width": 100}
_LAYOUT = ("na", "sheet", "delimiter", "decimal", "encoding")
_READING = ("column", "weights", *_LAYOUT)
_SIGNS = {"positive": 1, "negative": -1}
_FAMILY = ("h", "theta1", "bounds", "sign", "confidence", "test")
# For each option, the names in `analytic` of its solver and of that solver's result.
_NETWORK_SOLVERS = {
    "lipschitz": ("solve_lipschitz", "LipschitzFit"),
    "within": ("least_lipschitz", "LipschitzFit"),
    "units": ("solve_relu", "ReluFit"),
}
_NAMES = ", ".join(analytic.ACTIVATIONS)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
_latex_option = click.option("--latex", is_flag=True, help="Print LaTeX, for inside an equation.")
_order_option = click.option(
    "--q", type=click.Choice([1, 2]), default=2, show_default=True, help="The order."
)
_seed_option = click.option(
    "--seed", "rng", type=click.IntRange(0), default=0, help="Seeds all random draws."
)
_standardise_option = click.option(
    "--standardise", "--standardize", is_flag=True, help="Give each column variance 1."
)
_columns_option = click.option(
    "--column",
    "--columns",
    "columns",
    multiple=True,
    metavar="NAME",
    help="A column, by name or number from 1; also a,b or 2-5. Repeatable. Default: all numeric.",
)


def _file_option(*names: str, text: str, required: bool = False) -> Callable[[Command], Command]:
    """An option for one input file. Given twice, click would silently drop the first."""

    def only(context: click.Context, option: click.Parameter, paths: tuple[str, ...]) -> Any:
        if len(paths) > 1:
            raise click.BadParameter("this command reads one file here; join the files first")
        return paths[0] if paths else None

    return click.option(
        *names, multiple=True, callback=only, required=required, metavar="FILE", help=text
    )


def _layout_options(command: Command) -> Command:
    """The options that settle how a file is laid out."""
    for option in reversed(
        [
            click.option(
                "--na", multiple=True, metavar="CODE", help="A code for missing cells. Repeatable."
            ),
            click.option(
                "--sheet", metavar="NAME", help="The workbook's sheet, by name or by number from 1."
            ),
            click.option(
                "--delimiter", metavar="CHAR", help="What separates fields; also tab or space."
            ),
            click.option(
                "--decimal", metavar="CHAR", help="The decimal mark, where the file leaves doubt."
            ),
            click.option(
                "--encoding", metavar="NAME", help="The encoding of a text file, such as cp932."
            ),
        ]
    ):
        command = option(command)
    return command


@contextmanager
def _exit_codes() -> Iterator[None]:
    """The one place where an error becomes an exit code. Python and click would both exit 1."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        sys.exit(_REFUSED)
    except BrokenPipeError:
        sys.exit(_PIPE_CLOSED)
    except KeyboardInterrupt:
        _stop(_INTERRUPTED, "interrupted")
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
        _stop(_REFUSED, str(error))
    except Exception as error:
        # PyTorch reports a lack of memory as a RuntimeError.
        if isinstance(error, MemoryError) or re.search("allocate memory|out of memory", str(error)):
            _stop(_BROKE_DOWN, f"there is not enough memory. {error}")
        _stop(_BROKE_DOWN, f"wgan-theory broke down.\n{traceback.format_exc()}")
    finally:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except (OSError, ValueError):
                # Python would try again as it ends, and exit 120.
                with suppress(OSError):
                    stream.close()


class _Command(click.Command):
    def make_context(self, *args: Any, **options: Any) -> click.Context:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with _exit_codes():
            return super().make_context(*args, **options)

    def invoke(self, context: click.Context) -> Any:
        with _exit_codes():
            return super().invoke(context)


class _Group(_Command, click.Group):
    """Its subcommands run inside it, and so have the same exit codes."""


def _tell(message: str) -> None:
    """A notice that cannot be shown is no reason to lose a result."""
    with suppress(OSError, ValueError):
        click.echo(message, err=True)


def _stop(code: int, cause: str) -> NoReturn:
    _tell(f"Error: {cause.strip()}")
    sys.exit(code)


def _print(result: Any, as_json: bool, notes: Iterable[str] = (), heading: object = None) -> None:
    for note in notes:
        _tell(f"Note: {note}")
    if as_json:
        click.echo(json.dumps(result.to_dict(), allow_nan=False))
    else:
        click.echo(result if heading is None else f"{heading}\n{result}")


def _check_outputs(*outputs: tuple[Output, str | None]) -> None:
    """Refuse, before the work, whatever could not be written after it."""
    given = [(output, path) for output, path in outputs if path]
    if len({os.path.realpath(path) for _, path in given}) < len(given):
        raise click.UsageError("Give each output a file of its own.")
    for output, path in given:
        output.check_target(path)


def _then_writing(*writers: tuple[Callable[[str], object], str | None]) -> ExitStack:
    """Print inside this block. The files follow, each even if the printing or another failed."""
    files = ExitStack()
    for write, path in reversed(writers):
        if path:
            files.callback(write, path)
    return files


def _take(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names}


def _bounds(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    bounds = {}
    for text in given:
        name, _, ends = (part.strip() for part in text.partition("="))
        if name in bounds:
            raise click.BadParameter(f"{name} is bounded twice")
        try:
            low, high = (float(end) if end.strip() else None for end in ends.split(":"))
        except ValueError:
            raise click.BadParameter("write it as theta3=0:2, or theta3=0: for one end") from None
        bounds[name] = low, high
    return bounds


@click.group(cls=_Group, context_settings=_HELP)
@click.version_option(package_name="wgan-theory")
def wgan() -> None:
    """The best generator that Wasserstein GAN theory allows, computed exactly."""


@wgan.command(cls=_Command, context_settings=_HELP)
@click.option(
    "--data",
    multiple=True,
    metavar="FILE...",
    help="A text, NumPy, Parquet, Feather or xlsx file, or -. The rows of several are one sample.",
)
@click.argument("more_data", nargs=-1, metavar="")
@click.option("--dist", metavar="LAW", help="Instead of data, a SciPy law such as 'gamma(2)'.")
@click.option(
    "--h",
    multiple=True,
    default=["identity"],
    metavar="NAME|FORMULA",
    help=f"{_NAMES}, or a formula such as 'exp(theta3*z)'. Repeat it, or say all, to rank them.",
)
@_order_option
@click.option(
    "--latent",
    default="normal",
    metavar="LAW",
    help="The law of Z: normal (the default), uniform, or a SciPy law such as 't(5)'.",
)
@click.option("--lipschitz", type=float, metavar="L", help="Instead of h, any network of slope L.")
@click.option("--within", type=float, metavar="D", help="Find the least slope for this distance.")
@click.option("--curve", is_flag=True, help="With those two, add the floor at other slopes.")
@click.option(
    "--units",
    type=click.IntRange(1, 64),
    metavar="K",
    help="Instead of h, a network of K ReLU units.",
)
@click.option("--theta1", type=float, help="Hold theta1 at this value.")
@click.option(
    "--bound",
    "--bounds",
    "bounds",
    multiple=True,
    callback=_bounds,
    metavar="NAME=LOW:HIGH",
    help="Limit a free parameter of h, as theta3=0:2 or theta3=0:. Repeatable.",
)
@click.option("--sign", type=click.Choice(list(_SIGNS)), help="Fix theta2's sign.")
@click.option("--column", metavar="NAME", help="The data's column, by name or by number from 1.")
@click.option("--all-columns", "by_column", is_flag=True, help="Fit every column of numbers.")
@click.option("--weights", metavar="NAME", help="A column of weights.")
@click.option("--counts", is_flag=True, help="The weights are numbers of observations.")
@_layout_options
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
    data: tuple[str, ...],
    more_data: tuple[str, ...],
    dist: str | None,
    sign: str | None,
    plot: str | None,
    save: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the generator nearest to the data in Wasserstein distance.

    It is theta1 + theta2*h(Z), or else a network.
    """
    reading, every = _take(options, _READING), options["by_column"]
    if bool(data) == (dist is not None) or (more_data and not data):
        raise click.UsageError("Give either --data or --dist.")
    if dist is not None and (every or any(reading.values())):
        raise click.UsageError("--dist reads no file; leave out the options that choose columns.")
    if every and (reading["column"] or plot or save):
        raise click.UsageError("--column, --plot and --save are for one column, not --all-columns.")
    # A mistake in these should not wait for a large file to be read.
    if network := _network_survey(options):
        solve, stored = network
    else:
        usable_families(options["h"], options["latent"], options["q"], options["bounds"])
        solve, stored = partial(survey, sign=_SIGNS.get(sign or ""), **options), FIT_FORMAT
    _check_outputs((stored.output, save), (PLOT, plot))
    sources: Any = open_samples(data + more_data, every=every, **reading) if data else [dist]
    result = solve(sources)
    best = result.entries[0].fit
    with _then_writing((best.save, save), (best.plot, plot)):
        _print(result, as_json, result.notes)


def _network_survey(options: dict[str, Any]) -> tuple[Callable[..., Any], JsonFormat] | None:
    """The work and the stored format, if an option asks for a network. Those options are taken."""
    curve, choices = options.pop("curve"), _take(options, tuple(_NETWORK_SOLVERS))
    given = {name: value for name, value in choices.items() if value is not None}
    if curve and (options["by_column"] or not given.keys() & {"lipschitz", "within"}):
        raise click.UsageError("--curve needs --lipschitz or --within, and one column.")
    if not given:
        return None
    source_of = click.get_current_context().get_parameter_source
    name, *others = [*given, *(o for o in _FAMILY if source_of(o) is ParameterSource.COMMANDLINE)]
    if others:
        raise click.UsageError(f"--{name} cannot be combined with --{others[0]}.")
    if options["latent"].strip().lower() != "normal":
        raise click.UsageError(f"--{name} holds for a standard normal latent only; omit --latent.")
    from analytic.networks.survey import survey_networks

    size = given[name] if name == "units" else positive_number(given[name], f"--{name}")
    solver, result = (getattr(analytic, public) for public in _NETWORK_SOLVERS[name])
    return partial(
        survey_networks,
        solve=lambda data: solver(data, size, options["q"]),
        by_column=options["by_column"],
        curve=curve,
    ), result.FORMAT


@wgan.command(context_settings=_HELP)
@click.option("--h", default="identity", metavar="NAME|FORMULA", help=f"{_NAMES}, or a formula.")
@click.option("--dist", metavar="LAW", help="The data's law, such as 'normal(mu, sigma)'.")
@_order_option
@click.option("--digits", type=click.IntRange(1), help="Evaluate to this many digits.")
@click.option("--steps", is_flag=True, help="Show the steps of the derivation.")
@_latex_option
@_json_option
def derive(
    h: str, dist: str | None, q: int, digits: int | None, steps: bool, latex: bool, as_json: bool
) -> None:
    """Derive the optimum symbolically, in general or for one law of the data."""
    from analytic.symbolic import parse_random_variable

    derivation = analytic.derive(h, None if dist is None else parse_random_variable(dist), q)
    result = derivation if digits is None else derivation.evalf(digits)
    if as_json:
        _print(result, as_json)
    else:
        click.echo(result.latex(steps=steps) if latex else result.text(steps=steps))


@wgan.command(context_settings=_HELP)
@_file_option("--data", required=True, text="One sample in each row.")
@click.option("--rank", required=True, type=click.IntRange(1), help="The dimension of Z.")
@_order_option
@_columns_option
@_standardise_option
@_layout_options
@click.option(
    "--directions", "n_projections", type=click.IntRange(2), help="How many to measure on."
)
@click.option(
    "--tolerance", default=2e-3, show_default=True, help="The fit's share of excess cost."
)
@_seed_option
@click.option("--plot", metavar="FILE", help="Draw the fits to a .png, .pdf or .svg file.")
@click.option("--save", metavar="FILE", help="Save the exact generator as JSON.")
@_json_option
def sliced(data: str, plot: str | None, save: str | None, as_json: bool, **options: Any) -> None:
    """Find the linear generator mean + Theta Z nearest to the data in sliced distance."""
    from analytic.sliced.fit import FORMAT

    _check_outputs((FORMAT.output, save), (PLOT, plot))
    matrix = read_matrix(data, **_take(options, ("columns", *_LAYOUT)))
    names = matrix.names if matrix.named else None
    result = analytic.compare_sliced(matrix.values, names=names, **options)
    with _then_writing((result.best.save, save), (result.plot, plot)):
        _print(result, as_json, matrix.notes, heading=matrix)


def _types(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if not all("=" in entry for entry in given):
        raise click.BadParameter("give a column and its type, as in zip=category")
    return {name: kind.strip().lower() for name, _, kind in (e.rpartition("=") for e in given)}


_types_option = click.option(
    "--type",
    "types",
    multiple=True,
    metavar="NAME=TYPE",
    callback=_types,
    help="A column is a number, category, boolean, date, text or key. Repeatable.",
)


_encoder_option = click.option(
    "--encoder",
    metavar="NAME|FOLDER",
    help="For images, a DINOv2 model. A name such as facebook/dinov2-large is downloaded.",
)


def _validation_options(command: Command) -> Command:
    """The options that validate and compare share."""
    option, names = click.option, partial(click.option, multiple=True, metavar="NAME")
    for decorate in reversed(
        [
            _file_option("--data", text="The real samples, one in each row, or real images."),
            option("--problem", metavar="NAME", help="Instead of data, a problem of wgan problem."),
            _file_option(
                "--holdout", text="Real rows that training never saw, to judge copies by."
            ),
            option(
                "--h", metavar="NAME|FORMULA", help="The family is theta1 + theta2*h(Z), in 1-D."
            ),
            option("--rank", type=click.IntRange(1), help="The family is linear, of this rank."),
            option("--lipschitz", type=float, help="The generator's slope is at most this."),
            option("--units", type=int, help="Report what a 1-D ReLU network this wide attains."),
            option("--q", type=click.Choice([1, 2]), help="The order.  [default: 2]"),
            option("--tolerance", default=0.1, show_default=True, help="In standard deviations."),
            option("--modes", metavar="CENTRES", help="A file of centres, or numbers: '0,0; 1,0'."),
            option("--labels", metavar="FILE", help="A file with each real sample's class number."),
            option("--label-column", metavar="NAME", help="The column of classes, on either side."),
            option("--group-column", metavar="NAME", help="The column that ties dependent rows."),
            option("--latent-dim", type=click.IntRange(1), help="The width of a model's noise."),
            option(
                "--samples", "n_samples", type=click.IntRange(1), help="How many a model draws."
            ),
            names(
                "--column",
                "--columns",
                "columns",
                help="A column, by name or number from 1; also a,b or 2-5. Repeatable.",
            ),
            names("--ignore", help="A column to leave out. Repeatable."),
            names(
                "--generated-column",
                "generated_columns",
                help="The generated file's columns, where they do not match the data's.",
            ),
            _types_option,
            option("--images/--no-images", default=None, help="By default, told from the data."),
            _encoder_option,
            option(
                "--generated-range",
                type=(float, float),
                metavar="BLACK WHITE",
                help="The generated images' range of values, if it is not the data's.",
            ),
            _standardise_option,
            _layout_options,
            _seed_option,
        ]
    ):
        command = decorate(command)
    return command


@wgan.command(context_settings=_HELP)
@_file_option(
    "--generated",
    "--model",
    required=True,
    text="Samples, a torch.export file, a checkpoint of wgan train, or a saved fit.",
)
@_validation_options
@click.option("--generated-labels", metavar="FILE", help="Each generated sample's class number.")
@click.option("--critic", metavar="FILE", help="A torch.export file of a 1-D critic to examine.")
@click.option("--run", type=int, metavar="SEED", help="The run to take from a checkpoint.")
@click.option("--scores/--no-scores", default=True, help="Add density, coverage and a baseline.")
@click.option("--html", metavar="FILE", help="Write the report as one page, with plots.")
@click.option("--plot", metavar="FILE", help="Draw the plots to a .png, .pdf or .svg file.")
@_json_option
def validate(html: str | None, plot: str | None, as_json: bool, **options: Any) -> None:
    """Judge a trained generator. Exits 0 on pass, 1 on fail and 3 on inconclusive."""
    from empirical.validation.files import validate_files
    from empirical.validation.page import PAGE

    _check_outputs((PAGE, html), (PLOT, plot))
    report, notes = validate_files(layout=_take(options, _LAYOUT), **options)
    with _then_writing((report.html, html), (report.plot, plot if report.pictures else None)):
        _print(report, as_json, [*notes, *report.remarks] if as_json else notes)
    sys.exit(report.exit_code)


@wgan.command(context_settings=_HELP)
@click.argument("generated", nargs=-1, required=True)
@_validation_options
@click.option("--csv", "as_csv", is_flag=True, help="Print the table as CSV.")
@click.option("--latex", "as_latex", is_flag=True, help="Print the table as LaTeX.")
@_json_option
def compare(as_csv: bool, as_latex: bool, as_json: bool, **options: Any) -> None:
    """Rank generators, checkpoints or seeds against one data set. Exits 0 whatever the verdicts."""
    from empirical.validation.files import compare_files

    if as_csv + as_latex + as_json > 1:
        raise click.UsageError("Choose one of --csv, --latex and --json.")
    ranking, notes = compare_files(layout=_take(options, _LAYOUT), **options)
    shown = ranking.to_csv() if as_csv else ranking.to_latex() if as_latex else None
    _print(ranking if shown is None else shown.rstrip("\n"), as_json, [*notes, *ranking.remarks])


@wgan.command(context_settings=_HELP)
@_file_option("--generated", required=True, text="Generated features, or images for --encoder.")
@_file_option("--data", required=True, text="The same for the real side, or a mu/sigma .npz.")
@_encoder_option
@_seed_option
@_json_option
def score(as_json: bool, **options: Any) -> None:
    """The Frechet and kernel distances, density and coverage, beside a perfect generator's."""
    from empirical import score

    _print(score(**options), as_json)


@wgan.command(context_settings=_HELP)
@click.argument("name", required=False)
@click.option("--save", metavar="FILE", help="Write the problem's data to a new .npy or .csv file.")
def problem(name: str | None, save: str | None) -> None:
    """List the known-answer problems, or save the data of one to train on."""
    from empirical.validation.problems import PROBLEMS, find_problem

    if save and not name:
        raise click.UsageError("Name the problem to save.")
    chosen = [find_problem(name)] if name else [*PROBLEMS.values()]
    if save:
        chosen[0].save(save)
    click.echo("\n".join(map(str, chosen)))


_CENTRES = "A file, a layout (cross, ring:8, grid:5), or numbers such as '0,0; 1,0'."
_DIVERGENCES = f"{', '.join(analytic.DIVERGENCES)}, or a formula in t."
_radius_option = click.option("--radius", "-r", type=float, help="Modes are balls of this radius.")
_sigma_option = click.option("--sigma", type=float, help="Modes are Gaussian, of this deviation.")
_padding_option = click.option(
    "--dimension", "--m", "-m", "m", type=int, help="Pad the centres with zeros to this dimension."
)


def _centres(source: str | None, m: int | None, reading: dict[str, Any]) -> Any:
    if source is None:
        return None
    centres, notes = mixtures.read_centres(source, dimension=m, **reading)
    for note in notes:
        _tell(f"Note: {note}")
    return centres


@wgan.command(context_settings=_HELP)
@click.option("--dimension", "--m", "-m", "m", type=int, help="The dimension.")
@click.option("--modes", "--n", "-n", "n", type=int, help="The number of modes.")
@click.option("--centres", metavar="CENTRES", help=f"Instead of n and delta. {_CENTRES}")
@_columns_option
@_layout_options
@_radius_option
@_sigma_option
@click.option("--separation", "--delta", type=float, help="The least distance between modes.")
@click.option("--ball", "-R", type=float, help="The radius of the ball that holds the centres.")
@click.option("--probability", default=0.95, show_default=True, help="The success wanted.")
@click.option("--f", multiple=True, metavar="NAME|FORMULA", help=f"{_DIVERGENCES} Repeatable.")
@click.option("--symbolic", is_flag=True, help="Show the formulas, and prove the hypotheses on f.")
@_latex_option
@_json_option
def constants(centres: str | None, latex: bool, as_json: bool, **options: Any) -> None:
    """Evaluate the constants of Theorem 1, Corollary 3 and Theorem 2."""
    given = _centres(centres, options["m"], _take(options, ("columns", *_LAYOUT)))
    result = mixtures.constants_overview(centres=given, **options)
    _print(result.latex() if latex and not as_json else result, as_json)


@wgan.command(context_settings=_HELP)
@click.option("--centres", required=True, metavar="CENTRES", help=_CENTRES)
@_radius_option
@_sigma_option
@click.option("--start", metavar="CENTRES", help="Certify this start instead of random ones.")
@_padding_option
@_columns_option
@_layout_options
@click.option("--f", multiple=True, metavar="NAME|FORMULA", help=f"{_DIVERGENCES} Repeatable.")
@click.option("--ball", "-R", type=float, help="Draw random starts this close to the origin.")
@click.option("--starts", type=int, help="How many random starts: up to 20,000 unless given.")
@click.option("--confidence", default=0.95, show_default=True, help="The intervals' level.")
@_seed_option
@_json_option
def certify(
    centres: str,
    start: str | None,
    m: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Say which theorem applies to a mixture, and whether descent will find every mode."""
    reading = _take(options, ("columns", *_LAYOUT))
    targets, first = _centres(centres, m, reading), _centres(start, m, reading)
    result = mixtures.assess_mixture(targets, start=first, progress=True, **options)
    _print(result, as_json)


@wgan.command(context_settings=_HELP)
@click.option("--separation", "--delta", type=float, help="Between two modes. [default: 10 sigma]")
@click.option("--centres", metavar="CENTRES", help=f"Instead, descend to these. {_CENTRES}")
@_sigma_option
@_radius_option
@click.option("--f", metavar="NAME|FORMULA", help=f"{_DIVERGENCES} [default: js]")
@click.option("--start", default="collapsed", help="collapsed (the default), random, or centres.")
@_padding_option
@_columns_option
@_layout_options
@click.option("--step", type=float, help="W1's learning rate.")
@click.option("--decay", default=0.0, help="Divide that by (1 + t)**DECAY, from 0 to 1.")
@click.option("--steps", type=int, help="The number of steps.")
@_seed_option
@click.option("--plot", metavar="FILE", help="Draw to a .png, .pdf or .svg file.")
@_json_option
def landscape(
    centres: str | None,
    separation: float | None,
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Descend under W1 and an f-divergence side by side, and draw the landscapes."""
    m, reading = options.pop("m"), _take(options, ("columns", *_LAYOUT))
    if centres and separation is not None:
        raise click.UsageError("Give either --separation or --centres.")
    if not centres and (m or options["radius"] is not None):
        raise click.UsageError("--radius and --dimension need --centres.")
    # POT would otherwise spend seconds importing PyTorch.
    os.environ.setdefault("POT_BACKEND_DISABLE_PYTORCH", "1")
    _check_outputs((PLOT, plot))
    if options["start"] not in ("collapsed", "random"):
        options["start"] = _centres(options["start"], m, reading)
    given = {name: value for name, value in options.items() if value is not None}
    result = (
        mixtures.compare_descents(_centres(centres, m, reading), progress=True, **given)
        if centres
        else mixtures.two_centre_landscape(separation, **given)
    )
    with _then_writing((result.plot, plot)):
        _print(result, as_json)


def _numbers_option(name: str, each: Any, text: str) -> Callable[[Command], Command]:
    """An option that takes numbers separated by commas."""

    def split(context: click.Context, option: click.Parameter, value: str | None) -> Any:
        return value and tuple(each.convert(part, option, context) for part in value.split(","))

    return click.option(name, callback=split, metavar="N,N,...", help=text)


@wgan.command(context_settings=_HELP)
@_file_option("--data", required=True, text="A table, images in any form, or -.")
@click.option("--h", metavar="NAME|FORMULA", help=f"Train theta1 + theta2*h(Z): {_NAMES}.")
@click.option(
    "--objective",
    default="wgan-gp",
    metavar="NAME",
    help="wgan-gp (the default), wgan-clip, f-gan, hybrid, sliced, direct, or a name for --f.",
)
@click.option("--seeds", type=click.IntRange(1), help="How many seeds to train together.")
@click.option("--seed", type=click.IntRange(0), help="The first seed.")
@click.option("--steps", type=int, help="Generator steps.")
@click.option("--device", default="auto", help="auto, cpu, cuda or cuda:1.")
@click.option("--checkpoint", metavar="FILE", help="Save to, and resume from, this .safetensors.")
@click.option("--start", metavar="FILE", help="Continue this checkpoint's networks in a new phase.")
@click.option("--keep-critic/--new-critic", default=True, help="What --start does with the critic.")
@click.option("--plot", metavar="FILE", help="Draw the history to a .png, .pdf or .svg file.")
@click.option("--penalty", metavar="FORM", help="wgan-gp: one-sided or two-sided.")
@click.option("--penalty-weight", type=float, help="wgan-gp: the penalty's weight.")
@click.option("--clip", type=float, help="wgan-clip: the bound on the critic's weights.")
@click.option("--f", metavar="NAME|FORMULA", help="f-gan and hybrid: js, kl, ... or a formula.")
@click.option("--loss", metavar="FORM", help="f-gan and hybrid: non-saturating or minimax.")
@_numbers_option("--lipschitz", click.FLOAT, "hybrid: the scale, or its schedule.")
@click.option("--q", type=click.Choice([1, 2]), help="sliced and direct: the order.")
@click.option("--projections", type=int, help="sliced: directions in a step.")
@click.option("--generator", metavar="KIND", help="mlp, linear, mixture or conv.")
@click.option("--latent-dim", type=int, help="The length of the noise vector.")
@_numbers_option("--widths", click.INT, "The generator's hidden layers.")
@click.option(
    "--components",
    callback=lambda context, option, text: int(text) if text and text.isdecimal() else text,
    metavar="N|auto",
    help="Give the latent a discrete part, for separated modes. A table has auto.",
)
@click.option("--centres", "--centers", "centres", type=int, help="A mixture's components.")
@click.option("--sigma", type=float, help="Hold their standard deviation at this value.")
@click.option("--critic", metavar="KIND", help="mlp or mixer.")
@_numbers_option("--critic-widths", click.INT, "The critic's hidden layers.")
@click.option("--units", default="auto", metavar="KIND", help="auto, shared, columns, range, none.")
@click.option("--batch-size", type=int, help="Samples in a minibatch.")
@click.option("--critic-steps", type=int, help="Critic steps for each generator step.")
@click.option("--generator-rate", type=float, help="The generator's learning rate.")
@click.option("--critic-rate", type=float, help="The critic's learning rate.")
@_numbers_option("--betas", click.FLOAT, "AdamW's two betas.")
@click.option("--weight-decay", type=float, help="AdamW's weight decay.")
@click.option("--decay", type=float, help="The last share of the steps, where rates fall to 0.")
@click.option("--record-every", type=int, help="Steps between entries of the history.")
@click.option(
    "--encode/--no-encode",
    default=None,
    help="Whether columns keep their types. By default, if the file has names or text.",
)
@_types_option
@_columns_option
@_layout_options
@_json_option
def train(
    data: str, seed: int | None, seeds: int | None, plot: str | None, as_json: bool, **options: Any
) -> None:
    """Train a GAN for each seed. Defaults depend on the generator; --json shows those used."""
    if seed is not None or seeds is not None:
        options["seeds"] = range(seed or 0, (seed or 0) + (seeds or 1))
    _check_outputs((PLOT, plot))
    from empirical.training import is_main_process, train

    reading = _take(options, ("columns", *_LAYOUT))
    runs = train(data, reading=reading, **options)
    if not is_main_process():
        return
    notes = [*runs.notes]
    if not options["checkpoint"] and not runs[0].parameters:
        notes.append("no networks were saved; give --checkpoint")
    with _then_writing((runs.plot, plot)):
        _print(runs, as_json, notes, heading=runs.summary)
    if all(run.diverged for run in runs):
        _stop(_BROKE_DOWN, "every run diverged")


@wgan.command(context_settings=_HELP)
@click.argument("model")
@click.option("-n", "--samples", "n", required=True, type=click.IntRange(1), help="How many.")
@click.option(
    "--out", required=True, metavar="FILE", help="A new .csv, .parquet or .npy, or folder of PNGs."
)
@click.option("--run", type=int, metavar="SEED", help="The run to take from a checkpoint.")
@click.option("--latent-dim", type=click.IntRange(1), help="The width of a model's noise.")
@_numbers_option("--pixel-range", click.FLOAT, "The values of black and white, such as -1,1.")
@_seed_option
@_json_option
def sample(as_json: bool, **options: Any) -> None:
    """Write samples of MODEL: a checkpoint of wgan train, a saved fit or a torch.export file."""
    from empirical.samples import write_samples

    written = write_samples(progress=True, **options)
    _print(written, as_json, written.notes)


_IMAGES = "an IDX or NumPy file, or a folder of images"


@wgan.command(context_settings=_HELP)
@click.argument("name", required=False)
@click.option("--quick", is_flag=True, help="Run the small form, which takes seconds.")
@click.option("--out", default=".", metavar="FOLDER", help="Where the JSON and the figure go.")
@click.option("--seeds", type=int, metavar="N", help="How many seeds to train.")
@click.option("--seed", "rng", default=0, help="Seeds the data, and is the first training seed.")
@click.option("--steps", type=int, help="Generator steps; with two phases, those of the second.")
@click.option("--device", default="auto", help="auto, cpu, cuda or cuda:1.")
@click.option("--jobs", default=1, help="How many cases run at once, each in its own process.")
@click.option("--checkpoints", metavar="FOLDER", help="Keep the networks here, and resume.")
@click.option("--h", multiple=True, metavar="NAME|FORMULA", help="1d: an activation. Repeatable.")
@click.option("--dimension", "dimensions", multiple=True, type=int, help="sliced: d. Repeatable.")
@click.option("--rank", type=int, help="sliced: the generators' rank.")
@click.option("--modes", type=click.Choice([5, 2]), help="gaussians: only this many modes.")
@click.option("--controls/--no-controls", default=None, help="gaussians: run the controls too.")
@_file_option("--data", text=f"images: {_IMAGES}. By default Fashion-MNIST.")
@click.option("--second", metavar="PATH", help="images: the second mode's own source.")
@click.option("--construction", metavar="NAME", help="images: invert, grey or two-source.")
@click.option("--network", metavar="NAME", help="images: mlp, or the paper's conv.")
@click.option("--size", type=int, help="images: resize them to this side.")
@click.option("--limit", type=int, help="images: the most to take from a source.")
@click.option("--lipschitz", type=(float, float), metavar="L H", help="images: the two scales.")
@click.option("--bound", "bounds", multiple=True, type=float, help="slope: a bound. Repeatable.")
@click.option("--redraw", metavar="FILE", help="Instead of training, show and draw a saved report.")
@_json_option
def reproduce(
    name: str | None, redraw: str | None, out: str, as_json: bool, **options: Any
) -> None:
    """Train GANs and check them against theory. NAME: 1d, sliced, gaussians, images or slope."""
    from empirical import experiments
    from empirical.experiments.output import writable_folder

    if (name is None) == (redraw is None):
        raise click.UsageError(
            "Give either a NAME (1d, sliced, gaussians, images, slope) or --redraw."
        )
    writable_folder(out)
    write: Callable[[str], experiments.Report]
    if name is None:
        report = experiments.load_report(str(redraw))
        write = partial(experiments.redraw, str(redraw))
    else:
        from empirical.training import is_main_process

        given = {key: value for key, value in options.items() if value != ()}
        report = experiments.reproduce(name, **given)
        write = report.save
        if not is_main_process():
            return
    try:
        _print(report, as_json)
    finally:
        for file in write(out).files:
            _tell(f"Wrote {click.format_filename(file)}")
