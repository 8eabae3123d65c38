"""A validation as one HTML page that needs no other file. Its one script sorts the tables."""

import base64
import hashlib
import io
import os
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from analytic.arrays import Floats, Numbers
from analytic.figures import DATA_COLOUR, FIT_COLOUR, render
from analytic.storage import Output
from empirical.validation.pictures import BINS_OF_MAP, Histogram, Pictures, Sheet
from empirical.validation.plots import SIZE, panels
from empirical.validation.report import ColumnLine, Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_START = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="wgan-theory">
"""
_SORTING = """
for (const head of document.querySelectorAll("table.sortable thead th")) head.onclick = () => {
  const body = head.closest("table").tBodies[0];
  const sign = head.ariaSort === "ascending" ? -1 : 1;
  const key = row => row.cells[head.cellIndex].textContent;
  const order = (a, b) => a - b || a.localeCompare(b, "en", {numeric: true});
  body.append(...[...body.rows].sort((a, b) => sign * order(key(a), key(b))));
  for (const other of head.parentNode.cells) other.ariaSort = null;
  head.ariaSort = sign > 0 ? "ascending" : "descending";
};
"""
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SORTING.encode()).digest()).decode()
_HEAD = f"""<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
      style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'">
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 72rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }}
h1 span {{ color: #fff; padding: .1em .5em; border-radius: .25em }}
.pass {{ background: #1a7f4b }} .fail {{ background: #c0262d }}
.inconclusive {{ background: #946200 }}
.wide {{ overflow-x: auto }}
table {{ border-collapse: collapse; width: 100% }}
th, td {{ text-align: left; vertical-align: top; padding: .3rem 1rem .3rem 0;
         border-bottom: 1px solid #ddd }}
.figures th {{ white-space: nowrap; width: 1% }}
.sortable, .copies {{ font-size: .9rem }}
.copies td, .copies th {{ white-space: nowrap }}
.copies tbody tr:nth-child(odd) > * {{ border-bottom: none }}
.sortable thead th {{ cursor: pointer; white-space: nowrap }}
[aria-sort=ascending]::after {{ content: " \\25b2" }}
[aria-sort=descending]::after {{ content: " \\25bc" }}
tr.fault > :first-child, tr.fault > :nth-child(4) {{ color: #c0262d }}
.plots {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr));
         gap: 1rem }}
img {{ width: 100%; max-width: 44rem }}
img.sheet {{ max-width: none; image-rendering: pixelated }}
svg {{ display: block; font-size: 10px }}
.real {{ fill: {DATA_COLOUR}; fill-opacity: .45 }}
.fake {{ fill: none; stroke: {FIT_COLOUR}; stroke-width: 1.5 }}
b.data {{ color: {DATA_COLOUR} }} b.generated {{ color: {FIT_COLOUR} }}
</style>
"""
_WIDTH, _HEIGHT = 240, 44  # of a column's picture, in pixels
_MAPPED = 24  # columns


def _is_page(existing: Path) -> bool:
    with existing.open("rb") as file:
        return file.read(len(_START)) == _START.encode()


PAGE = Output("validation page", (".html", ".htm"), _is_page)


def write_page(report: Validation, path: str | os.PathLike[str]) -> None:
    verdict, pictures = escape(report.verdict), report.pictures
    checks = (
        _row([name, "no fault" if check else "fails", check.message], is_fault=not check)
        for name, check in report.checks.items()
    )
    classes = report.class_table()
    sections = {
        "Remarks": _list(report.remarks),
        **{escape(sheet.title): _sheet(sheet) for sheet in (pictures.sheets if pictures else ())},
        "Plots": _plots(report),
        "Copied rows": _copies(pictures.copies) if pictures and pictures.copies else "",
        "Classes": classes
        and _table([*classes[0]], (_row(c.values()) for c in classes), "sortable"),
        "Columns": _columns(report),
        "Lost dependence": _dependence(pictures) if pictures else "",
        "Checks": _table([], checks, "figures"),
    }
    page = (
        f"{_START}{_HEAD}<title>Validation: {verdict}</title>\n</head>\n<body>\n"
        f"<h1>Generator validation: <span class='{verdict}'>{verdict}</span></h1>\n"
        f"{_list(report.diagnosis)}{_table([], map(_row, report.figures().items()), 'figures')}"
        + "".join(f"<h2>{title}</h2>\n{body}" for title, body in sections.items() if body)
        + (f"<script>{_SORTING}</script>\n" if report.columns[1:] or classes else "")
        + "</body>\n</html>\n"
    )
    with PAGE.writing(path) as file:
        file.write(page.encode(errors="replace"))


def _list(sentences: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return items and f"<ul>{items}</ul>\n"


def _row(cells: Iterable[str], *, is_fault: bool = False, picture: str = "") -> str:
    """`cells` are text, and `picture` is a last cell in our own markup."""
    first, *rest = map(escape, cells)
    others = "".join(f"<td>{cell}</td>" for cell in [*rest, *([picture] if picture else [])])
    return f"<tr{' class=fault' if is_fault else ''}><th>{first}</th>{others}</tr>\n"


def _table(header: Sequence[str], rows: Iterable[str], kind: str) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    head = head and f"<thead><tr>{head}</tr></thead>"
    body = f"<tbody>\n{''.join(rows)}</tbody>"
    return f"<div class=wide><table class={kind}>{head}{body}</table></div>\n"


def _copies(lines: Sequence[Sequence[str]]) -> str:
    note = "<p>Each generated row stands above its source. <b>These are real records.</b></p>\n"
    return note + _table(lines[0], map(_row, lines[1:]), "copies")


def _columns(report: Validation) -> str:
    pictures = report.pictures.columns if report.pictures else {}

    def row(column: ColumnLine) -> str:
        cells = column.name, column.kind, f"{column.gap:.3f}", ", ".join(column.causes)
        picture = _sketch(pictures[column.name]) if pictures else ""
        return _row(
            [*cells, column.real, column.generated], is_fault=bool(cells[3]), picture=picture
        )

    if not report.columns:
        return ""
    header = [
        "column",
        "type",
        "gap",
        "causes",
        "data",
        "generated",
        *(["shares"] if pictures else []),
    ]
    worst_first = sorted(report.columns, key=lambda column: (not column.causes, -column.gap))
    note = (
        "<p>The <b class=data>data</b> is filled, and the <b class=generated>generator</b> is the "
        "line. Click a heading to sort.</p>\n"
    )
    return note + _table(header, map(row, worst_first), "sortable")


def _sketch(histogram: Histogram) -> str:
    """A column's two histograms as a few hundred bytes of SVG, so that thousands stay quick."""
    width = _WIDTH / len(histogram.real)
    tallest = max(histogram.real.max(), histogram.fake.max(), 1e-9)
    # Levels are bars that stand apart.
    gap = 0.1 * width if histogram.levels else 0

    def outline(shares: Floats) -> str:
        tops = _HEIGHT - shares / tallest * (_HEIGHT - 2)
        down = f"V{_HEIGHT}h{gap:.1f}" if gap else ""
        return (
            f"M0 {_HEIGHT}"
            + "".join(f"V{y:.0f}h{width - gap:.1f}{down}" for y in tops)
            + f"V{_HEIGHT}"
        )

    line = _HEIGHT + 11
    low, high = map(escape, histogram.ends)
    labels = f"<text y={line}>{low}</text><text x={_WIDTH} y={line} text-anchor=end>{high}</text>"
    if histogram.levels:
        labels = "".join(
            f"<text x={i * width:.0f} y={line}>{escape(level[: int(width / 6.5)])}"
            f"<title>{escape(level)}</title></text>"
            for i, level in enumerate(histogram.levels)
        )
    return (
        f"<svg width={_WIDTH} height={line + 3}><path class=real d='{outline(histogram.real)}'/>"
        f"<path class=fake d='{outline(histogram.fake)}'/>{labels}</svg>"
    )


def lost_dependence(real: Numbers, fake: Numbers) -> Floats:
    """For each pair of binned columns, the share of rows that a change in their dependence moves.

    It is the total variation between the sides' departures from independence, less that of chance.
    """
    count, bins = real.shape[1], BINS_OF_MAP
    changes, variances = np.zeros((2, count * bins, count * bins), np.float32)
    for sign, codes in (-1, real), (1, fake):
        cells = (codes[:, :, None] == np.arange(bins)).reshape(len(codes), -1).astype(np.float32)
        cells -= cells.mean(axis=0)
        changes += sign / len(codes) * cells.T @ cells
        cells *= cells
        variances += cells.T @ cells / len(codes) ** 2
    beyond = np.sqrt(np.maximum(changes**2 - 4 * variances, 0))
    moved = beyond.reshape(count, bins, count, bins).sum(axis=(1, 3)) / 2
    return moved * (1 - np.eye(count))


def _dependence(pictures: Pictures) -> str:
    from matplotlib.figure import Figure

    if len(pictures.binned_labels) < 2:
        return ""
    moved = lost_dependence(*pictures.binned)
    shown = np.sort(np.argsort(-moved.max(axis=1), kind="stable")[:_MAPPED])
    labels = [pictures.binned_labels[index][:24] for index in shown]
    figure = Figure(figsize=(7.5, 6.2), layout="constrained")
    axes = figure.add_subplot()
    image = axes.imshow(moved[np.ix_(shown, shown)], "Reds", vmin=0, vmax=max(moved.max(), 0.2))
    axes.set_xticks(range(len(shown)), labels, rotation=90, parse_math=False, fontsize=9)
    axes.set_yticks(range(len(shown)), labels, parse_math=False, fontsize=9)
    figure.colorbar(image, label="share of the rows that would have to change", shrink=0.8)
    some = f", for the {_MAPPED} worst columns" if len(shown) < len(moved) else ""
    note = f"<p>How far each pair's dependence is from the data's, beyond noise{some}.</p>\n"
    return note + _image(figure, "A map of the pairs of columns")


def _plots(report: Validation) -> str:
    from matplotlib.figure import Figure

    images = []
    for title, panel in panels(report).items():
        figure = Figure(figsize=SIZE, layout="constrained")
        panel(figure.add_subplot(title=title), report, report.pictures)
        images.append(_image(figure, title))
    return f"<div class=plots>\n{''.join(images)}</div>\n" if images else ""


def _sheet(sheet: Sheet) -> str:
    png = io.BytesIO()
    Image.fromarray(sheet.pixels).save(png, "PNG")
    return f"<p>{escape(sheet.note)}</p>\n{_embedded(png, sheet.title, ' class=sheet')}"


def _image(figure: "Figure", description: str) -> str:
    png = io.BytesIO()
    render(figure, png, "png", dpi=130)
    return _embedded(png, description)


def _embedded(png: io.BytesIO, description: str, attributes: str = "") -> str:
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return f'<img{attributes} alt="{escape(description)}" src="{source}">\n'
