"""ACT, SmolVLA and π0.5 in miniature, with random weights that are built offline.

    tables = build_miniatures(folder)       # by name, the `[policies.NAME]` tables of a study.toml

The bases have the oddities of the published ones. The small recipes start from a miniature SmolVLM.
"""

import json

from benchmarks.training.models import save_smolvlm

GEMMA = "width=32,depth=3,mlp_dim=64,head_dim=8"
PI05 = {
    "paligemma_variant": f"{GEMMA},vision_width=32,vision_depth=2",
    "action_expert_variant": GEMMA,
    "image_resolution": [32, 32],
    "num_inference_steps": 2,
}
SMOLVLA = {"resize_imgs_with_padding": [128, 128], "num_steps": 2, "num_vlm_layers": 4}
SIGLIP = {"hidden_size": 32, "intermediate_size": 128, "num_hidden_layers": 3, "num_attention_heads": 1}
LLAMA = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
CHUNK = {"chunk_size": 8, "n_action_steps": 8}
QUICK = {"policy.optimizer_lr": 3e-3, "policy.scheduler_warmup_steps": 1}
QUICK_SMALL = {"optimizer.lr": 5e-3, "scheduler.num_warmup_steps": 1}


def build_miniatures(folder):
    def table(recipe, policy, options, **weights):
        options = {f"policy.{key}": value for key, value in (policy | CHUNK).items()} | options
        return {"recipe": recipe, "steps": 30, "batch_size": 4, "options": options, **weights}

    act = {"dim_model": 32, "dim_feedforward": 64, "n_encoder_layers": 2, "n_vae_encoder_layers": 1}
    vlm = _save_vlm(folder)
    pi05_base = _pi05_base(folder, vlm)
    expert = {"expert_width_multiplier": 0.75}
    return {
        "act": table("act", act, {"policy.optimizer_lr": 1e-3}, backbone=save_backbone(folder)),
        "smolvla": table("smolvla", {}, QUICK, base=_smolvla_base(folder, vlm)),
        "pi05": table("pi05", PI05, QUICK, base=pi05_base),
        "pi05-expert": table("pi05-expert", PI05, QUICK, base=pi05_base),
        "smolvla-small": table("smolvla-small", SMOLVLA | expert, QUICK_SMALL, backbone=vlm),
        "pi05-small": table("pi05-small", PI05, QUICK_SMALL, backbone=vlm),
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


def _save_vlm(folder):
    import torch

    torch.manual_seed(0)
    text = LLAMA | {"head_dim": 8, "num_hidden_layers": 5, "vocab_size": 64, "initializer_range": 0.2}
    save_smolvlm(folder / "vlm", text, SIGLIP | {"image_size": 128, "patch_size": 16}, weights=True)
    return str(folder / "vlm")


def _smolvla_base(folder, vlm):
    import torch
    from safetensors.torch import save_file

    slots = ["camera1", "camera2", "camera3"]
    base = _save_base(folder, "smolvla", slots, "cuda", vlm_model_name=vlm, load_vlm_weights=True, **SMOLVLA)
    theirs = {"so100.buffer.action.mean": torch.full((6,), 90.0), "so100.buffer.action.std": torch.ones(6)}
    for name in ("policy_preprocessor", "policy_postprocessor"):
        processor = json.loads((base / f"{name}.json").read_text())
        [step] = (step for step in processor["steps"] if "normalizer" in step["registry_name"])
        step["state_file"] = f"{name}_statistics.safetensors"
        save_file(theirs, base / step["state_file"])
        (base / f"{name}.json").write_text(json.dumps(processor))
    return str(base)


def _pi05_base(folder, vlm):
    from safetensors.torch import load_file, save_file

    from pairlab.policies.upstream import allow_small_pi05

    allow_small_pi05()
    slots = ["base_0_rgb", "left_wrist_0_rgb", "right_wrist_0_rgb"]
    base = _save_base(folder, "pi05", slots, "mps", text_tokenizer_name=vlm, **PI05)
    tensors = {
        as_published(key): tensor.clone()
        for key, tensor in load_file(base / "model.safetensors").items()
        if "embed_tokens" not in key  # it is tied to lm_head
    }
    save_file(tensors, base / "model.safetensors")
    return str(base)


def as_published(key):
    """The name of one of π0.5's tensors in its base."""
    key = key.removeprefix("model.").replace("vision_tower.", "vision_tower.vision_model.")
    return key.replace("model.language_model.embed_tokens", "lm_head")


def _save_base(folder, policy_type, slots, saved_on, **options):
    import torch
    from lerobot.configs import FeatureType, PolicyFeature
    from lerobot.policies import get_policy_class, make_policy_config, make_pre_post_processors

    inputs = {
        f"observation.images.{slot}": PolicyFeature(FeatureType.VISUAL, (3, 256, 256)) for slot in slots
    }
    config = make_policy_config(
        policy_type,
        device="cpu",
        input_features={"observation.state": PolicyFeature(FeatureType.STATE, (32,)), **inputs},
        output_features={"action": PolicyFeature(FeatureType.ACTION, (32,))},
        **CHUNK,
        **options,
    )
    torch.manual_seed(0)
    policy = get_policy_class(policy_type)(config)
    for name, weight in policy.named_parameters():  # π0.5's gates start shut, which would hide its layers
        if "dense" in name or "_proj.weight" in name:
            torch.nn.init.normal_(weight, std=0.2)
    base = folder / policy_type
    for part in (policy, *make_pre_post_processors(config)):
        part.save_pretrained(base)
    for path in (base / "config.json", base / "policy_preprocessor.json"):
        path.write_text(path.read_text().replace('"device": "cpu"', f'"device": "{saved_on}"'))
    return base
