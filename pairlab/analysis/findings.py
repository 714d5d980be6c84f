"""The plain sentences that open a report: what is established, what is not, and what would settle it."""

from collections.abc import Iterator

from pairlab.analysis.wording import MOST_NAMED, Json, counted, level, listed, percent, points, span

CAPABLE = 0.5
"""The mean score from which a pair that always fails is news."""


def findings(summary: Json) -> list[str]:
    policies = [policy for policy in summary["policies"] if policy["overall"]]
    if not policies:
        return ["No trial has been scored yet."]
    return [
        *_scores(policies, summary),
        *_gaps(policies, summary),
        *_confounding(policies),
        *_comparisons(summary),
        *_failures(policies),
        *_left_out(summary["policies"]),
    ]


def _scores(policies: list[Json], summary: Json) -> Iterator[str]:
    part, where = next(
        (part, where)
        for part, where in (
            ("novel_to_all", "on pairs novel to every design"),
            ("novel", "on novel pairs"),
            ("overall", "over all trials"),
        )
        if all(policy[part] for policy in policies)
    )
    ranked = sorted(policies, key=lambda policy: -policy[part]["score"])
    scores = listed([f"{percent(policy[part]['score'])} for {policy['name']}" for policy in ranked])
    yield f"The {'simulated' if summary['simulated'] else 'mean'} task score {where} is {scores}."


def _gaps(policies: list[Json], summary: Json) -> Iterator[str]:
    def having(verdict: str) -> list[Json]:
        return [policy for policy in policies if policy["gap"] and policy["gap"]["verdict"] == verdict]

    def sizes(chosen: list[Json]) -> str:
        return listed(
            [f"{p['name']} ({points(p['gap']['estimate'])} points, {span(p['gap'], 0)})" for p in chosen]
        )

    if not any(policy["gap"] for policy in policies):
        yield "No gap can be estimated: that needs a policy with trials on both seen and novel pairs."
    if chosen := having("higher"):
        yield f"A gap is established for {sizes(chosen)}: novel pairs score lower than seen ones."
    if chosen := having("lower"):
        yield f"Novel pairs score higher than seen ones for {sizes(chosen)}."
    if chosen := having("equivalent"):
        yield f"Seen and novel pairs score within {100 * summary['margin']:g} points of each other for {sizes(chosen)}."
    if chosen := having("undecided"):
        more = listed([f"{policy['gap']['more_trials']:,} for {policy['name']}" for policy in chosen])
        yield (
            f"No gap is established for {sizes(chosen)}: {'each' if len(chosen) > 1 else 'its'} "
            f"{level(summary['alpha'])} interval holds zero, and is too wide to rule a gap out."
        )
        yield f"If the estimates hold, about this many more trials, on new pairs, would settle it: {more}."


def _confounding(policies: list[Json]) -> Iterator[str]:
    with_gap = [policy for policy in policies if policy["gap"]]
    if confounded := [p for p in with_gap if p["confounding"] and p["confounding"]["confounded"]]:
        whose = "" if confounded == with_gap else f" for {listed([policy['name'] for policy in confounded])}"
        seen, novel = (
            sum(policy["confounding"][key] for policy in confounded) / len(confounded)
            for key in ("seen_exposure", "novel_exposure")
        )
        yield (
            f"The split is confounded{whose}: a seen pair's target and goal had {seen:.0f} demonstrations "
            f"between them on average, and a novel pair's {novel:.0f}. A gap may reflect that, not the new pairing."
        )
    if misfits := [policy["name"] for policy in with_gap if policy["design_fits"] is False]:
        yield (
            f"The trials of {listed(misfits)} do not fit the design, in their levels or in which pairs were seen, "
            "so confounding cannot be checked."
        )
    if unknown := [policy["name"] for policy in with_gap if policy["design_fits"] is None]:
        whose = "" if len(unknown) == len(with_gap) else f" for {listed(unknown)}"
        yield f"Without the design, it cannot be checked{whose} whether seen pairs simply hold the most demonstrated levels."


def _comparisons(summary: Json) -> Iterator[str]:
    def having(*verdicts: str | None) -> list[Json]:
        return [comparison for comparison in summary["comparisons"] if comparison["verdict"] in verdicts]

    def both(comparison: Json) -> str:
        return f"{comparison['a']} and {comparison['b']}"

    decided = sorted(map(_winner_first, having("higher", "lower")), key=lambda each: -each["estimate"])
    wins = [
        f"{c['a']} scores higher than {c['b']} ({points(c['estimate'])} points, {span(c, 0)})"
        for c in decided
    ]
    if len(wins) > MOST_NAMED:
        yield f"{len(wins)} of {len(summary['comparisons'])} comparisons show a difference. In the largest, {wins[0]}."
    elif wins:
        yield f"It is established that {listed(wins)}."
    if alike := having("equivalent"):
        whom = both(alike[0]) if len(alike) == 1 else f"In {len(alike)} comparisons, the two"
        yield f"{whom} score within {100 * summary['margin']:g} points of each other: no difference of that size."
    undecided = having("undecided")
    if len(undecided) > 2:
        least, most = (pick(comparison["more_trials"] for comparison in undecided) for pick in (min, max))
        yield (
            f"No difference is established in {len(undecided)} comparisons; about {least:,} to {most:,} more "
            "trials a policy would settle them."
        )
    else:
        yield from (
            f"No difference is established between {both(c)} ({points(c['estimate'])} points, {span(c, 0)}); "
            f"about {c['more_trials']:,} more trials of each would settle it."
            for c in undecided
        )
    if apart := having(None):
        yield f"Not compared, for want of shared pairs in one round: {listed([f'{c["a"]} with {c["b"]}' for c in apart])}."


def _winner_first(comparison: Json) -> Json:
    if comparison["verdict"] == "higher":
        return comparison
    swapped = {"a": comparison["b"], "b": comparison["a"], "estimate": -comparison["estimate"]}
    return swapped | {"low": -comparison["high"], "high": -comparison["low"]}


def _failures(policies: list[Json]) -> Iterator[str]:
    sentences = []
    for policy in policies:
        failed = [pair for pair in policy["weak"]["pairs"] if pair["score"] == 0 and pair["trials"] > 1]
        if failed and policy["overall"]["score"] >= CAPABLE:
            names = [
                f"{pair['target']}-{pair['goal']} ({', '.join(filter(None, [pair['split'], counted(pair['trials'], 'trial')]))})"
                for pair in failed[:3]
            ]
            others = ", among others" if len(failed) > len(names) else ""
            sentences.append(f"{policy['name']} failed every trial on {listed(names)}{others}.")
    yield from sentences[:2]


def _left_out(policies: list[Json]) -> Iterator[str]:
    counts = {kind: sum(policy[kind] for policy in policies) for kind in ("void", "unscored")}
    if parts := [counted(count, f"{kind} trial") for kind, count in counts.items() if count]:
        yield f"Left out of the scores: {listed(parts)}."
