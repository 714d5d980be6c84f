import pytest

from pairlab.config.parsing import MAX_BYTES, parse_settings, read_settings
from pairlab.errors import UserError
from tests.support.studies import TINY


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps = 20", "stepz = 20", "policies.brief: there is no key 'stepz'. Did you mean 'steps'?"),
        ("[plan]", "[Plan]", "Did you mean 'plan'?"),
        ('"l"', '"l+diagnol"', "Did you mean 'l+diagonal'?"),
        ("fps = 10", 'fps = "ten"', "rig.fps: Input should be a valid integer, but it is 'ten'"),
        ("seconds = 2", "seconds = 2,5", "line 28"),
        ('"Tiny"', "“Tiny”", "straight"),
        ('task = "Put the cube in the cup"', "", "task: a value is missing"),
        ("[0.22, 0.11]", "[220, 110]", "Give metres"),
        ("[0.22, 0.11]", "[0.22]", "targets.positions.T1: a value is missing"),
        ("[0.22, 0.11]", "[nan, 0.11]", "finite"),
        ('name = "cube"', 'name = "cube"\nlevels = ["T1", "T2", "T3"]', "no position for T3"),
        ('name = "cube"', 'name = "cube"\nlevels = ["T1", "T1"]', "listed 2 times"),
        ("positions = { G1 = [0.22, -0.08], G2 = [0.18, -0.12] }", 'levels = ["G1"]', "the simulator needs"),
        ("seconds = 2", 'comparisons = [["brief", "breif"]]', "Did you mean 'brief'?"),
        ("[plan]", "[training]\nseeds = [1, 2]\n[plan]\nsequential = true", "Train one seed"),
        ("[plan]", "[training]\nworkers = true\n[plan]", "Add a [hub] table"),
        ("[plan]", '[retraining]\ncron = "at night"\n[plan]', "no cron line"),
        ("[plan]", '[retraining]\ntimezone = "europe/warsaw"\n[plan]', "Did you mean 'Europe/Warsaw'?"),
        ('"act-positions"', '"pi0"', "would start from random weights"),
        ("[plan]", "[training]\nseeds = [1, 1]\n[plan]", "listed twice"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    assert old in TINY
    with pytest.raises(UserError) as mistake:
        parse_settings(TINY.replace(old, new))
    assert message in str(mistake.value)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "study.toml").write_bytes(TINY.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_settings(tmp_path) == parse_settings(TINY)


@pytest.mark.parametrize(
    ("content", "message"),
    [(TINY.encode("utf-16"), "UTF-8"), (b"#" * (MAX_BYTES + 1), "limit")],
    ids=["utf-16", "huge"],
)
def test_an_unreadable_file_is_refused(tmp_path, content, message):
    (tmp_path / "study.toml").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_settings(tmp_path)


@pytest.mark.parametrize(
    "text", ["a = " + "[" * 5000 + "]" * 5000, "[policies.p.options" + ".a" * 5000 + "]"], ids=len
)
def test_deep_nesting_is_refused_in_words(text):
    with pytest.raises(UserError, match=r"study\.toml"):
        parse_settings(text)
