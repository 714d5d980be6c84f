"""`pairlab analyze`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from deployments.printing import print_json, print_results
from pairlab.analysis.facts import Facts
from pairlab.analysis.sheet import apply_design, read_sheet
from pairlab.analysis.sheet.header import factor_role
from pairlab.analysis.sheet.values import parse_score_map
from pairlab.analysis.summary import summarize
from pairlab.errors import UserError
from pairlab.evaluation.results import design_facts
from pairlab.store.draws import Draws
from pairlab.store.folder import Study
from pairlab.study.presets import preset_settings


def analyze_sheet(
    sheet: Path,
    *,
    out: Path | None,
    columns: Sequence[str],
    score_map: str | None,
    design: str | None,
    as_json: bool,
) -> None:
    trials = read_sheet(sheet, columns=_roles(columns), score_map=parse_score_map(score_map or ""))
    facts = Facts(title=sheet.stem)
    if design:
        draws = Study(design).draws if Path(design).is_dir() else Draws(preset_settings(design))
        if len(draws.designs) > 1:
            raise UserError(f"{design} has several designs. --design takes a study that has one.")
        [only] = design_facts(draws)
        trials = apply_design(
            trials, [one for one, count in only.demonstrations.items() if count], draws.matrix
        )
        facts = replace(facts, matrix=draws.matrix, designs=[only])
    if as_json and out is None:
        print_json(summarize(trials, facts))
        return
    from pairlab.report.write import write_report  # loads matplotlib

    report = write_report(trials, facts, out or Path(f"{sheet.stem}-report"), keep=sheet)
    if as_json:
        print_json(report.summary)
    else:
        print_results(report.summary, report.page)


def _roles(columns: Sequence[str]) -> dict[str, str]:
    for column in columns:
        if "=" not in column:
            raise UserError(f"--column {column} is not ROLE=NAME, such as --column policy=system.")
    named = (column.split("=", 1) for column in columns)
    # Only `factor` may come several times.
    return {
        factor_role(name) if role.strip().casefold() == "factor" and name.strip() else role: name
        for role, name in named
    }
