from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.dataset.adoption.labels import labels_by_rule, labels_in_columns, labels_in_sheet, parse_order
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.errors import UserError

MATRIX = Matrix(Factor("cube", ("T1", "T2")), Factor("cup", ("G1", "G2")))
A, B = Condition("T1", "G2"), Condition("T2", "G1")


def sheet(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
    return labels_in_sheet(tmp_path / "labels.csv", MATRIX, episodes=3)


@pytest.mark.parametrize(
    "text",
    [
        "episode,target,goal\n0,T1,G2\n1,,\n2,T2,G1\n",
        "\ufeffMy labels\n\nGoal;Episode Index;Target;Note\r\ng1 ;2;t2;\r\n\r\nG2;0.0;T1;fine\r\n",
        "episode\tcube\tcup\n0\tT1\tG2\n2\tT2\tG1\n2\tT2\tG1\n1\n",
    ],
)
def test_a_sheet_is_read_as_people_keep_it(tmp_path, text):
    assert sheet(tmp_path, text) == {0: A, 2: B}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,T1,G1\n2,T1,G1\n3,T1,G1", "Row 4 names the episode '3'.*from 0 to 2"),
        ("0,T11,G1", "Row 2 names 'T11'.*Did you mean 'T1'"),
        ("0,G1,T1", "no level of cube"),
        ("0,T1,", "Row 2 has no cup"),
        ("0,T1,G1\n0,T1,G2", "Row 3 labels episode 0 T1-G2, and an earlier row T1-G1"),
        (",T1,G1", "names the episode ''"),
        ("", "labels no episode"),
    ],
)
def test_a_mistake_in_a_sheet_is_named_with_its_row(tmp_path, rows, cause):
    with pytest.raises(UserError, match=cause):
        sheet(tmp_path, f"episode,target,goal\n{rows}\n")


def test_a_sheet_needs_its_three_columns(tmp_path):
    with pytest.raises(UserError, match="0 columns named goal"):
        sheet(tmp_path, "episode,target\n0,T1\n")


def test_a_rule_runs_pair_by_pair_or_in_rounds():
    order = parse_order("t1-g2, T2-G1", MATRIX)
    assert [*labels_by_rule(order, per_pair=2, in_rounds=False, episodes=4).values()] == [A, A, B, B]
    assert [*labels_by_rule(order, per_pair=2, in_rounds=True, episodes=4).values()] == [A, B, A, B]
    with pytest.raises(UserError, match="Did you mean"):
        parse_order("T1-G22", MATRIX)


@given(st.integers(-1, 5), st.integers(1, 4), st.integers(1, 20), st.booleans())
def test_a_rule_labels_all_episodes_evenly_or_is_refused(per_pair, pairs, episodes, in_rounds):
    rule = {"order": MATRIX.pairs[:pairs], "per_pair": per_pair, "in_rounds": in_rounds}
    if per_pair > 0:
        labels = labels_by_rule(**rule, episodes=per_pair * pairs)
        assert Counter(labels.values()) == dict.fromkeys(rule["order"], per_pair)
    if episodes != per_pair * pairs:
        with pytest.raises(UserError, match=f"dataset has {episodes}"):
            labels_by_rule(**rule, episodes=episodes)


def test_columns_label_only_where_every_frame_agrees():
    targets = (["T1", "T1"], ["T1", "T2"], ["", ""], [None, None])
    episodes = [
        {"placement.target": np.array(one), "placement.goal": np.array(["G2"] * 2)} for one in targets
    ]
    assert labels_in_columns([*episodes, {}], MATRIX) == {0: A}


OBJECT, LIGHT = Factor("object", ("red cube", "sky-blue cube")), Factor("light", ("day", "lamp"))


@pytest.mark.parametrize(
    "header",
    ["episode,target,object,light", "Ep,placement.target,factor.object,LIGHT", "episode,target,Object,light"],
)
def test_a_sheet_has_a_column_for_each_factor_and_a_key_goes_before_a_name(tmp_path, header):
    matrix = Matrix(Factor("object", ("T1", "T2")), others=(OBJECT, LIGHT))
    (path := tmp_path / "labels.csv").write_text(f"{header}\n1,t2,Red  Cube,lamp\n")
    assert labels_in_sheet(path, matrix, episodes=2) == {1: ("T2", "red cube", "lamp")}
    path.write_text("episode,object,light\n1,red cube,lamp\n")
    with pytest.raises(UserError, match=r"0 columns named target.*episode, target, object and light"):
        labels_in_sheet(path, matrix, episodes=2)


def test_a_level_that_is_a_count_may_be_saved_with_a_decimal_point(tmp_path):
    (path := tmp_path / "labels.csv").write_text("episode,distractors\n0,2.0\n1,\n2,20\n")
    matrix = Matrix(others=(Factor("distractors", ("2", "20")),))
    assert labels_in_sheet(path, matrix, episodes=3) == {0: ("2",), 2: ("20",)}


def test_a_rule_reads_levels_with_hyphens_without_listing_every_condition():
    wide = tuple(Factor(f"f{n}", tuple(map(str, range(100)))) for n in range(6))
    matrix = Matrix(others=(OBJECT, *wide, LIGHT))
    assert parse_order("Sky-blue cube-1-2-3-4-5-99-day", matrix) == [("sky-blue cube", *"12345", "99", "day")]
    with pytest.raises(UserError, match="Write it as object-light, such as red cube-day"):
        parse_order("red cube", Matrix(others=(OBJECT, LIGHT)))
    with pytest.raises(UserError, match="Use --labels"):
        parse_order("a-b-c", Matrix(Factor("x", ("a", "a-b")), Factor("y", ("b-c", "c"))))


def test_columns_label_an_episode_only_with_every_factor_and_always_with_none():
    episodes = [{"placement.light": np.array(["day"]), "placement.object": np.array(["red cube"])}]
    episodes.append({"placement.light": np.array(["lamp"])})
    assert labels_in_columns(episodes, Matrix(others=(OBJECT, LIGHT))) == {0: ("red cube", "day")}
    assert labels_in_columns(episodes, Matrix()) == {0: (), 1: ()}
