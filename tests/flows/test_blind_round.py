"""A round on the emulated arm, with a real Prefect server and a real browser."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pairlab.evaluation.planned import plan_trials
from pairlab.store.folder import Study
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.safety import assert_safe
from tests.support.console import Operator, Page, sitting
from tests.support.prefect_ui import run_page
from tests.support.rounds import emulated_round
from tests.support.studies import pairlab, scored_trials
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
PLAN = 'pairs = [["T1", "G1"], ["T2", "G2"]]\nseconds = 1'


def test_a_blind_round_keeps_exactly_what_was_entered(tmp_path, stock_checkpoints, prefect, browser):
    two = dict(list(stock_checkpoints.items())[:2])
    with EmulatedTable(tmp_path) as emulator:
        folder = emulated_round(tmp_path / "étude 1", emulator, two, PLAN)
        with (
            sitting("evaluate", folder, env=prefect.env) as command,
            Page(browser, folder) as console,
            Operator(folder) as second_tab,
        ):
            console.click("start")
            console.hit(" ", "home")
            console.wait_for("go")
            emulator.clear_log()
            score_in_the_console_and_undo(console, second_tab, prefect, folder)
            console.hit(" ", "go")
            with run_page(browser, prefect, prefect.paused_run(folder, trial=2)) as ui:
                score_in_prefect(console, emulator, ui)
                void_behind_an_open_form(console, ui, prefect, folder)
            winner = score_on_both_sides_at_once(console, second_tab, prefect, folder)
            score_again_from_the_video(browser, folder)
            console.hit(" ", "go")
            seen = all_that_the_operator_can_see(second_tab, prefect, folder)
            console.hit("n", "none")
            seen += command.opening + command.communicate(timeout=120)[0]
            assert command.returncode == 0, seen[-2000:]
        assert_safe(emulator)

    planned_trials = plan_trials(Study(folder))
    telling = {
        *two,
        *map(str, two.values()),
        *(s.id for s in planned_trials),
        *(s.checkpoint.manifest.id for s in planned_trials),
    }
    assert "Score trial 5" in seen and "What the stages mean" in seen and "last-frames/1.jpg" in seen
    assert [word for word in telling if word in seen] == []

    assert "unblinded" not in pairlab("report", folder, env=prefect.env)
    assert scored_trials(folder, "stage", "score", "note", "tags", "scorer", "scored_in") == [
        ("lift", "0.5", "", "recovered", "Second", "review"),
        ("place", "1.0", "From the form", "collision", "Remote", "prefect"),
        ("", "", "It was placed wrongly.", "", "First", "console"),
        {
            "console": ("", "1.0", "", "", "operator", "console"),
            "prefect": ("", "0.0", "", "", "operator", "prefect"),
        }[winner],
        ("none", "0.0", "", "", "First", "console"),
    ]
    assert sorted(scored_trials(folder, "policy", "target", "void")).count(("walrus", "T1", "False")) == 1
    follow_a_cell_to_its_clips(browser, folder)


def score_in_the_console_and_undo(console, second_tab, prefect, folder):
    console.hit(" ", "go")
    screen = second_tab.wait_for("place")["screen"]
    prefect.paused_run(folder, trial=1)
    assert not second_tab.press("1.5", screen)
    console.page.reload()
    console.wait_for("place")
    console.page.get_by_label("Your name").fill("First")
    second_tab.request("POST", "stop")
    console.answer(console.page.locator('[data-key="place"]').dblclick)
    console.wait_for("home")  # a score does not undo a stop
    assert not second_tab.press("none", screen)
    console.hit("ArrowLeft", "undo")
    assert "trial 1" in second_tab.wait_for("grasp")["title"]
    console.page.get_by_label("recovered").click()
    console.page.get_by_label("Note").fill("It slipped, <b>twice</b>")
    console.page.get_by_label("Note").press("Enter")
    console.hit("g", "grasp")
    console.hit(" ", "home")


def score_in_prefect(console, emulator, ui):
    ui.fill("place", Note="From the form", Tags="collision", Scorer="Remote")
    writes = len(emulator.log())
    assert ui.send() == "ACCEPT"
    console.wait_for("home")
    assert "as given in Prefect" in console.page.locator("#note").inner_text()
    console.page.wait_for_timeout(500)
    assert len(emulator.log()) == writes, "an answer in Prefect must not move the arm"
    console.hit(" ", "home")


def void_behind_an_open_form(console, ui, prefect, folder):
    console.hit(" ", "go")
    prefect.paused_run(folder, trial=3)
    ui.fill("place")
    assert ui.form.get_by_label("Trial", exact=True).input_value() == "3"
    console.wait_for("void")
    console.page.keyboard.press("v")
    console.hit("7", "placed")
    console.hit(" ", "home")  # a void trial does not send the arm home by itself
    console.hit(" ", "go")
    prefect.paused_run(folder, trial=4)
    assert ui.send() == "REJECT"


def score_on_both_sides_at_once(console, second_tab, prefect, folder):
    run, screen = prefect.paused_run(folder, trial=4), second_tab.wait_for("1")["screen"]
    with ThreadPoolExecutor() as other_side:
        other_side.submit(prefect.resume, run, trial="4", reached="0")
        second_tab.press("1", screen)
    ledger = Study(folder).ledger
    [(winner,)] = wait_until(lambda: ledger.read("SELECT scored_in FROM scores WHERE trial = 4"))
    if "home" in wait_until(lambda: (polled := second_tab.poll()) and {"go", "home"} & set(polled["keys"])):
        console.hit(" ", "home")
    return winner


def score_again_from_the_video(browser, folder):
    with Page(browser, folder) as review:
        review.page.get_by_role("link", name="Review").click()
        card = review.page.locator(".card", has_text="Trial 1 ")
        card.scroll_into_view_if_needed()
        wait_until(lambda: card.locator("video").evaluate("video => video.videoWidth") == 128)
        card.get_by_label("Score").select_option("lift")
        card.get_by_label("Your name").fill("Second")
        card.get_by_role("button", name="Score again").click()
        card.get_by_text("By Second").wait_for()


def all_that_the_operator_can_see(operator, prefect, folder):
    run = prefect.paused_run(folder, trial=5)
    operator.wait_for("none")
    of_run = {"flow_runs": {"id": {"any_": [run["id"]]}}}
    in_prefect = [
        prefect.runs(folder),
        prefect.post("/task_runs/filter", **of_run),
        prefect.post("/artifacts/filter", **of_run),
        prefect.post("/logs/filter", logs={"flow_run_id": {"any_": [run["id"]]}}),
        prefect.post(f"/flow_runs/{run['id']}/input/filter", prefix="paused", limit=100),
    ]
    pages = [operator.request("GET", path).text for path in ("", "review/trials", "review/demonstrations")]
    commands = [pairlab("status", folder), pairlab("status", folder, "--json")]
    files = [path.as_posix() for path in folder.rglob("*")]
    rollouts = [
        path.read_bytes().decode("latin-1") for path in folder.glob("rollouts/**/*") if path.is_file()
    ]
    log = (folder / ".table/log").read_text()
    return "\n".join([json.dumps(in_prefect), *operator.seen, *pages, *commands, *files, *rollouts, log])


def follow_a_cell_to_its_clips(browser, folder):
    with browser.new_page() as page:
        page.goto((folder / "report/clips.html").as_uri())
        figure = page.locator("figure", has_text="Scores of pelican")
        figure.get_by_title("Clips of T2-G2").click()
        assert page.locator("h2:visible").all_inner_texts() == ["pelican on T2-G2"]
        wait_until(lambda: page.locator("video:visible").first.evaluate("v => v.videoWidth") == 128)
