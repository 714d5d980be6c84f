"""Which column of a sheet plays which role, as far as its header and the options tell."""

import re
from collections.abc import Mapping, Sequence

from pairlab.analysis.sheet.cells import Fit, Row
from pairlab.analysis.sheet.spelling import FAILURES, SUCCESSES, fold, has_trials, heading, share
from pairlab.analysis.trials import COLUMNS, FACTOR_PREFIX, RATING_PREFIX, ROLES, column_of
from pairlab.errors import UserError, suggest

Columns = Mapping[str, str | Sequence[str]]
"""For a role, the name of its column or columns. "" leaves the role unread."""

COUNT_ROLES = ("successes", "failures", "trials")
REPEATABLE = ("score", *COUNT_ROLES)
RATERS = ("rater", "annotator", "judge", "reviewer", "grader", "labeler", "labeller")
_OTHER_NAMES = {
    "policy": "policies policy_name model model_name method algorithm agent system",
    "score": "scores success is_success succeeded successful task_success completed solved result "
    "outcome success_rate pc_success sr rate",
    "stage": "furthest_stage stage_reached last_stage final_stage max_stage",
    "successes": "n_success n_successes num_success num_successes success_count number_of_successes",
    "failures": "n_failures fails failure fail failed",
    "trials": "n_trials num_trials number_of_trials rollouts n_rollouts out_of n_episodes num_episodes "
    "episodes attempts tries runs n count total",
    "placement": "placement_id scene scene_id scene_seed episode_seed env_seed eval_seed",
    "scorer": "scored_by rated_by",
    "trial": "trial_id trial_no trial_number episode episode_id episode_index episode_ix rollout clip video",
    "note": "notes comment comments",
}
# Not on a column of measurements, where the remark may be another unit.
_REMARK = re.compile(
    r"(policy|target|goal|split|score|stage|seed|void|success|successes|success_rate|result|trials?)"
    r"_?(\(.*\)|\[.*\]|[?#:*%])|#_?(?:of_)?(successes|trials)"
)
_CORE = ({"policy"}, {"target"}, {"goal"}, {"score", "stage", "successes"})


class Roles:
    """A role goes to the columns that the user names for it, or else to the column of its own name."""

    def __init__(self, columns: Columns) -> None:
        self.given: dict[str, list[str]] = {}
        for key, names in columns.items():
            for name in map(str.strip, [names] if isinstance(names, str) else names):
                named = self.given.setdefault(_role(key, name), [])
                named += [name] if name and name not in named else []
        self.same_trials = any(fold(key) == "rater" for key in columns)
        """Whether the user says that the scorers are raters of the same trials."""
        for role, named in self.given.items():
            if len(named) > 1 and role not in REPEATABLE:
                raise UserError(f"--column names {len(named)} columns for {role}. Keep one.")
        if self.given.get("score") and self.given.get("successes"):
            raise UserError("--column names both a score and successes. Keep one.")
        self.claimed = {heading(name) for names in self.given.values() for name in names}
        self.own_names = {
            role: [name for name in _names_of(role) if name not in self.claimed]
            for role in (*COLUMNS, *COUNT_ROLES)
            if role not in self.given
        }

    def fit(self, row: Row) -> Fit:
        headings = self._headings(row)
        figures = [name for name in headings if share(name) is not None or has_trials(name.replace("_", " "))]
        words = [name for name in headings if name in SUCCESSES | FAILURES]
        words = [] if words == ["success"] else words
        present = set(headings) - set(words)
        wanted = self.own_names | {role: list(map(heading, names)) for role, names in self.given.items()}
        named = {role for role, names in wanted.items() if not present.isdisjoint(names)}
        # Among figures, a word such as "success" or "total" is a value.
        if figures and not (named & {"policy", *self.given}):
            named &= {"placement", "trial"}
        names = sum(map(bool, headings)) - len(words) - 2 * len(figures)
        return Fit(sum(bool(roles & named) for roles in _CORE), len(named), names)

    def locate(self, header: Row) -> dict[str, list[int]]:
        """The indexes in `header` of each role that has a column."""
        headings = self._headings(header)
        typed = [str(cell).strip() for cell in header if heading(cell)]
        if not typed:
            raise UserError("It has no header. Name its columns, such as policy, target, goal, split, score.")

        def index(name: str) -> int:
            if headings.count(name) > 1:
                raise UserError(f"{headings.count(name)} columns are named {name!r}. Rename all but one.")
            return headings.index(name)

        found = {
            role: [index(name)]
            for role, names in self.own_names.items()
            if (name := next((name for name in names if name in headings), None))
        }
        for role, names in self.given.items():
            for name in names:
                if heading(name) in headings:
                    found.setdefault(role, []).append(index(heading(name)))
                elif not (role == "trials" and name.isdecimal()):
                    raise UserError(f"It has no column {name!r} for --column {role}. {suggest(name, typed)}")
        spoken_for = self.claimed | set(map(heading, self.given))
        for column, name in enumerate(headings):
            if name.startswith((FACTOR_PREFIX, RATING_PREFIX)) and name not in spoken_for:
                role = _role(str(header[column]).strip(), "")
                if headings.count(name) > 1 or found.setdefault(role, [column]) != [column]:
                    raise UserError(
                        f"Several columns hold the {name.partition('.')[0]} {name!r}. Rename all but one."
                    )
        return found

    def _headings(self, row: Row) -> list[str]:
        """`Score (0 to 1)` counts as `score`, unless the user names it or a column is called just that."""
        exact = list(map(heading, row))
        plain = [(match := _REMARK.fullmatch(name)) and (match[1] or match[3]) for name in exact]
        # `Success (ACT)` and `Success (pi0)` are told apart by their remarks.
        taken = {*exact, *self.claimed, *(name for name in _names_of("score") if plain.count(name) > 1)}
        return [
            bare if bare and name not in self.claimed and bare not in taken else name
            for name, bare in zip(exact, plain, strict=True)
        ]


def _names_of(role: str) -> list[str]:
    """Best first. Beside a `scorer` column, one of raters is what tells a second rating."""
    return [*(RATERS if role == "scorer" else ()), role, *_OTHER_NAMES.get(role, "").split()]


def _role(role: str, name: str) -> str:
    """The column of the trials' table that `--column ROLE=NAME` fills."""
    kind, _, key = role.partition(".")
    if (kind := fold(kind)) in ("factor", "rating"):
        if not key.strip():
            key = name.partition(".")[2] if fold(name).startswith(f"{kind}.") else name
        if not (key := key.strip()):
            raise UserError(f"--column {kind}= names no column. Write --column {kind}=NAME.")
        return (
            RATING_PREFIX + key if kind == "rating" else column_of(fold(key) if fold(key) in ROLES else key)
        )
    if fold(role) not in (roles := [*COLUMNS, *COUNT_ROLES, "factor", "rating", "rater"]):
        raise UserError(f"--column names the role {role!r}, which does not exist. {suggest(role, roles)}")
    return "scorer" if fold(role) == "rater" else fold(role)
