from collections import Counter

import pytest

from pairlab.config.parsing import parse_settings
from pairlab.config.scene import PLAIN, Look, Scenes
from pairlab.errors import UserError
from pairlab.store.draws import Draws
from pairlab.study.presets import preset_settings, preset_text
from tests.support.studies import TINY

FACTORS = preset_text("sim-factors")
OPEN_TINY = TINY.replace('base = ["T1", "G1"]\n', "")


def with_factor(name, *levels):
    return f"{OPEN_TINY}[factors.{name}]\nlevels = {list(levels)}\n"


def scenes_of(text):
    settings = parse_settings(text)
    scenes = Scenes(settings)
    return {one: scenes.of(one) for one in Draws(settings).plan.placements}


def test_a_study_without_such_factors_has_the_plain_scene_and_its_old_conditions():
    scenes = Scenes(parse_settings(TINY))
    assert all(scene == PLAIN for scene in scenes_of(TINY).values())
    assert (scenes.recording_conditions, scenes.trial_conditions, scenes.undrawn) == ({}, {}, [])


def test_a_level_is_a_colour_a_shape_or_both_however_it_is_typed():
    shown = {
        scene.object for scene in scenes_of(with_factor("object", "green", "ball", "Blue  Bar")).values()
    }
    assert shown == {Look("green", "cube"), Look("red", "ball"), Look("blue", "bar")}
    assert {scene.distractors for scene in scenes_of(with_factor("distractors", "0", "two")).values()} == {
        0,
        2,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_factor("object", "sponge"), r"show 'sponge'.*\(red, green.*\(cube, cylinder, ball, bar\)"),
        (with_factor("container", "red cube"), r"\(cup, bowl, box\)"),
        (with_factor("light", "day", "moon"), "show 'moon'. Choose from day, lamp, dim, dusk."),
        (with_factor("lights", "day"), "factors.lights: .* shows the factors object, container, distractors"),
        (with_factor("object", "cube", "red cube"), "'cube' and 'red cube' look the same"),
        (with_factor("camera", "left").replace("48 }", "48, moved_by = 'target' }"), "moves no camera"),
        (TINY.replace("fps = 10", "decoys = ['object']"), r"two levels in \[factors.object\]"),
        (FACTORS.replace("{object}", "thing"), "nothing says which object"),
        (FACTORS.replace("0.20, 0.03", "0.20, 0.07"), "T1 and T2 are too close"),
        (FACTORS.replace('cylinder"]\n\n', 'cylinder"]\nheld_out = ["red cube"]\n'), "not held out"),
        (FACTORS.replace('kind = "sim"', 'kind = "so101"'), "only the simulator sets out"),
    ],
    ids=lambda value: value if len(value) < 80 else "",
)
def test_what_cannot_be_shown_is_refused_with_what_can(text, message):
    with pytest.raises(UserError, match=message):
        Scenes(parse_settings(text))


def test_a_factor_that_only_words_the_task_is_allowed_and_known_as_undrawn():
    assert Scenes(
        parse_settings(with_factor("verb", "Put", "Drop").replace("Put the", "{verb} the"))
    ).undrawn == ["verb"]


def test_a_real_arm_may_have_any_factor():
    scenes = Scenes(parse_settings(with_factor("object", "sponge").replace('"sim"', '"so101"')))
    assert (scenes.recording_conditions, scenes.undrawn) == ({}, [])


@pytest.mark.parametrize(
    ("name", "mover", "moved"),
    [("camera", "", {"front", "top"}), ("camera", "camera", {"top"}), ("view", "view", {"top"})],
)
def test_a_factor_moves_the_cameras_that_name_it_or_else_all(name, mover, moved):
    text = with_factor(name, "left").replace("fps = 10", f"cameras.top.moved_by = '{mover}'")
    assert all(scene.poses == dict.fromkeys(moved, "left") for scene in scenes_of(text).values())


def test_no_table_of_the_preset_tells_which_object_is_named():
    draws, scenes = Draws(settings := preset_settings("sim-factors")), Scenes(settings)
    for placements in (draws.plan.placements, *draws.demonstrations.values()):
        named = {}
        for one in placements:
            scene = scenes.of(one)
            objects = frozenset([(scene.object, one.target_at), scene.other_object])
            shifts = None if placements is draws.plan.placements else one.shifts  # a trial's are fresh
            table = objects, shifts, one.goal_at, scene.container, scene.table, scene.light
            named.setdefault(table, Counter())[scene.object] += 1
        assert all(len(counts) == 2 and len(set(counts.values())) == 1 for counts in named.values())


def test_each_other_level_is_as_often_the_decoy_and_a_held_out_one_never():
    text = with_factor("object", "red", "green", "blue", "white") + 'held_out = ["white"]\n'
    text = text.replace("the cube", "the {object} cube").replace("fps = 10", "decoys = ['object']")
    scenes = scenes_of(text.replace("0.18, 0.07", "0.18, 0.04").replace("seconds = 2", "repeats = 50"))
    pairs = Counter((one.object.colour, one.other_object.look.colour) for one in scenes.values())
    assert all(own != other != "white" for own, other in pairs)
    assert all(75 < count < 125 for (own, _), count in pairs.items() if own != "white")
    assert all(scene.other_object.at != one.target_at for one, scene in scenes.items())
