"""`pairlab analyze`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from deployments.printing import print_json, print_results
from pairlab.analysis.sheet import apply_design, load_sheet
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
    where: Sequence[str],
    display_names: Sequence[str],
    design: str | None,
    as_json: bool,
) -> None:
    names = _by_name(display_names, "--display-name", "POLICY=TEXT, such as --display-name act=ACT")
    trials, facts = load_sheet(
        sheet,
        columns=_by_name(columns, "--column", "ROLE=NAME, such as --column policy=system"),
        score_map=parse_score_map(score_map or ""),
        where=_by_name(where, "--where", "NAME=VALUE, such as --where time_limit=45"),
        display_names={policy: texts[-1] for policy, texts in names.items()},
    )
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


def _by_name(options: Sequence[str], flag: str, form: str) -> dict[str, list[str]]:
    """The values of a repeated option NAME=VALUE."""
    values: dict[str, list[str]] = {}
    for option in options:
        name, equals, value = option.partition("=")
        if not equals:
            raise UserError(f"{flag} {option} is not {form}.")
        values.setdefault(name.strip(), []).append(value.strip())
    return values
