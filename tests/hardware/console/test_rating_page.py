"""The second rater's page in a real browser."""

import re
import signal
from contextlib import contextmanager
from io import BytesIO

import av
import httpx
import pytest
from playwright.sync_api import expect

from hardware.console.rating import rating_routes
from hardware.operator.address import choose_port, console_links, console_secret, order_key, serving_console
from pairlab.evaluation.rating_queue import RatingQueue
from pairlab.evaluation.ratings import rated_scores, rating_facts
from pairlab.evaluation.scores import Answer, add_score
from pairlab.evaluation.trials import Sitting
from pairlab.store.folder import working_on
from tests.support.console import start
from tests.support.review import FRAMES, SCREENS, film_trials, in_view, opened, read_pixel, serving_review
from tests.support.rounds import made_up_round

pytestmark = pytest.mark.slow
FIRST = Answer(reached="grasp", note="it slipped", tags="recovered", scorer="First")


@pytest.fixture
def study(tmp_path):
    study, planned_trials = made_up_round(tmp_path / "study")
    for planned in planned_trials[:3]:
        Sitting(study).record_trial(planned, (FIRST, "console"), seconds=1)
    film_trials(study, planned_trials, [1, 2, 3], cameras=("front", "wrist"))
    return study


@contextmanager
def serving_rater(study, name="B"):
    """The queue, and the rater's link."""
    queue = RatingQueue(study, name, order_key(study, name))
    choose_port(study, name)
    with serving_console(study, rating_routes(study, queue, study.folder.parent), rater=name):
        yield queue, f"{console_links(study, name)[0]}?secret={console_secret(study, name)}"


def press(page, key, done):
    expect(page.locator("#sheet")).not_to_have_attribute("aria-busy", "true")
    page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text(f"{done} of 3 done")


def everything_sent(browser, study):
    """Each response of a whole rating, as its path, headers and body. The ratings are then taken back."""
    sent = []

    def record(route):
        reply = route.fetch()
        headers = {k: v for k, v in reply.headers.items() if k not in ("date", "etag", "last-modified")}
        sent.append((httpx.URL(reply.url).path, str(headers), reply.body()))
        route.fulfill(response=reply)

    with serving_rater(study) as (queue, link), opened(browser, link) as page:
        page.route("**/*", record)
        page.reload()
        for key, done in ("p", 1), ("ArrowLeft", 0), ("n", 1), ("v", 2), ("5", 3):
            expect(page.locator("video.cued")).to_have_count(2)
            press(page, key, done)
        page.unroute_all(behavior="wait")
        for alias in queue.trials:
            queue.undo(alias)
    return queue, set(sent)


def test_no_response_tells_the_policy_or_the_first_score(browser, study):
    queue, sent = everything_sent(browser, study)
    videos = {path: body for path, _, body in sent if path.endswith(".mp4")}
    assert len(videos) == 6
    for path, body in videos.items():  # a trial's own frames from time zero, and none of its neighbours'
        trial = queue.trials[re.findall(r"\w+", path)[1]].trial
        with av.open(BytesIO(body)) as video:
            frames = [(one.time, *read_pixel(one.to_image().getpixel((9, 9)))) for one in video.decode()]
        assert frames == [(pytest.approx(n / 30), trial % 3, n) for n in range(FRAMES)]
    everything = b" ".join(f"{path} {headers}".encode() + body for path, headers, body in sent)
    ids = [name for row in study.ledger.trials.all() for name in (row.planned, row.checkpoint, row.ran_at)]
    for secret in *ids, order_key(study, "B"), console_secret(study), "slipped", "recovered", "file-0":
        assert secret.encode() not in everything
    assert not re.search(rb"(?i)trial\W{0,3}\d", everything)
    assert set(re.findall(rb"#t=([\d.]+)", everything)) == {b"0.0167"}

    # Nor can anything be coded in them: with other scores and the policies swapped, not a byte changes.
    rows = study.ledger.trials.all()
    for row, other, reached in zip(rows[:2], rows[1::-1], ("none", "1"), strict=True):
        assert row.checkpoint != other.checkpoint
        swap = "UPDATE trials SET slot = ?, checkpoint = ?, seconds = 9 WHERE trial = ?"
        study.ledger.write(swap, other.planned, other.checkpoint, row.trial)
        add_score(study, row.trial, Answer(reached=reached, note="another", scorer="Other"), "review")
    assert everything_sent(browser, study)[1] == sent


def test_the_raters_secret_opens_nothing_else(study):
    with serving_review(study), serving_rater(study) as (queue, link), httpx.Client() as rater:
        rater.get(link)
        [own], [console] = console_links(study, "B"), console_links(study)
        for path in "review/trials", "trials/1", "rollouts/dataset/meta/info.json", "docs", "clips/1-0.mp4":
            assert rater.get(own + path).status_code == 404
        assert rater.get(console + "review/trials").status_code == 401
        assert rater.get(console, params=httpx.URL(link).params).status_code == 401
        assert httpx.get(own).status_code == 401 and rater.get(own).status_code == 200
        trial = queue.waiting()[0]
        assert rater.post(f"{own}clips/{trial.alias}", json={"reached": "void"}).status_code == 409
        trial.clips[0].video.write_bytes(b"damaged")
        reply = rater.get(f"{own}clips/{trial.alias}-0.mp4")
        assert reply.status_code == 404 and "file-0" not in reply.text


def test_rating_on_a_phone_with_a_note_and_an_outage(browser, study):
    with serving_rater(study) as (queue, link), opened(browser, link, "phone") as page:
        first, second, _ = queue.waiting()
        for screen in "phone on its side", "phone":
            page.set_viewport_size(dict(zip(("width", "height"), SCREENS[screen], strict=True)))
            assert in_view(page.locator("episode-clip")) and in_view(page.locator("#stages"))
        page.get_by_role("button", name="place").dblclick()
        press(page, "m", 1)
        page.keyboard.type("a glare on 1\n")
        page.route("**/clips/*", lambda route: route.abort(), times=1)
        press(page, "v", 1)
        expect(page.locator("#notice")).to_contain_text("may not be saved")
        press(page, "v", 2)
    assert rated_scores(study) == {"B": {first.trial: 1}}
    assert rating_facts(study)["B"][str(second.trial)].note == "a glare on 1"


def test_the_command_runs_beside_the_operators_and_knows_their_name(study):
    with (
        working_on(study.folder),
        study.console_lock(),
        start("review", study.folder, "--rater", "first") as command,
    ):
        said = "".join(command.stdout.readline() for _ in range(4))
        page = httpx.get(
            console_links(study, "First")[0], headers={"authorization": console_secret(study, "FIRST")}
        )
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == 0
    assert "0 of 3 done" in page.text and "also gave first scores" in said
    assert console_secret(study, "first") not in said
