"""ACT, SmolVLA and π0.5 in miniature, with random base checkpoints that are built offline.

    tables = build_miniatures(folder)       # by name, the `[policies.NAME]` tables of a study.toml
    os.environ |= environment(folder)       # for every process that trains or loads the miniature π0.5

LeRobot has no option for π0.5's size. `build_miniatures` shrinks it here, and `environment` elsewhere.
"""

import os
from functools import cache
from pathlib import Path

from benchmarks.training.models import resize_pi05, save_smolvlm, save_tokenizer

GEMMA = {"width": 32, "depth": 3, "mlp_dim": 64, "head_dim": 8}
SIGLIP = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
LLAMA = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
CHUNK = {"chunk_size": 8, "n_action_steps": 8}
QUICK = {"policy.optimizer_lr": 3e-3, "policy.scheduler_warmup_steps": 1}

SHRINK_ON_IMPORT = f"""
import sys
from importlib.machinery import PathFinder


class Shrink:
    def find_spec(self, name, path, target=None):
        if name != "lerobot.policies.pi05.modeling_pi05":
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_shrink(module):
            from benchmarks.training.models import resize_pi05

            execute(module)
            resize_pi05(module, {GEMMA}, {SIGLIP})

        spec.loader.exec_module = execute_and_shrink
        return spec


sys.meta_path.insert(0, Shrink())
"""


def environment(folder):
    site = folder / "site"
    site.mkdir(parents=True, exist_ok=True)
    (site / "sitecustomize.py").write_text(SHRINK_ON_IMPORT)
    paths = [str(site), str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def build_miniatures(folder):
    sizes = {"steps": 30, "batch_size": 4}
    pi05 = {"policy.image_resolution": [28, 28], "policy.num_inference_steps": 2, **QUICK}
    pi05 |= {f"policy.{key}": value for key, value in CHUNK.items()}
    act = {"dim_model": 32, "dim_feedforward": 64, "n_encoder_layers": 2, "n_vae_encoder_layers": 1, **CHUNK}
    act = {f"policy.{key}": value for key, value in act.items()} | {"policy.optimizer_lr": 1e-3}
    pi05_base = _pi05_base(folder)
    return {
        "act": {"recipe": "act", "backbone": save_backbone(folder), "options": act, **sizes},
        "smolvla": {"recipe": "smolvla", "base": _smolvla_base(folder), "options": dict(QUICK), **sizes},
        "pi05": {"recipe": "pi05", "base": pi05_base, "options": pi05, **sizes},
        "pi05-expert": {"recipe": "pi05-expert", "base": pi05_base, "options": dict(pi05), **sizes},
    }


def save_backbone(folder):
    import torch
    import torchvision
    from safetensors.torch import save_file

    torch.manual_seed(0)
    weights = torchvision.models.resnet18().state_dict()
    for key, tensor in weights.items():  # norms that do nothing would hide a mistake in folding them
        if tensor.ndim == 1:
            tensor.uniform_(*((0.5, 1) if key.endswith(("weight", "running_var")) else (-0.2, 0.2)))
    (folder / "resnet").mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "resnet" / "model.safetensors")
    return str(folder / "resnet")


def _smolvla_base(folder):
    text = LLAMA | {"head_dim": 8, "num_hidden_layers": 4, "vocab_size": 64, "initializer_range": 0.2}
    save_smolvlm(folder / "vlm", text, SIGLIP | {"image_size": 64, "patch_size": 8})
    options = {"vlm_model_name": str(folder / "vlm"), "resize_imgs_with_padding": (64, 64), "num_steps": 2}
    return _save_base(folder, "smolvla", ["camera1", "camera2", "camera3"], num_vlm_layers=4, **options)


def _pi05_base(folder):
    _shrink_pi05_here()
    save_tokenizer(folder / "tokenizer")
    slots = ["base_0_rgb", "left_wrist_0_rgb", "right_wrist_0_rgb"]
    return _save_base(
        folder, "pi05", slots, image_resolution=(28, 28), text_tokenizer_name=str(folder / "tokenizer")
    )


@cache
def _shrink_pi05_here():
    from lerobot.policies.pi05 import modeling_pi05

    resize_pi05(modeling_pi05, GEMMA, SIGLIP)


def _save_base(folder, policy_type, slots, **options):
    import torch
    from lerobot.configs import FeatureType, PolicyFeature
    from lerobot.policies import get_policy_class, make_policy_config, make_pre_post_processors

    inputs = {
        f"observation.images.{slot}": PolicyFeature(FeatureType.VISUAL, (3, 256, 256)) for slot in slots
    }
    config = make_policy_config(
        policy_type,
        device="cpu",
        input_features={"observation.state": PolicyFeature(FeatureType.STATE, (6,)), **inputs},
        output_features={"action": PolicyFeature(FeatureType.ACTION, (6,))},
        **CHUNK,
        **options,
    )
    torch.manual_seed(0)
    policy = get_policy_class(policy_type)(config)
    for name, weight in policy.named_parameters():  # π0.5's gates start shut, which would hide its layers
        if "dense" in name or "_proj.weight" in name:
            torch.nn.init.normal_(weight, std=0.2)
    for part in (policy, *make_pre_post_processors(config)):
        part.save_pretrained(folder / policy_type)
    return str(folder / policy_type)
