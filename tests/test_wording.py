from pairlab.wording import listed, span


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
