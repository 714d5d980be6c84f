"""Trials from a sheet as people keep it. See docs/sheets.md."""

from pairlab.analysis.sheet.design import apply_design
from pairlab.analysis.sheet.load import Sheet, load_sheet, read_sheet

__all__ = ["Sheet", "apply_design", "load_sheet", "read_sheet"]
