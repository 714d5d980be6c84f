import pytest

from pairlab.wording import counted, level, listed, short_names, span, without_paths


def test_rounding_never_hides_which_side_of_zero_an_interval_ends():
    assert span({"low": -0.003, "high": 0.284}) == "−0.3 to +28"
    assert span({"low": 0.003, "high": 0.284}) == "+0.3 to +28"


def test_lists():
    assert [listed(names) for names in ("a", "ab", "abc", "abcdefg")] == [
        "a",
        "a and b",
        "a, b and c",
        "a, b, c, d and 3 more",
    ]


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("It cannot read /home/me/runs/model.safetensors.", "It cannot read …/model.safetensors."),
        ("(~/runs/a) and '/Users/Some One/b'", "(…/a) and '…/b'"),
        (r"C:\Users\me\act and file:///srv/x/y", "…/act and …/y"),
        ("path=/home/me/b “/srv/c”", "path=…/b “…/c”"),
        ("/tmp/a failed 7/10", "…/a failed 7/10"),
    ],
)
def test_a_local_path_is_cut_to_its_last_name(text, cut):
    assert without_paths(text) == cut


@pytest.mark.parametrize(
    "text",
    [
        "7/10/12",
        "and/or",
        "me/act@3f9c",
        "https://example.org/a/b",
        "<b>a</b>/<b>b</b>",
        "a / b / c",
        "20%/30%/40%",
        "outputs/act (2)/checkpoints/010000/pretrained_model",
    ],
)
def test_other_slashes_stay(text):
    assert without_paths(text) == text


def test_names_that_are_paths_stay_apart():
    names = [f"/home/me/act/checkpoints/{step}/pretrained_model" for step in ("010000", "050000")]
    short = ["…/010000/pretrained_model", "…/050000/pretrained_model", "smolvla"]
    assert list(short_names([*names, "smolvla"]).values()) == short


def test_counts_and_levels():
    counts = [counted(1, "thread"), counted(2, "policy"), counted(2, "key")]
    assert counts == ["1 thread", "2 policies", "2 keys"]
    assert [level(alpha) for alpha in (0.05, 0.05 / 3, 0.00004)] == ["95%", "98.3%", "99.996%"]
