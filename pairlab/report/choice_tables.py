"""The report's tables on a plan that picks the best."""

from pairlab.report.tables import Table
from pairlab.wording import Json


def tables(summary: Json) -> list[Table]:
    return []
