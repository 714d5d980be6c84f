"""The named recipes. Their `options` are LeRobot's own, spelt as on its command line."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

FAMILIES = ("act", "smolvla", "pi05")
"""The policy types whose needs and habits pairlab knows. Others run as LeRobot runs them."""
_WITHOUT_TEXT = ("act", "diffusion", "tdmpc", "vqbet")
RESNET_STAGES = 4
IMAGENET_RESNET18 = "timm/resnet18.tv_in1k"
"""torchvision's ImageNet weights, from the Hub."""
SMOLVLM2 = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"


@dataclass(frozen=True, kw_only=True)
class Preset:
    policy_type: str
    steps: int = 20_000
    batch_size: int = 8
    memory_gb: float = 40
    """GPU memory that a run needs at this batch size, with two cameras of 480 x 640."""
    base: str | None = None
    """The LeRobot checkpoint to fine-tune: a folder or a Hub repo."""
    backbone: str | None = None
    """Without a base, the pretrained part: ACT's ResNet, or a VLA's SmolVLM. A folder or a Hub repo."""
    frozen_stages: int = 0
    """How many of the ResNet's stages keep those weights."""
    sees_positions: bool = False
    """Given the simulator's true positions in place of the cameras."""
    options: Mapping[str, Any] = field(default_factory=dict)


SHORT_RUN = {
    "policy.chunk_size": 20,
    "policy.n_action_steps": 10,
    "use_policy_training_preset": False,
    "optimizer.type": "adamw",
    "optimizer.lr": 2e-3,
    "optimizer.betas": [0.9, 0.95],
    "optimizer.weight_decay": 1e-4,
    "optimizer.grad_clip_norm": 1.0,
    "scheduler.type": "cosine_annealing_with_warmup",
    "scheduler.num_warmup_steps": 50,
}

SMALL_ACT = {
    "policy.dim_model": 64,
    "policy.n_heads": 4,
    "policy.dim_feedforward": 256,
    "policy.n_encoder_layers": 2,
    "policy.pre_norm": True,
    "policy.use_vae": False,
    "policy.dropout": 0.0,
    **SHORT_RUN,
}

SMALL_VLA = {
    **SHORT_RUN,
    "scheduler.num_warmup_steps": 100,
    "policy.dtype": "float32",  # bf16 weights would round the last, small updates away
    "policy.max_state_dim": 6,
    "policy.max_action_dim": 6,
    "policy.min_period": 0.1,
}

SMALL_SMOLVLA = {
    **SMALL_VLA,
    "policy.num_vlm_layers": 2,
    "policy.expert_width_multiplier": 0.2,
    "policy.train_state_proj": False,  # so no gradient passes the VLM
    "policy.resize_imgs_with_padding": [128, 128],
    "policy.num_steps": 5,
}

SMALL_PI05 = {
    **SMALL_VLA,
    "policy.paligemma_variant": "width=128,depth=3,mlp_dim=256,head_dim=16,vision_width=768,vision_depth=3",
    "policy.action_expert_variant": "width=128,depth=3,mlp_dim=256,head_dim=16",
    "policy.image_resolution": [96, 96],
    "policy.freeze_vision_encoder": True,
    "policy.tokenizer_max_length": 80,
    "policy.num_inference_steps": 5,
}

PI05 = Preset(
    policy_type="pi05",
    batch_size=32,
    memory_gb=48,
    base="lerobot/pi05_base",
    options={"policy.type": "pi05", "policy.gradient_checkpointing": True},
)

PRESETS = {
    "act": Preset(policy_type="act", batch_size=16, memory_gb=8, backbone=IMAGENET_RESNET18),
    "smolvla": Preset(policy_type="smolvla", batch_size=64, memory_gb=8, base="lerobot/smolvla_base"),
    "pi05": PI05,
    "pi05-expert": replace(PI05, memory_gb=24, options={**PI05.options, "policy.train_expert_only": True}),
    "act-small": Preset(
        policy_type="act",
        steps=900,
        batch_size=16,
        memory_gb=2,
        backbone=IMAGENET_RESNET18,
        frozen_stages=2,
        options={**SMALL_ACT, "policy.optimizer_lr_backbone": 2.5e-4},
    ),
    "act-small-frozen": Preset(
        policy_type="act",
        steps=1000,
        batch_size=64,
        memory_gb=2,
        backbone=IMAGENET_RESNET18,
        frozen_stages=RESNET_STAGES,
        options=SMALL_ACT,
    ),
    "act-positions": Preset(
        policy_type="act", steps=1000, batch_size=64, memory_gb=2, sees_positions=True, options=SMALL_ACT
    ),
    "smolvla-small": Preset(
        policy_type="smolvla",
        steps=5000,
        batch_size=32,
        memory_gb=4,
        backbone=SMOLVLM2,
        options=SMALL_SMOLVLA,
    ),
    "pi05-small": Preset(
        policy_type="pi05", steps=4000, batch_size=32, memory_gb=2, backbone=SMOLVLM2, options=SMALL_PI05
    ),
}


def reads_text(policy_type: str) -> bool:
    """True for any type that is not known to ignore the instruction."""
    return policy_type not in _WITHOUT_TEXT
