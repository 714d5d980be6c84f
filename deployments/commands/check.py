"""`pairlab check`."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from pairlab.damage import DamageError
from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from pairlab.store.set_aside import set_aside
from pairlab.study.checking import all_damage


def check(folder: Path, *, as_json: bool, repair: bool, part: str | None) -> None:
    if repair and part:
        raise UserError("Give --repair or --set-aside, not both.")
    if part:
        with working_on(folder) as study:
            place = set_aside(study, part)
        print(f"Moved {part} to {place}." if place else f"{part} was gone already.", file=sys.stderr)
    repaired = _repair(folder) if repair else []
    found = _damage(folder)
    if as_json:
        damaged = [
            {"file": one.file and str(one.file), "problem": one.problem, "fix": one.fix} for one in found
        ]
        print(json.dumps({"damaged": damaged, "repaired": list(map(str, repaired))}))
    else:
        _print(found, repaired)
    if found:
        sys.exit(2)


def _repair(folder: Path) -> list[Path]:
    from pairlab.hub.repair import repair

    with working_on(folder) as study:
        return repair(study, [one.file for one in all_damage(study) if one.file])


def _damage(folder: Path) -> list[DamageError]:
    try:
        return list({str(one): one for one in all_damage(Study(folder))}.values())
    except DamageError as damage:  # of the ledger, without which nothing else can be checked
        return [damage]


def _print(found: list[DamageError], repaired: list[Path]) -> None:
    for path in repaired:
        print(f"Repaired {path}.")
    by_fix = defaultdict(list)
    for damage in found:
        by_fix[damage.fix].append(damage.problem)
    for fix, problems in by_fix.items():
        print(*problems, f"  {fix}", sep="\n")
    if not found:
        print("Every stored file is whole.")
