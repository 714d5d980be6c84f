"""Which checkpoint a plan that picks the best has chosen, and how sure that is."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pairlab.analysis.contenders import KEYS, Contenders
from pairlab.analysis.facts import Facts
from pairlab.analysis.top_two import is_settled
from pairlab.analysis.trials import complete
from pairlab.analysis.verdicts import rules_of
from pairlab.wording import Json, short_names


def describe_choice(trials: pd.DataFrame, facts: Facts) -> Json | None:
    """None while no trial is scored. docs/choosing.md lists the keys."""
    contenders, rules = Contenders(complete(trials)), rules_of(facts, trials)
    if contenders.rows.empty:
        return None
    posterior, voids = contenders.posterior, contenders.voids()
    tried: list[Json] = [
        {key: None if pd.isna(value) else value for key, value in row.items()}
        for row in contenders.rows[[*KEYS, "checkpoint"]].to_dict("records")
    ]
    known: list[Json] = [
        {"policy": one.policy, "design": one.design or None, "seed": one.seed, "step": one.step}
        | {"checkpoint": one.id, "folder": one.folder}
        for one in facts.checkpoints
    ]
    folders = {_key(one): one["folder"] for one in known}
    scored = trials[trials["score"].notna()]
    with_scores = {*scored["checkpoint"].dropna()} if "checkpoint" in scored else set()
    untried = [
        one for one in known if one["checkpoint"] not in with_scores and _key(one) not in map(_key, tried)
    ]
    everyone = [*tried, *untried]
    names = short_names({one["policy"] for one in everyone}) | dict(facts.display_names)
    described: list[Json] = [
        {"name": _name(one, everyone, names), **one, "folder": folders.get(_key(one))}
        | {"chance": float(posterior.chances[n]), "trials": int(posterior.tally.trials[n])}
        | dict(zip(("score", "low", "high"), posterior.score(n, rules.alpha), strict=True))
        | {"mean": float(posterior.tally.sums[n] / posterior.tally.trials[n]), "void": voids[n]}
        for n, one in enumerate(tried)
    ]
    return described[posterior.leader] | {
        "verdict": "best" if is_settled(posterior, rules.alpha) and not untried else "undecided",
        "trials_in_all": int(posterior.tally.trials.sum()),
        "budget": facts.plan and facts.plan.budget,
        "contenders": sorted(described, key=lambda one: -one["chance"]),
        "untried": [_name(one, everyone, names) for one in untried],
    }


def _key(checkpoint: Json) -> tuple[object, ...]:
    return tuple(checkpoint[key] for key in KEYS)


def _name(checkpoint: Json, among: Sequence[Json], names: Mapping[str, str]) -> str:
    """Its policy's, and whatever tells it from that policy's other checkpoints."""
    policy = checkpoint["policy"]
    details = [
        template.format(checkpoint[key])
        for key, template in {"design": "{}", "seed": "seed {}", "step": "step {:,}"}.items()
        if checkpoint[key] is not None and len({one[key] for one in among if one["policy"] == policy}) > 1
    ]
    return names[policy] + (f" ({', '.join(details)})" if details else "")
