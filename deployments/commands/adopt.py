"""`pairlab adopt`."""

import sys
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from pairlab.dataset.adoption.adopt import Adoption, adopt, check_labels, follow
from pairlab.dataset.adoption.corrections import record_corrections, with_corrections
from pairlab.dataset.adoption.import_plan import ImportPlan, inspect
from pairlab.dataset.adoption.labels import Labels, labels_by_rule, labels_in_sheet, parse_order
from pairlab.dataset.adoption.summary import summarize_adoption
from pairlab.design.matrix import Condition
from pairlab.errors import UserError
from pairlab.settings import Unit
from pairlab.store.folder import Study, working_on
from pairlab.study.hand_edits import refuse_unexplained_corrections


@dataclass(frozen=True)
class Labelling:
    sheet: Path | None = None
    per_pair: int | None = None
    order: str | None = None
    in_rounds: bool = False
    review: bool = False
    yes: bool = False

    def check(self) -> None:
        if self.sheet and self.per_pair is not None:
            raise UserError("Give --labels or --per-pair, not both.")
        if self.per_pair is None and (self.order or self.in_rounds):
            raise UserError("A rule needs its count. Add --per-pair, such as --per-pair 4.")
        if self.review and self.yes:
            raise UserError("Give --review or --yes, not both.")


def adopt_dataset(
    folder: Path,
    dataset: str | None,
    labelling: Labelling,
    *,
    calibration: Path | None,
    unit: Unit | None = None,
) -> None:
    labelling.check()
    if dataset is None and (calibration or unit or labelling != Labelling()):
        raise UserError(
            "These options are for a dataset that you name. Name it after DIR, or leave them out."
        )
    with working_on(folder) as study:
        refuse_unexplained_corrections(study)
        if dataset is None:
            adoption = follow(study)
        else:
            import_plan = inspect(study, dataset, relative_to=Path.cwd(), calibration=calibration, unit=unit)
            adoption = _with_progress(study, import_plan, _confirmed(study, import_plan, labelling))
        print("\n".join(summarize_adoption(study, adoption)))


def _confirmed(study: Study, import_plan: ImportPlan, labelling: Labelling) -> Labels:
    labels = with_corrections(study, _proposed(study, import_plan, labelling), import_plan.held)
    check_labels(study, import_plan, labels)
    none_given = labels.keys().isdisjoint(import_plan.new) and not labelling.sheet
    if import_plan.new and not labelling.yes and (labelling.review or labelling.per_pair or none_given):
        from hardware.console.labelling import ask_for_labels

        confirmed = ask_for_labels(study, import_plan, labels, announce=_announce)
        record_corrections(study, labels, confirmed)
        return confirmed
    return labels


def _proposed(study: Study, import_plan: ImportPlan, labelling: Labelling) -> Labels:
    matrix, count = study.draws.matrix, len(import_plan.source.episodes)
    if labelling.sheet:
        return import_plan.own_labels | labels_in_sheet(labelling.sheet, matrix, episodes=count)
    if labelling.per_pair is None:
        return import_plan.own_labels
    if not matrix.factors:
        raise UserError("The study has no factor, so its episodes need no labels. Leave --per-pair out.")
    order = parse_order(labelling.order, matrix) if labelling.order else _design_order(study)
    return labels_by_rule(order, per_pair=labelling.per_pair, in_rounds=labelling.in_rounds, episodes=count)


def _design_order(study: Study) -> list[Condition]:
    if len(designs := list(study.draws.designs.values())) != 1:
        raise UserError(
            f"The study has {'several designs' if designs else 'no design'}. "
            f"Give the {study.draws.matrix.noun}s as they were recorded, with --order."
        )
    return list(designs[0].pairs)


def _announce(link: str) -> None:
    print(f"Nothing is adopted until you confirm the labels at {link}", file=sys.stderr, flush=True)


def _with_progress(study: Study, import_plan: ImportPlan, labels: Labels) -> Adoption:
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        line = bar.add_task("Copying episodes", total=len(labels.keys() & import_plan.new.keys()))
        return adopt(study, import_plan, labels, lambda count: bar.advance(line, count))
