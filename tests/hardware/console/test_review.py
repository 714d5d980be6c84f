import signal

import pytest

from hardware.operator.address import console_secret
from tests.support.console import Operator, sitting
from tests.support.review import serving_review
from tests.support.rounds import enter_trial, last_word, made_up_round


@pytest.mark.parametrize(
    ("was", "path", "answer", "status", "stands"),
    [
        ("lift", "1/1", {"reached": "1"}, 200, "1"),
        ("lift", "1/1", {"reached": "void", "note": "A hand helped."}, 200, "void"),
        ("lift", "1/1", {"reached": "void"}, 409, "lift"),
        ("lift", "1/1", {"reached": "2"}, 422, "lift"),
        ("lift", "1/0", {"reached": "1"}, 409, "lift"),
        ("lift", "7/0", {"reached": "1"}, 409, "lift"),
        ("lift", "1/1", {"reached": "1", "scorer": " "}, 409, "lift"),
        ("void", "1/1", {"reached": "1"}, 200, "1"),
    ],
)
def test_which_new_scores_are_taken(tmp_path, was, path, answer, status, stands):
    study, planned_trials = made_up_round(tmp_path)
    enter_trial(study, planned_trials[0], was)
    with serving_review(study):
        reply = Operator(tmp_path).request("POST", f"trials/{path}", json={"scorer": "Second"} | answer)
    assert reply.status_code == status
    assert last_word(study, 1) == stands


@pytest.mark.slow
def test_the_command_serves_the_trials_and_logs_no_secret(tmp_path):
    study, planned_trials = made_up_round(tmp_path)
    enter_trial(study, planned_trials[0], "lift")
    with sitting("review", tmp_path) as command:
        assert "Trial 1" in Operator(tmp_path).request("GET", "", follow_redirects=True).text
        command.send_signal(signal.SIGINT)
        command.wait(60)
    assert "http://127.0.0.1:" in command.opening and console_secret(study) not in command.opening
