"""What a summary's sentences and tables call things. It imports nothing heavy."""

from pairlab.wording import Json, level, span

SPLIT_NAMES = {"seen": "seen", "novel": "novel", "new_level": "new level"}


def unit_noun(summary: Json) -> str:
    """What the intervals take as the unit."""
    if summary["factors"]:
        return str(summary["noun"])
    placed = any(policy["overall"] and policy["overall"]["pairs"] for policy in summary["policies"])
    return "placement" if placed else "trial"


def combination_noun(summary: Json) -> str:
    """What is new about a novel condition."""
    return "pairing" if summary["noun"] == "pair" else "combination"


def has_roles_only(summary: Json) -> bool:
    """Whether the factors are a target and a goal, and no other."""
    return list(summary["factors"]) == ["target", "goal"]


def splits_to_show(summary: Json) -> list[str]:
    """The keys of the splits that have trials. Without a factor, that all were seen says nothing."""
    splits = [split for split in SPLIT_NAMES if any(policy[split] for policy in summary["policies"])]
    return [] if splits == ["seen"] and not summary["factors"] else splits


def has_unknown_split(policy: Json, summary: Json) -> bool:
    """Whether its trials could have had a split, and have none."""
    known = any(policy[split] for split in SPLIT_NAMES)
    return bool(policy["overall"] and not known and (summary["factors"] or splits_to_show(summary)))


def scored_policies(summary: Json) -> list[Json]:
    return [policy for policy in summary["policies"] if policy["overall"]]


def spoken(policy: Json) -> str:
    """Its name within a sentence. A sheet that names none calls its one policy just that."""
    return "the policy" if policy["name"] == "policy" else str(policy["name"])


def names_of(summary: Json) -> dict[tuple[str, str | None], str]:
    """Each entry's name, by its policy and design."""
    return {(policy["policy"], policy["design"]): policy["name"] for policy in summary["policies"]}


def is_across_designs(comparison: Json) -> bool:
    """Whether it rests only on the conditions that are novel to every design."""
    return not comparison["on"].startswith("all ")


def ranked_on(summary: Json) -> str:
    """The key of the score that orders the policies: that of the trials which the comparisons rest on."""
    across = any(map(is_across_designs, summary["comparisons"]))
    return (
        "novel_to_all" if across and all(p["novel_to_all"] for p in scored_policies(summary)) else "overall"
    )


def ranking(summary: Json, part: str) -> tuple[list[Json], list[Json]]:
    """The policies with the highest score on these trials, and the others from best to worst."""
    ranked = sorted((one for one in summary["policies"] if one[part]), key=lambda one: -one[part]["score"])
    tied = sum(ranked[0][part]["score"] - one[part]["score"] < 1e-9 for one in ranked)
    return ranked[:tied], ranked[tied:]


def leader_first(comparison: Json) -> Json:
    """The same comparison, with the higher score as `a`."""
    if comparison["estimate"] >= 0:
        return comparison
    swaps = {"a": "b", "b": "a", "a_score": "b_score", "b_score": "a_score"}
    flips = {"estimate": "estimate", "low": "high", "high": "low"}
    return (
        comparison
        | {key: comparison[other] for key, other in swaps.items()}
        | {key: -comparison[other] for key, other in flips.items()}
        | {"verdict": "higher" if comparison["verdict"] == "lower" else comparison["verdict"]}
    )


def interval(difference: Json, summary: Json) -> str:
    """As in "95% interval +7 to +35"."""
    return f"{level(summary['alpha'])} interval {span(difference)}"
