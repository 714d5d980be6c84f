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
