"""The report as one page that needs no other file, no script and no network."""

import base64
import re
from collections.abc import Collection, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from pairlab.report.clips import Cells
from pairlab.report.sections import Section
from pairlab.wording import Json, counted, level

FIGURE_WITH_INTERVAL = re.compile(r"([+−]?[\d.]+%?) \(([+−]?[\d.]+ to [+−]?[\d.]+|one pair|one condition)\)")


def render_page(summary: Json, sections: Sequence[Section], filmed: Collection[str] = ()) -> str:
    """`filmed` names each policy's conditions that have clips."""
    trials = sum(policy["overall"]["trials"] for policy in summary["policies"] if policy["overall"])
    template = _templates().get_template("report.html")
    return template.render(summary=summary, sections=sections, trials=trials, filmed=filmed)


def render_clips(title: str, cells: Cells) -> str:
    return _templates().get_template("clips.html").render(title=title, cells=cells)


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("pairlab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        counted=counted,
        level=level,
        with_interval=FIGURE_WITH_INTERVAL.fullmatch,
    )
    return environment
