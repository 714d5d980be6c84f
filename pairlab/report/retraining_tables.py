"""The report's tables on retraining."""

from pairlab.report.tables import Table
from pairlab.wording import Json


def tables(summary: Json) -> list[Table]:
    return []
