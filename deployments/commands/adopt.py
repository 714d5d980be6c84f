"""`pairlab adopt`."""

import sys
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from pairlab.dataset.adoption.adopt import Adoption, adopt, check_labels, follow
from pairlab.dataset.adoption.corrections import record_corrections, with_corrections
from pairlab.dataset.adoption.import_plan import Offer, inspect
from pairlab.dataset.adoption.labels import Labels, labels_by_rule, labels_in_sheet, parse_order
from pairlab.dataset.adoption.summary import account
from pairlab.design.matrix import Pair
from pairlab.errors import UserError
from pairlab.settings import Unit
from pairlab.store.folder import Study, working_on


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
        if dataset is None:
            adoption = follow(study)
        else:
            offer = inspect(study, dataset, relative_to=Path.cwd(), calibration=calibration, unit=unit)
            adoption = _with_progress(study, offer, _confirmed(study, offer, labelling))
        print("\n".join(account(study, adoption)))


def _confirmed(study: Study, offer: Offer, labelling: Labelling) -> Labels:
    labels = with_corrections(study, _proposed(study, offer, labelling), offer.held)
    check_labels(study, offer, labels)
    none_given = labels.keys().isdisjoint(offer.new) and not labelling.sheet
    if offer.new and not labelling.yes and (labelling.review or labelling.per_pair or none_given):
        from hardware.console.labelling import ask_for_labels

        confirmed = ask_for_labels(study, offer, labels, announce=_announce)
        record_corrections(study, labels, confirmed)
        return confirmed
    return labels


def _proposed(study: Study, offer: Offer, labelling: Labelling) -> Labels:
    matrix, count = study.draws.matrix, len(offer.source.episodes)
    if labelling.sheet:
        return offer.own_labels | labels_in_sheet(labelling.sheet, matrix, episodes=count)
    if labelling.per_pair is None:
        return offer.own_labels
    order = parse_order(labelling.order, matrix) if labelling.order else _design_order(study)
    return labels_by_rule(order, per_pair=labelling.per_pair, in_rounds=labelling.in_rounds, episodes=count)


def _design_order(study: Study) -> list[Pair]:
    first, *others = study.draws.designs.values()
    if others:
        raise UserError("The study has several designs. Give the pairs as they were recorded, with --order.")
    return list(first.pairs)


def _announce(link: str) -> None:
    print(f"Nothing is adopted until you confirm the labels at {link}", file=sys.stderr, flush=True)


def _with_progress(study: Study, offer: Offer, labels: Labels) -> Adoption:
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        line = bar.add_task("Copying episodes", total=len(labels.keys() & offer.new.keys()))
        return adopt(study, offer, labels, lambda count: bar.advance(line, count))
