"""Write report.html from a folder of results."""

from pathlib import Path

from jinja2 import Environment, PackageLoader

from supple.report.animation import animation
from supple.report.plots import plots
from supple.report.results import Results
from supple.units import show


def write_report(folder: Path) -> Path:
    """Read trace.csv and summary.json, and write one page that needs no other file."""
    results = Results.read(folder)
    templates = Environment(loader=PackageLoader("supple.report", ""), autoescape=True)
    templates.filters["error"] = lambda value: show(value, results.spec.output_unit)
    page = templates.get_template("page.html").render(
        summary=results.summary,
        plots=plots(results),
        animation=animation(results),
    )
    (path := folder / "report.html").write_text(page, encoding="utf-8")
    return path
