import csv

import pytest

from tests.support.studies import edit_study, start

pytestmark = pytest.mark.slow


def test_scores_given_in_prefect_reach_the_report(trained_study, prefect, browser):
    edit_study(trained_study, 'pairs = "all"', 'pairs = [["T1", "G1"], ["T2", "G2"]]\nscorer = "operator"')
    with start("run", trained_study, env=prefect.env) as command:
        run = prefect.paused_run(trained_study)
        assert prefect.resume(run, trial="1", reached="flew") == "REJECT"
        assert prefect.resume(run) == "REJECT"
    # The server takes this answer while no flow is alive.
    assert prefect.resume(run, trial="1", reached="lift", note="=slipped") == "ACCEPT"

    with start("run", trained_study, env=prefect.env) as command:
        link = next(line for line in command.stdout if "Trial 2 waits" in line).split()[-1]
        assert prefect.resume(prefect.paused_run(trained_study), trial="1", reached="none") == "REJECT"
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(60_000)
        page.goto(link)
        page.get_by_placeholder("admin:pass").fill(prefect.password)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Open menu").click()
        page.get_by_role("menuitem", name="Resume").click()
        assert page.get_by_alt_text("How it ended").evaluate("picture => picture.decode().then(() => true)")
        page.get_by_role("dialog").get_by_text("Select").click()
        page.get_by_role("option", name="place").click()
        page.get_by_role("dialog").get_by_role("button", name="Resume").click()
        output = command.communicate(timeout=120)[0]
    assert command.returncode == 0, output

    with (trained_study / "report/trials.csv").open(encoding="utf-8-sig") as sheet:
        trials = sorted(csv.DictReader(sheet), key=lambda row: row["trial"])
    assert [(row["stage"], float(row["score"]), row["note"], row["scorer"]) for row in trials] == [
        ("lift", 0.5, "'=slipped", "operator"),
        ("place", 1.0, "", "operator"),
    ]
