import json

import tomli_w

from pairlab.config.hub import HubSettings
from pairlab.config.parsing import parse_settings
from pairlab.hub.portable import portable_files, portable_settings
from pairlab.sources import MODEL_FILES
from pairlab.study.presets import PRESETS, preset_settings
from tests.support.foreign import REAL

HUB = HubSettings(repo="lab/cubes")


def test_only_a_checkpoints_own_files_go_and_without_paths(tmp_path):
    config = {"pretrained_path": "/home/me/base", "vlm_model_name": "C:\\Users\\me\\vlm", "repo": "a/b"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    for name in ("model.safetensors", ".env", "notes.txt", "train.log"):
        (tmp_path / name).write_text("x")
    files = portable_files(tmp_path, MODEL_FILES)
    assert files.keys() == {"config.json", "model.safetensors"}
    assert json.loads(files["config.json"]) == {
        "pretrained_path": None,
        "vlm_model_name": "vlm",
        "repo": "a/b",
    }


def test_settings_lose_what_belongs_to_one_machine(tmp_path):
    local = REAL.replace(
        "steps = 20", 'base = "/home/me/base"\noptions.policy.vision_backbone = "~/me/resnet18"'
    ) + (
        '[rig.follower]\nserial_number = "me123"\ncalibration = "/home/me/arm.json"\n'
        '[follow]\ndataset = "/home/me/cubes"\n[hub]\nrepo = "lab/cubes"\n'
    )
    local = local.replace("{ height", '{ source = "rtsp://me:password@camera", height')
    text = tomli_w.dumps(portable_settings(parse_settings(local), HUB, tmp_path))
    assert not any(secret in text for secret in ("/me", "me123", "password", "[hub]", "[follow]"))
    assert parse_settings(text).policies["brief"].base == "lab/cubes-unpublished-base"


def test_each_preset_reads_back_as_the_same_study(tmp_path):
    for settings in map(preset_settings, PRESETS):
        assert parse_settings(tomli_w.dumps(portable_settings(settings, HUB, tmp_path))) == settings
