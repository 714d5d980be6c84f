"""What a summary's sentences and tables call things. It imports nothing heavy."""

from pairlab.wording import Json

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
