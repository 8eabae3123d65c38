"""A validation as one HTML page that needs no other file and runs no script."""

import base64
import io
import os
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from analytic.figures import render
from analytic.storage import Output
from empirical.validation.plots import SIZE, panels

if TYPE_CHECKING:
    from empirical.validation.report import Validation

_START = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="wgan-theory">
"""
_HEAD = """<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 68rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 span { color: #fff; padding: .1em .5em; border-radius: .25em }
.pass { background: #1a7f4b } .fail { background: #c0262d } .inconclusive { background: #946200 }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem 1rem .3rem 0;
         border-bottom: 1px solid #ddd }
th, td.state { white-space: nowrap; width: 1% }
tr.fault { color: #c0262d }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr));
         gap: 1rem }
img { width: 100% }
</style>
"""


def _is_page(existing: Path) -> bool:
    with existing.open("rb") as file:
        return file.read(len(_START)) == _START.encode()


PAGE = Output("validation page", (".html", ".htm"), _is_page)


def write_page(report: "Validation", path: str | os.PathLike[str]) -> None:
    verdict = escape(report.verdict)
    diagnosis = "".join(f"<li>{escape(sentence)}</li>" for sentence in report.diagnosis)
    figures = "".join(
        f"<tr><th>{escape(label)}</th><td>{escape(text)}</td></tr>\n"
        for label, text in report.figures().items()
    )
    checks = "".join(
        f"<tr class='{'' if check else 'fault'}'><th>{escape(name)}</th>"
        f"<td class='state'>{'no fault' if check else 'fails'}</td>"
        f"<td>{escape(check.message)}</td></tr>\n"
        for name, check in report.checks.items()
    )
    page = (
        f"{_START}{_HEAD}<title>Validation: {verdict}</title>\n</head>\n<body>\n"
        f"<h1>Generator validation: <span class='{verdict}'>{verdict}</span></h1>\n"
        f"<ul>{diagnosis}</ul>\n<table>\n{figures}</table>\n"
        f"<h2>Checks</h2>\n<table>\n{checks}</table>\n{_plots(report)}</body>\n</html>\n"
    )
    with PAGE.writing(path) as file:
        file.write(page.encode(errors="replace"))


def _plots(report: "Validation") -> str:
    from matplotlib.figure import Figure

    if report.pictures is None:
        return ""
    images = []
    for title, panel in panels(report).items():
        figure, png = Figure(figsize=SIZE, layout="constrained"), io.BytesIO()
        panel(figure.add_subplot(title=title), report, report.pictures)
        render(figure, png, "png", dpi=130)
        source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
        images.append(f'<img alt="{escape(title)}" src="{source}">\n')
    return f"<h2>Plots</h2>\n<div class='plots'>\n{''.join(images)}</div>\n"
