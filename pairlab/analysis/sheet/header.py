"""Which column of a sheet plays which role."""

import re
from collections.abc import Mapping
from unicodedata import normalize

from pairlab.analysis.sheet.cells import Fit, Row
from pairlab.analysis.trials import COLUMNS, FACTOR_PREFIX, ROLES, column_of
from pairlab.errors import MAX_CHOICES_LISTED, UserError, suggest

_OTHER_NAMES = {"note": ("notes", "comment", "comments"), "policy": ("policies",), "score": ("scores",)}
# Not on a column of measurements, where the remark may be another unit.
_REMARK = re.compile(r"(policy|target|goal|split|score|stage|seed|void)_?(\(.*\)|\[.*\]|[?#:*])")
_CORE = ({"policy"}, {"target"}, {"goal"}, {"score", "stage"})


def fold(text: str) -> str:
    """The same for texts that differ only in letter case, spacing, encoding or a full stop at the end."""
    return " ".join(normalize("NFKC", text).casefold().split()).removesuffix(".")


def factor_role(name: str) -> str:
    """The role of a column of this name that holds a factor's levels."""
    key = name.strip()
    if fold(key).startswith(FACTOR_PREFIX):
        key = key.partition(".")[2].strip()
    return column_of(fold(key) if fold(key) in ROLES else key)


class Roles:
    """A role goes to the column that the user names for it, or else to the column of its own name."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self.given = {_role(role, name): name.strip() for role, name in columns.items()}
        self.claimed = set(map(heading, self.given.values()))
        self.wanted = {
            role: [heading(self.given[role])]
            if role in self.given
            else [name for name in (role, *_OTHER_NAMES.get(role, ())) if name not in self.claimed]
            for role in dict.fromkeys([*COLUMNS, *self.given])
            if self.given.get(role) != ""
        }

    def fit(self, row: Row) -> Fit:
        headings = self._headings(row)
        named = {role for role, names in self.wanted.items() if not set(names).isdisjoint(headings)}
        return Fit(sum(bool(roles & named) for roles in _CORE), len(named), sum(map(bool, headings)))

    def locate(self, header: Row) -> dict[str, int]:
        """The index in `header` of each role that has a column."""
        headings = self._headings(header)
        found = {}
        for role, names in self.wanted.items():
            if name := next((name for name in names if name in headings), None):
                if headings.count(name) > 1:
                    raise UserError(f"{headings.count(name)} columns are named {name!r}. Rename all but one.")
                found[role] = headings.index(name)
        spoken_for = self.claimed | set(map(heading, self.given))
        for index, name in enumerate(headings):
            if not name.startswith(FACTOR_PREFIX) or name in spoken_for:
                continue
            if headings.count(name) > 1 or found.setdefault(factor_role(str(header[index])), index) != index:
                raise UserError(f"Several columns hold the factor {name!r}. Rename all but one.")
        typed = [str(cell).strip() for cell in header if heading(cell)]
        if not typed:
            raise UserError("It has no header. Name its columns, such as policy, target, goal, split, score.")
        for role, name in self.given.items():
            if name and role not in found:
                raise UserError(f"It has no column {name!r} for --column {role}. {suggest(name, typed)}")
        _check_needed(found, typed, self.given)
        return found

    def _headings(self, row: Row) -> list[str]:
        """`Score (0 to 1)` counts as `score`, unless the user names it or a column is called just that."""
        exact = list(map(heading, row))
        taken = {*exact, *self.claimed}
        return [
            match[1]
            if name not in self.claimed and (match := _REMARK.fullmatch(name)) and match[1] not in taken
            else name
            for name in exact
        ]


def _role(role: str, name: str) -> str:
    if fold(role) == "factor" and name.strip():
        return factor_role(name)
    if fold(role).startswith(FACTOR_PREFIX):
        return factor_role(role)
    if fold(role) == "factor":
        raise UserError("--column factor= names no column. Write --column factor=NAME.")
    if fold(role) not in COLUMNS:
        hint = suggest(role, [*COLUMNS, "factor"])
        raise UserError(f"--column names the role {role!r}, which does not exist. {hint}")
    return fold(role)


def heading(cell: object) -> str:
    return "" if cell is None else fold(str(cell)).replace(" ", "_")


def _check_needed(found: Mapping[str, int], typed: list[str], given: Mapping[str, str]) -> None:
    needed = ["policy"] + ["score"] * ("stage" not in found)
    roles = [role for role in ROLES if role in found]
    others = [role for role in found if role.startswith(FACTOR_PREFIX)]
    # A target without a goal is one factor, unless a column that is not read may be the goal.
    if roles and not others and len(found) < len(typed):
        needed += [role for role in ROLES if given.get(role) != ""]
    if missing := [role for role in needed if role not in found]:
        shown = ", ".join(repr(name[:40]) for name in typed[:MAX_CHOICES_LISTED])
        more = ", ..." if len(typed) > MAX_CHOICES_LISTED else ""
        options = " ".join(f"--column {role}=NAME" for role in missing)
        none = "".join(f" If there is no {role}, add --column {role}=" for role in missing if role in ROLES)
        raise UserError(
            f"It has no column for {' or '.join(missing)}: its header reads {shown}{more}. "
            f"Say which to use with {options}.{none}"
        )
