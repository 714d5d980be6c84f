import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.choosing import SCENARIOS, TEN, Scenario, even_shares, simulate
from pairlab.analysis.choice import describe_choice
from pairlab.analysis.facts import Facts
from pairlab.analysis.posterior import ALL_EQUAL, DEGREES_OF_FREEDOM, SPREADS, Posterior, Tally
from pairlab.analysis.summary import summarize
from pairlab.analysis.trials import BEST, complete
from tests.analysis.studies import plan


def tally(*scores):
    numbers = np.repeat(np.arange(len(scores)), [len(own) for own in scores])
    return Tally.of(numbers, np.concatenate(scores).astype(float), len(scores))


def wins(won, trials):
    return [1] * won + [0] * (trials - won)


def run_of(by_step, policy="act"):
    rows = [
        {"policy": policy, "step": step, "checkpoint": f"{policy}{step}", "placement": f"p{n}", "score": one}
        for step, scores in by_step.items()
        for n, one in enumerate(scores)
    ]
    return complete(pd.DataFrame(rows).assign(plan_kind=BEST, trial=range(len(rows))))


def test_the_posterior_agrees_with_weighted_draws_from_the_prior():
    rng, counts = np.random.default_rng(0), [(9, 12), (5, 10), (1, 4)]
    arcs = (np.arange(400) + 0.5) / 400
    draws, weights = [], []
    for spread in SPREADS:
        count = int(np.ceil(0.8 / spread))
        levels = (np.arange(count) + 0.5) / count
        for level in levels:
            shape = np.sin(np.pi * arcs) * stats.t.pdf(arcs, DEGREES_OF_FREEDOM, level, spread)
            draws.append(np.sin(np.pi / 2 * rng.choice(arcs, (4000, 3), p=shape / shape.sum())) ** 2)
            weights.append(np.full(4000, np.sin(np.pi * level) / np.sin(np.pi * levels).sum() / 12000))
    truth, (won, trials) = np.concatenate(draws), np.transpose(counts)
    weight = np.concatenate(weights) * (truth**won * (1 - truth) ** (trials - won)).prod(axis=1)
    equal = ALL_EQUAL / stats.beta.pdf(0.5, won.sum() + 1, (trials - won).sum() + 1) / 2 ** trials.sum()
    ahead = (1 - ALL_EQUAL) * np.bincount(truth.argmax(axis=1), weight) + equal / 3

    posterior = Posterior(tally(*(wins(*one) for one in counts)))
    assert posterior.chances == pytest.approx(ahead / ahead.sum(), abs=0.015)
    ends = np.quantile(truth[:, 0], [0.025, 0.975], weights=weight, method="inverted_cdf")
    common = (won.sum() + 1) / (trials.sum() + 2)
    mean = ((1 - ALL_EQUAL) * weight @ truth[:, 0] + equal * common) / ahead.sum()
    assert posterior.score(0, 0.05) == pytest.approx([mean, *ends], abs=0.015)


@pytest.mark.parametrize("seed", range(10))
def test_any_scores_give_chances_that_sum_to_one_whatever_their_order(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([0, 1, 3, 50, 10_000], rng.integers(2, 30))
    scores = [rng.choice([0, 0.5, 1], size, p=rng.dirichlet([0.1] * 3)) for size in sizes]
    posterior, backwards = Posterior(tally(*scores)), Posterior(tally(*scores[::-1]))
    assert posterior.chances.sum() == pytest.approx(1)
    assert posterior.chances == pytest.approx(backwards.chances[::-1])
    score, low, high = posterior.score(posterior.leader, 0.05)
    assert 0 <= low <= score <= high <= 1


def test_scores_that_vary_less_settle_it_sooner():
    steady, all_or_nothing = tally([0.75] * 20, [0.5] * 20), tally(wins(15, 20), wins(10, 20))
    assert Posterior(steady).chances[0] > 0.975 > 0.9 > Posterior(all_or_nothing).chances[0]


def test_the_pick_is_not_the_last_step_and_the_other_figures_rest_on_it():
    summary = summarize(run_of({1000: wins(1, 8), 2000: wins(38, 40), 3000: wins(15, 30)}))
    choice, [policy] = summary["choice"], summary["policies"]
    assert (choice["name"], choice["verdict"], choice["trials_in_all"]) == ("act (step 2,000)", "best", 78)
    assert choice["low"] < choice["score"] < choice["mean"] == policy["overall"]["score"] == 0.95
    assert summary["answer"][0] == "Use act (step 2,000)."
    assert not summary["comparisons"]


def test_a_lucky_few_trials_do_not_win():
    choice = describe_choice(
        run_of({1: wins(2, 2), 2: wins(50, 60), 3: wins(9, 20), 4: wins(3, 10)}), Facts()
    )
    assert (choice["step"], choice["verdict"]) == (2, "undecided")


def test_the_order_of_rows_voids_and_a_second_name_do_not_change_the_choice():
    trials = run_of({1: wins(5, 10), 2: wins(5, 10), 3: wins(2, 9)})
    void = trials[:3].assign(void=True, score=0.0, trial=["a", "b", "c"])
    again = trials[trials["step"] == 2].assign(policy="copy")
    muddled = pd.concat([trials, void, again]).sample(frac=1, random_state=0)
    assert describe_choice(muddled, Facts()) == describe_choice(pd.concat([trials, void]), Facts())
    assert describe_choice(muddled, Facts())["chance"] == describe_choice(trials, Facts())["chance"]
    assert [one["void"] for one in describe_choice(muddled, Facts())["contenders"]] == [3, 0, 0]
    assert sorted(one["overall"]["trials"] for one in summarize(muddled)["policies"]) == [10, 10]


@pytest.mark.parametrize(
    ("budget", "opening", "reason"),
    [(20, "Use", "The budget of 20 trials was spent"), (50, "So far, use", "20 of up to 50 trials")],
)
def test_an_open_choice_says_why(budget, opening, reason):
    facts = Facts(plan=plan(picks_best=True, budget=budget))
    summary = summarize(run_of({1: wins(6, 10), 2: wins(5, 10)}), facts)
    assert summary["answer"][0] == f"{opening} act (step 1)."
    assert summary["answer"][1].startswith("That is not settled.")
    assert any(reason in sentence for sentence in summary["findings"])


def test_one_checkpoint_or_no_score_is_no_choice():
    assert summarize(run_of({1: wins(9, 9)}))["answer"][0].startswith("Only act has been tried")
    assert summarize(run_of({1: [None], 2: [None]}))["choice"] is None


@pytest.mark.slow
def test_the_best_of_ten_is_found_more_often_than_in_even_shares_and_its_score_is_fair():
    runs = simulate(Scenario(TEN), 150).mean()
    assert runs["right"] >= 0.88 > 0.8 > even_shares(Scenario(TEN), 500)
    assert abs(runs["bias"]) < 0.025
    assert runs["covered"] >= 0.9


@pytest.mark.slow
def test_equal_checkpoints_give_no_sure_winner_and_less_flattery():
    runs = simulate(SCENARIOS["ten at 0.5"], 50).mean()
    assert runs["sure"] == 0
    assert runs["bias"] < runs["plain_bias"] / 2
