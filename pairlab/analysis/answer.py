"""The few plain sentences that a report leads with. They hold no term of the method."""

from collections.abc import Iterator

from pairlab.analysis import choice_sentences, conduct_sentences, rater_sentences, retraining_sentences
from pairlab.analysis.words import (
    is_across_designs,
    leader_first,
    ranked_on,
    ranking,
    scored_policies,
    spoken,
)
from pairlab.wording import Json, counted, listed, without_paths

MAX_NAMED = 3
BETWEEN_POLICIES = {
    "higher": "{a} clearly beats {b}",
    "equivalent": "{a} does about as well as {b}",
    "undecided": "the trials cannot tell yet whether {a} really beats {b}",
    "level": "the trials cannot tell yet whether {a} differs from {b}",
}
WITHIN_A_POLICY = {
    "higher": "{names} clearly {do} worse{than}",
    "lower": "{names} clearly {do} better{than}",
    "equivalent": "{names} {do} about as well{as_}",
}


def short_answer(summary: Json) -> list[str]:
    if not scored_policies(summary):
        return ["No trial has been scored yet."]
    measured = [] if summary["picks_best"] else [_who_leads(summary), *_who_wins(summary), *_gaps(summary)]
    sentences = [
        *choice_sentences.answer(summary),
        *retraining_sentences.answer(summary),
        *measured,
        *rater_sentences.answer(summary),
        *conduct_sentences.answer(summary),
        *(["The trials ran in a simulator, not on a real arm."] if summary["simulated"] else ()),
    ]
    return [without_paths(sentence) for sentence in sentences]


def _who_leads(summary: Json) -> str:
    part = ranked_on(summary)
    leaders, others = ranking(summary, part)
    best, names = leaders[0][part], listed([one["name"] for one in leaders], MAX_NAMED)
    if not (leaders[1:] or others):
        return (
            f"In {counted(best['trials'], 'trial')}, {spoken(leaders[0])} scores {best['score']:.0%}. "
            f"Its true score is probably between {best['low']:.0%} and {best['high']:.0%}."
        )
    where = _which_trials(summary, across_designs=part != "overall")
    if not others:
        return f"{where}, {names} each score {best['score']:.0%}."
    behind = listed([f"{one['name']} ({one[part]['score']:.0%})" for one in others], MAX_NAMED)
    lead = "lead" if leaders[1:] else "leads"
    return f"{where}, {names} {lead} with a score of {best['score']:.0%}, ahead of {behind}."


def _who_wins(summary: Json) -> Iterator[str]:
    """The leader's comparisons, or the plan's own where that leaves the leader out."""
    part = ranked_on(summary)
    scores = {one["name"]: one[part] for one in summary["policies"]}
    leader = ranking(summary, part)[0][0]["name"]
    made = [leader_first(each) for each in summary["comparisons"] if each["verdict"]]
    groups: dict[tuple[str, str, str], list[str]] = {}
    for each in [each for each in made if leader in (each["a"], each["b"])] or made:
        across, sides = is_across_designs(each), (scores[each["a"]], scores[each["b"]])
        if across != (part != "overall"):
            where = _which_trials(summary, across_designs=True) if across else f"On all {_things(summary)}"
        else:
            same = abs(sides[0]["score"] - sides[1]["score"] - each["estimate"]) < 0.005
            swapped = each["estimate"] > 1e-9 and sides[0]["score"] <= sides[1]["score"]
            where = (
                ""
                if same or (each["verdict"] == "undecided" and not swapped)
                else "On the trials that both ran"
            )
        verdict = "level" if each["verdict"] == "undecided" and each["estimate"] < 1e-9 else each["verdict"]
        groups.setdefault((where, verdict, each["a"]), []).append(each["b"])
    in_order = sorted(groups, key=lambda key: (key[0], list(BETWEEN_POLICIES).index(key[1])))
    for where, verdict, a in in_order[: len(BETWEEN_POLICIES)]:
        text = BETWEEN_POLICIES[verdict].replace("the", "the" if where else "The", 1)
        said = text.format(a=a, b=listed(groups[where, verdict, a], MAX_NAMED))
        yield f"{where}, {said}." if where else f"{said}."
    if summary["comparisons"] and not made:
        yield "They were not tried on the same things, so that order proves nothing."


def _gaps(summary: Json) -> Iterator[str]:
    def having(verdict: str) -> list[Json]:
        return [one for one in summary["policies"] if one["gap"] and one["gap"]["verdict"] == verdict]

    def with_scores(chosen: list[Json]) -> str:
        scores = "{name} ({novel[score]:.0%} against {seen[score]:.0%})"
        return listed([scores.format_map(one) for one in chosen], MAX_NAMED)

    clauses: list[str] = []
    for verdict, clause in WITHIN_A_POLICY.items():
        if chosen := having(verdict):
            than, as_ = ("", "") if clauses else (f" {word} on demonstrated ones" for word in ("than", "as"))
            do = "do" if chosen[1:] else "does"
            clauses.append(clause.format(names=with_scores(chosen), do=do, than=than, as_=as_))
    where = f"{_things(summary)} that were never demonstrated"
    if clauses:
        yield f"On {where}, {'; '.join(clauses)}."
    if chosen := having("undecided"):
        do = "do" if chosen[1:] else "does"
        said = f"cannot tell yet whether {with_scores(chosen)} {do} worse"
        yield (
            f"The trials {said} there."
            if clauses
            else f"On {where}, the trials {said} than on demonstrated ones."
        )


def _which_trials(summary: Json, *, across_designs: bool) -> str:
    return f"On the {_things(summary)} that no design demonstrated" if across_designs else "Over all trials"


def _things(summary: Json) -> str:
    names = list(summary["factors"].values())
    if len(names) < 2:
        return "cases"
    return f"combinations of {listed(names)}" if len(names) == 2 else "combinations"
