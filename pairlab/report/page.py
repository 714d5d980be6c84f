"""The report as one page that needs no other file, no script and no network."""

import base64
import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from pairlab.analysis.wording import Json, counted, level
from pairlab.report.sections import Section

MOST_ROWS = 60
"""Of a table on the page. Its files hold them all."""
FIGURE_WITH_INTERVAL = re.compile(r"([+−]?[\d.]+%?) \(([+−]?[\d.]+ to [+−]?[\d.]+|one pair)\)")


def render_page(summary: Json, sections: Sequence[Section]) -> str:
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
    trials = sum(policy["overall"]["trials"] for policy in summary["policies"] if policy["overall"])
    template = environment.get_template("report.html")
    return template.render(summary=summary, sections=sections, trials=trials, most_rows=MOST_ROWS)
