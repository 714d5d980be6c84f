import shutil
from pathlib import Path

import pytest

from pairlab.errors import UserError
from tests.training.miniatures import as_published
from tests.training.samples import changed, prepared, run_spec

pytestmark = pytest.mark.slow


def damage(file, how):
    from safetensors.torch import load_file, save_file

    if how == "truncated":
        file.write_bytes(file.read_bytes()[:-100])
        return
    tensors = {key: tensor.clone() for key, tensor in load_file(file).items()}
    key = next(key for key in tensors if key.endswith(("action_in_proj.weight", "layer2.0.conv1.weight")))
    tensor = tensors.pop(key)
    replacements = {
        "missing": {},
        "reshaped": {key: tensor[1:]},
        "not finite": {key: tensor / 0},
        "left over": {key: tensor, "model.extra.weight": tensor.clone()},
    }
    save_file(tensors | replacements[how], file)


@pytest.mark.parametrize(
    ("name", "how"),
    [
        *(("pi05", how) for how in ("truncated", "missing", "reshaped")),
        *(("smolvla", how) for how in ("truncated", "missing", "reshaped", "not finite", "left over")),
        *(("act", how) for how in ("truncated", "missing")),
    ],
)
def test_a_damaged_base_is_refused(name, how, tables, dataset, tmp_path):
    key = "backbone" if name == "act" else "base"
    copy = shutil.copytree(tables[name][key], tmp_path / "base")
    damage(copy / "model.safetensors", how)
    with pytest.raises(UserError, match="are damaged or do not fit"):
        prepared(run_spec(changed(tables[name], **{key: str(copy)}), dataset, tmp_path))


@pytest.mark.parametrize(("name", "frozen"), [("smolvla", ".vlm."), ("pi05-expert", ".paligemma.")])
def test_what_is_frozen_ends_as_the_base_s(name, frozen, tables, trained):
    from safetensors.torch import load_file

    base = load_file(Path(tables[name]["base"]) / "model.safetensors")
    after = load_file(trained(name)[0] / "model.safetensors")
    before = {key: base[key if name == "smolvla" else as_published(key)] for key in after}
    same = {key for key, tensor in after.items() if tensor.equal(before[key].to(tensor.dtype))}
    assert {key for key in after if frozen in key} <= same
    assert "model.action_out_proj.weight" not in same


@pytest.mark.parametrize("name", ["smolvla-small", "pi05-small"])
def test_a_small_vla_sees_through_the_first_layers_of_its_smolvlm(name, tables, trained):
    import torch
    from transformers import AutoModel

    from pairlab.policies.policy import load_policy

    theirs = AutoModel.from_pretrained(tables[name]["backbone"], dtype=torch.float32).vision_model
    model = load_policy(trained(name)[0]).policy.model.cpu()
    if name == "pi05-small":
        ours = model.paligemma_with_expert.paligemma.model.vision_tower
        del theirs.encoder.layers[2:]
    else:
        ours = model.vlm_with_expert.vlm.model.vision_model
    images = torch.rand(2, 3, 32, 32)
    torch.testing.assert_close(ours(images).last_hidden_state, theirs(images).last_hidden_state)


def test_a_backbone_that_is_no_smolvlm_is_refused(tables, dataset, tmp_path):
    copy = shutil.copytree(tables["pi05-small"]["backbone"], tmp_path / "vlm")
    shutil.copy(Path(tables["act"]["backbone"]) / "model.safetensors", copy)
    with pytest.raises(UserError, match="of the model's tensors are missing"):
        prepared(run_spec(changed(tables["pi05-small"], backbone=str(copy)), dataset, tmp_path))
