"""Review in a real browser."""

import pytest

from pairlab.dataset.demonstrations import commit_episodes, counted_episodes
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.scores import Answer, record_score
from pairlab.evaluation.trials import Sitting
from pairlab.store.folder import Study
from tests.support.edits import THREE_FACTORS, finish
from tests.support.review import (
    SCREENS,
    draft_episodes,
    film_trials,
    frames_of,
    in_view,
    review_page,
    serving_review,
)
from tests.support.rounds import last_word, made_up_round
from tests.support.studies import write_study

pytestmark = pytest.mark.slow
OLD_NOTE = "It slipped, <b>twice</b>"


@pytest.fixture
def study(tmp_path):
    study, planned_trials = made_up_round(tmp_path)
    for planned in planned_trials[:3]:
        answer = Answer(reached="grasp", note=OLD_NOTE, tags="recovered", scorer="First")
        Sitting(study).record_trial(planned, (answer, "console"), seconds=1)
    return study


@pytest.fixture
def page(browser, study):
    with serving_review(study), review_page(browser, study) as page:
        yield page


def card(page, trial):
    return page.locator(".card", has=page.get_by_role("heading", name=f"Trial {trial} "))


def field(card, label):
    return card.get_by_role("combobox" if label == "Score" else "textbox", name=label, exact=True)


def save(card, button="Score again"):
    """What the card then says."""
    card.get_by_role("button", name=button).click()
    return outcome(card)


def outcome(card):
    return card.get_by_role("status").filter(has_not_text="Saving").inner_text()


def stored(study, trial):
    query = "SELECT stage, void, note, tags, scorer FROM scored_trials WHERE trial = ?"
    return tuple(study.ledger.read(query, trial)[0])


def test_a_rescore_is_its_givers_and_takes_no_old_note(page, study):
    third = card(page, 3)
    field(third, "Score").select_option("lift")
    third.get_by_role("button", name="Score again").click()
    assert field(third, "Your name").evaluate("field => field === document.activeElement")
    page.keyboard.type("Second")
    assert save(third) == "Saved."
    assert (stored(study, 3), study.ledger.scores.revision(3)) == (
        ("lift", 0, None, "recovered", "Second"),
        2,
    )
    assert OLD_NOTE in third.get_by_text("Earlier: grasp. By First").inner_text()
    assert page.evaluate("localStorage.scorer") == field(card(page, 1), "Your name").input_value() == "Second"


def test_a_void_needs_its_own_reason_and_can_be_taken_back(page, study):
    third = card(page, 3)
    field(third, "Your name").fill("Second")
    assert "void" not in field(third, "Score").inner_text()
    third.get_by_text("Void…").click()
    third.get_by_role("button", name="Void trial 3").click()
    assert field(third, "Why is it void?").evaluate("field => field === document.activeElement")
    page.keyboard.type(" ")
    assert save(third, "Void trial 3") == "Not saved. Say why the trial is void."
    field(third, "Why is it void?").fill("A hand helped.")
    assert save(third, "Void trial 3") == "Saved."
    assert (stored(study, 3), study.ledger.scores.revision(3)) == (
        (None, 1, "A hand helped.", "recovered", "Second"),
        2,
    )
    field(third, "Score").select_option("place")
    assert save(third, "Score it after all") == "Saved."
    assert last_word(study, 3) == "place"


def test_unsaved_edits_outlast_another_cards_save_and_a_reload(page, study):
    first, second, third = (card(page, trial) for trial in (1, 2, 3))
    field(first, "Score").select_option("0.5")
    field(first, "Note").fill("Half a thought")
    field(first, "Tags").fill("")
    second.get_by_text("Void…").click()
    field(second, "Why is it void?").fill("The cup")
    field(third, "Score").select_option("place")
    field(third, "Note").fill("Clean")
    field(third, "Your name").fill("Second")
    assert save(third) == "Saved."
    for _ in "before", "after":
        typed = [field(first, label).input_value() for label in ("Score", "Note", "Tags", "Your name")]
        assert typed == ["0.5", "Half a thought", "", "Second"]
        assert field(second, "Why is it void?").input_value() == "The cup"
        assert field(third, "Note").input_value() == ""
        page.reload()
    assert [study.ledger.scores.revision(trial) for trial in (1, 2, 3)] == [1, 1, 2]


def test_a_save_that_did_not_count_says_so_and_keeps_the_text(browser, study):
    with serving_review(study), review_page(browser, study, screen="phone") as page:
        first = card(page, 1)
        field(first, "Score").select_option("place")
        field(first, "Note").fill("Mine")
        field(first, "Your name").fill("Second")
        record_score(study, 1, 1, Answer(reached="none", scorer="Third"), "prefect")
        assert save(first).startswith("Not saved. Its score was changed elsewhere")
        assert in_view(first.get_by_role("status")) and "none By Third" in first.inner_text()
        page.context.set_offline(True)
        assert "did not answer" in save(first)
        assert last_word(study, 1) == "none"
        page.context.set_offline(False)
        assert save(first) == "Saved."
    assert stored(study, 1) == ("place", 0, "Mine", None, "Second")


def test_keys_alone_rescore_one_trial_and_void_the_next(page, study):
    def tab_to(control):
        for _ in range(12):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail("Tab does not reach it")

    tab_to(field(card(page, 3), "Score"))
    page.keyboard.type("pl")
    tab_to(field(card(page, 3), "Your name"))
    page.keyboard.type("Second\n\n")
    assert outcome(card(page, 3)) == "Saved."
    tab_to(card(page, 2).get_by_text("Void…"))
    page.keyboard.press("Enter")
    tab_to(field(card(page, 2), "Why is it void?"))
    page.keyboard.type("Placed wrongly\n")
    assert outcome(card(page, 2)) == "Saved."
    assert [(last_word(study, n), study.ledger.scores.revision(n)) for n in (3, 2)] == [
        ("place", 2),
        ("void", 2),
    ]


@pytest.mark.parametrize("screen", SCREENS)
def test_no_screen_scrolls_sideways(browser, study, screen):
    with serving_review(study), review_page(browser, study, screen=screen) as page:
        card(page, 3).get_by_text("Void…").click()
        assert page.evaluate("document.documentElement.scrollWidth") == SCREENS[screen][0]


def test_an_alarm_ends_full_screen(browser, study):
    film_trials(study, plan_trials(study), [3])
    polled = {"arm": "holding", "powered": True, "alarm": None}
    with serving_review(study, live=True), review_page(browser, study, screen="phone") as page:
        page.route("**/poll?*", lambda route: route.fulfill(json=polled))
        page.get_by_text("arm holds").wait_for()
        page.get_by_role("button", name="Full screen").click()
        page.locator(":fullscreen").wait_for()
        polled["alarm"] = "The elbow is hot."
        page.locator(":fullscreen").wait_for(state="detached")
        assert in_view(page.get_by_text("The elbow is hot.")) and in_view(page.locator("#stop"))


def test_a_run_of_clicks_rejects_a_demonstration_once(browser, study):
    [placement, *_] = next(iter(study.draws.demonstrations.values()))

    def record():
        commit_episodes(study, draft_episodes(study.dataset, [(placement, frames_of(0, (32, 48)))]))

    record()
    with serving_review(study), review_page(browser, study, "demonstrations") as page:
        page.clock.install()
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)
        episode = page.locator(".card")
        episode.get_by_role("button", name="Reject").dblclick()
        assert outcome(episode) == "Saved."
        for _ in range(3):
            page.clock.run_for(500)
            episode.get_by_role("button", name="Keep it after all").click(force=True)
        assert outcome(episode) == "Saved." and not counted_episodes(study)
        page.clock.resume()
        record()
        assert "recorded again. Reload" in save(episode, "Keep it after all")


def test_a_rejection_that_costs_a_round_is_saved_only_once_that_is_confirmed(browser, tmp_path):
    finish(folder := write_study(tmp_path / "finished", THREE_FACTORS))
    study = Study(folder)
    with serving_review(study), review_page(browser, study, "demonstrations", "phone") as page:
        episode = page.locator(".card").first
        episode.get_by_role("button", name="Reject").dblclick()
        assert outcome(episode) == "Not saved yet."
        assert "costs 1 demonstration, 1 trained run and 11 scored trials" in episode.inner_text()
        assert save(episode, "Leave it in") == "Saved." and not study.ledger.episodes.rejected()
        assert save(episode, "Reject") == "Not saved yet." and not study.ledger.episodes.rejected()
        assert save(episode, "Reject it at that cost") == "Saved." and study.ledger.episodes.rejected() == {5}
        assert "it will be recorded again" in episode.inner_text()
        assert save(episode, "Keep it after all") == "Saved." and not study.ledger.episodes.rejected()
